"""The Ising paper's analysis of an Allen session beside the default's, and their tables."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from tensift.containers.samples import Samples
from tensift.containers.spikes import Recording
from tensift.errors import InputError, listing
from tensift.hypergraph.outputs import Hypergraph, write_hyperedges
from tensift.ising.fit import fit_share
from tensift.ising.result import IsingFit, Piece
from tensift.ising.settings import IsingSettings
from tensift.paper.plan import ALLEN, ALLEN_UNITS, READINGS, allen_names
from tensift.paper.replicates import Row
from tensift.paper.tables import write_rows
from tensift.settings import checked
from tensift.spikes.areas import area_shares, unit_shares
from tensift.spikes.preprocess import preprocess
from tensift.spikes.settings import PAPER_ACTIVE, PreprocessSettings

Result = list[tuple[Samples, IsingFit]]  # one pair for each stimulus
Results = dict[str, Result]

SHARE_COLUMNS = ("stimulus", "level", "area", "share", "share_of_units", "hyperedges")
SETTINGS: dict[str, dict[str, object]] = {
    "bins": {"method": "paper", "sample": "bin"},
    "presentations": {"method": "paper", "sample": "presentation"},
    "or_rule": {"method": "paper", "sample": "bin", "rule": "or"},
    "default": {"method": "default", "order": 4, "min_active": PAPER_ACTIVE},
    "flashes": {"min_rate": 0},
}


def analyse(
    recording: Recording, analysis: str, seed: int | None
) -> tuple[list[Samples], list[Piece]]:
    present = set(recording.presentations.stimulus.tolist())
    stimuli = [stimulus for stimulus in ALLEN if stimulus in present]
    if not stimuli and analysis != "flashes":
        raise InputError(
            f"The session has none of the paper's stimuli ({listing(ALLEN)}). It has "
            f"{listing(sorted(present))}: analyse those with `tensift spikes`."
        )
    values = SETTINGS[analysis] | {"stimulus": stimuli, "random_state": seed}
    samples = preprocess(recording, checked(PreprocessSettings, values))
    samples = (
        [replace(own, name="flashes") for own in samples] if analysis == "flashes" else samples
    )
    return samples, fit_share(samples, checked(IsingSettings, values))


def of_the_control(result: Result) -> Result:
    """What the same method finds in shuffled trials."""
    return [(samples, replace(fit, hyperedges=fit.control or ())) for samples, fit in result]


def write_analysis(result: Result, analysis: str, paths: dict[str, Path]) -> None:
    hyperedges, by_area, by_stimulus = (paths[name] for name in allen_names(analysis))
    areas, groups = (list(_shares(result, grouped)) for grouped in (False, True))
    write_hyperedges(hyperedges, result)
    write_rows(areas, by_area, SHARE_COLUMNS)
    write_rows(areas + groups, by_stimulus, SHARE_COLUMNS)


def write_checks(results: Results, paths: dict[str, Path]) -> None:
    write_rows(list(_controls(results)), paths["allen_control"])
    write_rows(list(_counts(results)), paths["allen_counts"])


def _shares(result: Result, grouped: bool) -> Iterator[Row]:
    for graph in (Hypergraph.of(*pair) for pair in result):
        shares, level = area_shares(graph, grouped=grouped), "group" if grouped else "area"
        for area, of_units in unit_shares(graph, grouped=grouped).items():
            values = graph.title, level, area, shares.get(area, 0.0), of_units, len(graph.couplings)
            yield dict(zip(SHARE_COLUMNS, values, strict=True))


def _controls(results: Results) -> Iterator[Row]:
    for analysis in results:
        for samples, fit in results[analysis]:
            for order in (2, 3, 4) if analysis == "default" else (4,):
                found = {"data": None if fit.skipped else fit.hyperedges, "shuffled": fit.control}
                yield {
                    "analysis": analysis,
                    "stimulus": samples.name,
                    "order": order,
                    **{
                        name: None if edges is None else sum(len(e.nodes) == order for e in edges)
                        for name, edges in found.items()
                    },
                    "detectable_weight": fit.detectable.get(order),
                }


def _counts(results: Results) -> Iterator[Row]:
    for reading in filter(results.get, READINGS):
        for samples, fit in results[reading]:
            paper = ALLEN[samples.name]
            yield {
                "reading": reading,
                "stimulus": samples.name,
                "units": len(samples.nodes),
                "paper_units": paper.units,
                "rows": len(samples.x),
                "paper_rows": paper.rows,
                "rows_total": samples.rows_total,
                "paper_rows_total": paper.rows_total,
                "units_in_all": len({unit for own, _ in results[reading] for unit in own.nodes}),
                "paper_units_in_all": ALLEN_UNITS,
                "skipped": samples.skipped or fit.skipped,
                "notes": " ".join([*samples.notes, *fit.cautions]),
            }
