"""The tables, figures and summary of compartments, insulation and their differences."""

from collections.abc import Mapping
from importlib.metadata import version
from itertools import compress
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from tensift.errors import listing
from tensift.figures.hic_maps import tracks_figure
from tensift.hic.groups.differences import MOST_REGIONS, NOISE_MARGIN, Difference, Scores
from tensift.report.summary import Summary, Table
from tensift.tables import write_table
from tensift.wording import base_pairs, counted

Found = Mapping[Scores, list[Difference]]

DIFFERENCE_COLUMNS = [
    *("feature", "chrom", "start", "end", "higher_group", "lower_group"),
    *("higher_score", "lower_score", "difference", "noise"),
]
SHOWN_GROUPS, SHOWN_REGIONS, SHOWN_BINS = 12, 10, 300
FEW_REGIONS = 5
DOMAIN_RESOLUTION = 100_000
_LABELS = {"compartment": "Compartment score (SD)", "insulation": "Insulation score (log2)"}


def write_scores(path: Path, scores: Scores) -> None:
    bins = scores.bins
    places = {
        "chrom": np.array(bins.chroms)[bins.chrom_of_bin],
        "start": bins.start,
        "end": bins.end,
    }
    # Rounding hides the last digits, which vary with the eigensolver's random start.
    values = zip(scores.groups, scores.values.round(4) + 0.0, strict=True)
    write_table(path, places | {f"score_{group}": column for group, column in values})


def write_differences(path: Path, found: Found) -> None:
    rows = [_row(scores, region) for scores, regions in found.items() for region in regions]
    write_table(path, {name: [row[i] for row in rows] for i, name in enumerate(DIFFERENCE_COLUMNS)})


