"""The tables, figures and summary of the pooled maps' compartments, boundaries and loops."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from tensift.containers.bins import Bins
from tensift.errors import listing
from tensift.figures.hic_maps import tracks_figure
from tensift.figures.panels import group_colours
from tensift.hic.groups import loops
from tensift.hic.groups.tracks import CONFIDENT, Floats, Insulation, Level
from tensift.report.summary import Summary
from tensift.results import write_table
from tensift.wording import base_pairs, natural_key

Rows = list[dict[str, str]]

SHOWN_GROUPS, SHOWN_REGIONS, SHOWN_BINS = 12, 10, 300
DOMAIN_RESOLUTION = 100_000
_LABELS = {"compartment": "Compartment score (SD)", "insulation": "Insulation score (log2)"}


@dataclass(frozen=True, eq=False)
class Track:
    feature: str
    bins: Bins
    scores: dict[str, Floats]  # by group; NaN where unknown

    def write(self, path: Path) -> None:
        # Rounding hides the last digits, which vary with the eigensolver.
        scores = {f"score_{group}": own.round(4) + 0.0 for group, own in self.scores.items()}
        write_table(path, _places(self.bins, np.arange(len(self.bins))) | scores)

    def figure(self, differences: Rows) -> Figure:
        """The largest groups around the clearest difference, or else where most is known."""
        bins, regions = self.bins, [row for row in differences if row["feature"] == self.feature]
        known = np.bincount(bins.chrom_of_bin, np.isfinite(list(self.scores.values())).sum(axis=0))
        chrom = regions[0]["chrom"] if regions else bins.chroms[known.argmax()]
        span = bins.span(chrom)
        centre = (span.stop - span.start) // 2
        if regions:
            centre = int(regions[0]["start"]) // bins.resolution
        first = max(span.start, min(span.start + centre - SHOWN_BINS // 2, span.stop - SHOWN_BINS))
        shown = slice(first, min(first + SHOWN_BINS, span.stop))
        leading = [row[side] for row in regions[:1] for side in ("higher_group", "lower_group")]
        groups = [own for own in dict.fromkeys([*leading, *self.scores]) if own in self.scores]
        return tracks_figure(
            chrom,
            np.append(bins.start[shown], bins.end[shown][-1]),
            {
                own: self.scores[own][shown]
                for own in sorted(groups[:SHOWN_GROUPS], key=natural_key)
            },
            group_colours(self.scores),
            [
                (int(r["start"]), int(r["end"]))
                for r in regions[:SHOWN_REGIONS]
                if r["chrom"] == chrom
            ],
            _LABELS[self.feature],
        )


def _places(bins: Bins, chosen: NDArray[np.intp], suffix: str = "") -> dict[str, NDArray]:
    columns = np.array(bins.chroms)[bins.chrom_of_bin[chosen]], bins.start[chosen], bins.end[chosen]
    return {
        name + suffix: own for name, own in zip(("chrom", "start", "end"), columns, strict=True)
    }


def write_boundaries(path: Path, bins: Bins, found: dict[str, Insulation], window: int) -> Summary:
    after = np.concatenate([own.boundaries for own in found.values()])
    groups = [group for group, own in found.items() for _ in own.boundaries]
    strength = np.concatenate([own.strengths for own in found.values()])
    q_value = np.concatenate([own.q_values for own in found.values()])
    places = _places(bins, after) | {"start": bins.start[after - 1]}
    write_table(path, {"group": groups, **places, "strength": strength, "q_value": q_value})
    counts = listing(
        (f"{np.sum(own.q_values <= CONFIDENT):,} in {group}" for group, own in found.items()), 8
    )
    size = base_pairs(bins.resolution)
    summary = Summary(
        "",
        findings=[
            f"Boundaries at {size}, with q up to {CONFIDENT}: {counts}. A deeper pool shows more, "
            "so do not compare their numbers. boundaries.tsv also lists weaker ones."
        ],
        methods=(
            "Insulation was the log2 ratio of observed to expected contacts across each bin's "
            f"start, within {base_pairs(window * bins.resolution)}, at {size}. Boundaries were its "
            "dips, with q-values from the dips of the difference between two halves of the cells."
        ),
    )
    if bins.resolution > DOMAIN_RESOLUTION:
        summary.cautions.append(
            f"Bins of {size} are too wide to show the boundaries of TADs. For those, give "
            "--pool-resolution 50000 or less, if the input allows it."
        )
    return summary


def write_loops(path: Path, levels: dict[str, Level]) -> Summary:
    bins = next(iter(levels.values())).bins
    fine = bins.resolution <= loops.COARSEST
    depth = {group: loops.typical_contacts(level) for group, level in levels.items() if fine}
    found = {g: loops.find_loops(levels[g]) for g in depth if depth[g] >= loops.LEAST_CONTACTS}
    columns: list[NDArray] = [
        np.concatenate([np.zeros(0, int), *(own[n] for own in found.values())]) for n in range(5)
    ]
    write_table(
        path,
        {"group": [group for group, own in found.items() for _ in own.first]}
        | _places(bins, columns[0], "1")
        | _places(bins, columns[1], "2")
        | dict(zip(loops.Loops._fields[2:], columns[2:], strict=True)),
    )
    summary, size = Summary(""), base_pairs(bins.resolution)
    if not fine:
        summary.checks.append(
            f"Loops were not sought: they need a --pool-resolution of {loops.COARSEST} or less."
        )
    if thin := [group for group in depth if group not in found]:
        needed = loops.LEAST_CONTACTS / max(max(depth[group] for group in thin), 1e-3)
        summary.cautions.append(
            f"The contacts of {listing(thin, 8)} are too few for loops at {size}, so none is "
            f"listed. That would take at least {needed:.2g} times as many, from more cells or "
            "wider groups."
        )
    if found:
        counts = listing((f"{len(own.first):,} in {group}" for group, own in found.items()), 8)
        summary.findings.append(f"Loops at {size}, in loops.tsv: {counts}.")
        summary.methods = (
            f"Loops were pixels of {size} that exceeded four neighbourhoods in an overdispersed "
            f"Poisson test, at a false discovery rate of {loops.LEVEL}, and by "
            f"{loops.LEAST_ENRICHMENT}-fold in both halves of the cells."
        )
    return summary
