"""Fitted hypergraphs by name: as a table, as HIF and for figures; and the record of the ingest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import msgspec

from tensift import __version__
from tensift.containers.samples import Samples
from tensift.containers.spikes import Recording
from tensift.ising.result import Hyperedge, IsingFit, join_names
from tensift.results import write_table

Results = Sequence[tuple[Samples, IsingFit]]

MOST_DRAWN = 9  # stimuli
COLUMNS = ("order", "nodes", "weight", "se", "p_value")
SPIKE_COLUMNS = ("stimulus", "areas")
UNIT_COLUMNS = ("unit_id", "area", "stimulus", "rate", "used", "state_coupling", "fast_coupling")


def are_spikes(results: Results) -> bool:
    return any(samples.name for samples, _ in results)


def write_hyperedges(path: Path, results: Results) -> None:
    rows = [_described(edge, samples) for samples, fit in results for edge in fit.hyperedges]
    columns = COLUMNS + SPIKE_COLUMNS if are_spikes(results) else COLUMNS
    write_table(path, {column: [row[column] for row in rows] for column in columns})


def _described(edge: Hyperedge, samples: Samples) -> dict[str, Any]:
    row = {
        "order": len(edge.nodes),
        "nodes": join_names(samples.nodes[node] for node in edge.nodes),
        "weight": edge.weight,
        "se": edge.se,
        "p_value": edge.p_value,
    }
    if samples.name:
        areas = [samples.areas[node] for node in edge.nodes] if samples.areas else []
        row |= {"stimulus": samples.name, "areas": join_names(areas) if any(areas) else ""}
    return row


def write_units(path: Path, results: Results) -> None:
    """A row for each stimulus and unit. One that was not analysed has no couplings."""
    rows = []
    for samples, fit in results:
        slow = dict(zip(samples.nodes, samples.slow_coupling, strict=False))
        fast = dict(zip(samples.nodes, fit.state_coupling, strict=False))
        rows += [
            (u.unit, u.area, samples.name, u.rate, used, slow.get(u.unit), fast.get(u.unit))
            for u in samples.unit_rates
            for used in [str(u.unit in samples.nodes and not fit.skipped).lower()]
        ]
    write_table(path, {name: [row[i] for row in rows] for i, name in enumerate(UNIT_COLUMNS)})


def write_hif(path: Path, results: Results) -> None:
    """One hypergraph for all stimuli. An edge's id is its row of hyperedges.tsv, from 0."""
    nodes: dict[str, dict[str, str]] = {}
    edges: list[dict[str, Any]] = []
    incidences = []
    for samples, fit in results:
        for node, name in enumerate(samples.nodes):
            nodes[name] = {"area": samples.areas[node]} if any(samples.areas) else {}
        for edge in fit.hyperedges:
            row = _described(edge, samples)
            attributes = {
                k: v for k, v in row.items() if v is not None and k not in ("nodes", "areas")
            }
            incidences += [{"edge": len(edges), "node": samples.nodes[node]} for node in edge.nodes]
            edges.append({"edge": len(edges), "weight": edge.weight, "attrs": attributes})
    hypergraph = {
        "network-type": "undirected",
        "metadata": {"software": f"Tensift {__version__}", "method": results[0][1].method},
        "nodes": [{"node": name, "attrs": attributes} for name, attributes in nodes.items()],
        "edges": edges,
        "incidences": incidences,
    }
    path.write_bytes(msgspec.json.encode(hypergraph))


@dataclass(frozen=True)
class Tally:
    item: str  # such as "spikes"
    kept: int
    dropped: Mapping[str, int]


def recording_tallies(recording: Recording) -> list[Tally]:
    trials = "blocks of time" if recording.time_blocks else "presentations"
    return [
        Tally("spikes", len(recording.spike_times), recording.dropped),
        Tally("units", len(recording.units), recording.dropped_units),
        Tally(trials, len(recording.presentations), recording.dropped_presentations),
    ]


def write_record(path: Path, tallies: list[Tally]) -> None:
    rows = []
    for tally in tallies:
        rows.append((tally.item, "read", "", tally.kept + sum(tally.dropped.values())))
        rows.append((tally.item, "kept", "", tally.kept))
        rows += [(tally.item, "dropped", *entry) for entry in tally.dropped.items() if entry[1]]
    write_table(
        path,
        dict(zip(("item", "outcome", "reason", "count"), zip(*rows, strict=True), strict=True)),
    )


@dataclass(frozen=True)
class Hypergraph:
    title: str
    nodes: tuple[str, ...]
    areas: tuple[str, ...] = ()  # one for each node, or none
    couplings: Mapping[tuple[int, ...], float] = field(default_factory=dict)
    skipped: bool = False

    @classmethod
    def of(cls, samples: Samples, fit: IsingFit) -> Hypergraph:
        skipped = bool(samples.skipped or fit.skipped)
        return cls(samples.name, samples.nodes, samples.areas, fit.couplings, skipped)


def drawn_results(results: Results) -> Results:
    """The stimuli that figures show: fitted ones if any, and of many, those with most findings."""
    fitted = [(samples, fit) for samples, fit in results if not fit.skipped] or results
    richest = sorted(range(len(fitted)), key=lambda place: -len(fitted[place][1].hyperedges))
    return [fitted[place] for place in sorted(richest[:MOST_DRAWN])]


def order_name(order: int) -> str:
    return {2: "pairs", 3: "triples"}.get(order, f"{order}-way")