def scores_figure(scores: Scores, regions: list[Difference]) -> Figure:
    """The largest groups around the largest difference or, without one, where most is known."""
    bins = scores.bins
    known = np.bincount(bins.chrom_of_bin, np.isfinite(scores.values).sum(axis=0))
    chrom = bins.chroms[bins.chrom_of_bin[regions[0].first_bin] if regions else known.argmax()]
    span = bins.span(chrom)
    centre = regions[0].first_bin if regions else (span.start + span.stop) // 2
    first = max(span.start, min(centre - SHOWN_BINS // 2, span.stop - SHOWN_BINS))
    shown = slice(first, min(first + SHOWN_BINS, span.stop))
    leading = [regions[0].higher, regions[0].lower] if regions else []
    groups = sorted(list(dict.fromkeys([*leading, *range(len(scores.groups))]))[:SHOWN_GROUPS])
    return tracks_figure(
        chrom,
        np.append(bins.start[shown], bins.end[shown][-1]),
        {scores.groups[group]: scores.values[group, shown] for group in groups},
        [
            (bins.start[region.first_bin], bins.end[region.last_bin])
            for region in regions[:SHOWN_REGIONS]
            if span.start <= region.first_bin < span.stop
        ],
        _LABELS[scores.feature],
    )


def summarise_features(found: Found, track: str | None) -> Summary:
    compartments, insulation = found
    summary = Summary("", methods=_methods(compartments, insulation, track))
    for scores, regions in found.items():
        summary.findings.append(_finding(scores, regions))
        summary.cautions += _weak_groups(scores)
        summary.finding_tables += [_table(scores, regions)] if regions else []
    if any(found.values()):
        summary.cautions.append(
            "The regions that differ between groups are a ranking, not a test. Cells of one sample "
            "are not independent replicates, groups may differ in batch or donor too, and clusters "
            "differ by construction, since they were drawn from these contacts."
        )
    if compartments.unoriented and track:
        summary.cautions.append(
            f"The phasing track barely follows the compartments on "
            f"{listing(compartments.unoriented)}, so a positive score may not mean A there."
        )
    elif compartments.unoriented:
        summary.cautions.append(
            "Compartment signs agree between groups, but on each chromosome a positive score may "
            "mean A or B. Give --phasing-track, such as GC content, to make it mean A."
        )
    if insulation.bins.resolution > DOMAIN_RESOLUTION:
        summary.cautions.append(
            f"Bins of {base_pairs(insulation.bins.resolution)} are too wide for insulation to show "
            "the boundaries of TADs. For those, pool at 50 kb or finer, if the input allows it."
        )
    return summary


def _row(scores: Scores, region: Difference) -> list[object]:
    bins = scores.bins
    high, low = region.higher_score, region.lower_score
    return [
        scores.feature,
        bins.chroms[bins.chrom_of_bin[region.first_bin]],
        bins.start[region.first_bin],
        bins.end[region.last_bin],
        scores.groups[region.higher],
        scores.groups[region.lower],
        *(round(value, 3) + 0.0 for value in (high, low, high - low, region.noise)),
    ]


def _table(scores: Scores, regions: list[Difference]) -> Table:
    rows = [_row(scores, region) for region in regions[:SHOWN_REGIONS]]
    return Table(
        f"Regions whose {scores.feature} score differs most",
        ["Region", "Higher in", "Lower in", "Higher score", "Lower score", "Noise"],
        [
            [f"{chrom}:{start:,}-{end:,}", f"{up}", f"{down}", *(f"{v:.2f}" for v in (a, b, noise))]
            for _, chrom, start, end, up, down, a, b, _, noise in rows
        ],
        "Scores at each region's peak. Noise is the standard deviation of their difference, from "
        "halves of each group. differences.tsv has more regions.",
    )


def _finding(scores: Scores, regions: list[Difference]) -> str:
    what = f"{scores.feature} score at {base_pairs(scores.bins.resolution)}"
    if scores.comparable.sum(axis=0).max() < 2:
        return f"No two groups have enough cells and contacts to compare their {what}."
    if not regions:
        return f"No region's {what} differs between groups by clearly more than the noise."
    _, chrom, start, end, higher, lower, *_ = _row(scores, regions[0])
    listed = f"{'the top ' * (len(regions) == MOST_REGIONS)}{counted(len(regions), 'region')}"
    return (
        f"The {what} differs most at {chrom}:{start:,}-{end:,}, where it is higher in {higher} "
        f"than in {lower}. differences.tsv lists {listed}."
        + " So few can come from noise alone."
        * (len(regions) <= FEW_REGIONS)
    )


def _weak_groups(scores: Scores) -> list[str]:
    """Cautions that name the groups which were mostly not compared, or whose score is noise."""
    known = scores.comparable
    bins = known.sum(axis=1)
    noise, whole = (np.sum(a**2, axis=1, where=known) for a in (scores.errors, scores.values))
    faults = {
        "missing, or of unknown noise, over most of the genome": 2 * bins < bins.max(),
        "mostly noise, since halves of the group disagree": 2 * noise > whole,
    }
    return [
        f"The {scores.feature} score of {listing(compress(scores.groups, weak), 10)} is {fault}. "
        "More cells or wider pooled bins would help."
        for fault, weak in faults.items()
        if weak.any()
    ]


def _methods(compartments: Scores, insulation: Scores, track: str | None) -> str:
    guide = f" (chosen among the first three, and oriented, by {Path(track).name})" if track else ""
    return (
        f"With cooltools {version('cooltools')}, we computed cis eigenvectors at "
        f"{base_pairs(compartments.bins.resolution)}, and diamond insulation scores at "
        f"{base_pairs(insulation.bins.resolution)} with a window of "
        f"{base_pairs(insulation.window)}. A group's compartment score was its map of observed "
        f"over expected contacts, less 1, projected on the eigenvector of all groups{guide}, and "
        "scaled to a root mean square of 1 on each chromosome. Noise was estimated by splitting "
        "each group's cells in two. Regions were ranked by the difference between two groups, less "
        f"{NOISE_MARGIN} standard deviations of each one's noise, without a test of significance."
    )
