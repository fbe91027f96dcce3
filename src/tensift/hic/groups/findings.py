"""What differs between groups of cells, in words, and the clearest locus as a map."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from tensift.containers.contacts import Contacts
from tensift.errors import listing
from tensift.figures.hic_genes import locus_figure
from tensift.figures.hic_maps import Window
from tensift.figures.panels import group_colours, message_figure
from tensift.hic.features.reference import Reference
from tensift.hic.groups.comparisons import REST, Design
from tensift.hic.groups.differences import LEVEL
from tensift.hic.groups.replicates import LEAST_REPLICATES
from tensift.hic.read.genes import Genes
from tensift.report.summary import Summary, Table
from tensift.wording import counted
from tensift.zits.bands import modelled_pairs, to_dense
from tensift.zits.pixels import cis_pixels

SHOWN_REGIONS, FLANK_BINS, MOST_BINS = 10, 12, 120


def summarise_differences(
    found: pd.DataFrame,
    design: Design,
    reference: Reference,
    sample: str | None,
    titles: dict[str, str],
) -> Summary:
    """`titles` has the names under which groups are shown, where they have a cell type."""
    summary = Summary("", cautions=list(design.cautions))
    if not design.comparisons:
        return summary
    first = design.comparisons[0]
    compared = "each group and all others"
    if first.other_name != REST:
        compared = " and ".join(titles.get(name, name) for name in first[:2])
    regions = found[found["feature"] != "gene"]
    counts = [
        counted(int((found["feature"] == kind).sum()), f"region by {kind}", f"regions by {kind}")
        for kind in ("compartment", "insulation")
    ]
    if len(regions):
        top = _top(found)
        genes = f", which holds {listing(top['genes'].split(','), 4)}" if top["genes"] else ""
        summary.findings.append(
            f"Between {compared}, {' and '.join(counts)} differ, at a false discovery rate of "
            f"{LEVEL}. The clearest is {_place(top)}{genes}: its {top['feature']} score is higher "
            f"in {titles.get(top['higher_group'], top['higher_group'])} than in "
            f"{titles.get(top['lower_group'], top['lower_group'])}."
        )
        summary.finding_tables.append(_table(regions, titles))
    else:
        summary.findings.append(
            f"No region differs between {compared}, at a false discovery rate of {LEVEL}. That "
            "does not show that they are alike: few or shallow cells reveal little."
        )
    summary.cautions += _of_replicates(design, sample, bool(len(regions)))
    if reference.unoriented and len(regions):
        where = "" if len(reference.unoriented) > 5 else f" on {listing(reference.unoriented)}"
        summary.cautions.append(
            f"A higher compartment score may mean A or B{where}. Give --phasing-track (such as GC "
            "content) or --genes to make it mean A."
        )
    test = (
        f"a t test between the values of '{sample}'"
        if sample
        else "Welch's test between cells, widened to match shuffled groups"
    )
    anew = " The clusters were found anew on the half of the chromosomes that was not being tested."
    summary.methods = (
        f"A bin's compartment score was the mean of {reference.source} at the other ends of its "
        "observed contacts, and its insulation score the share of nearby contacts that crossed it, "
        f"both given each contact's distance. Groups were compared by {test}, at a false discovery "
        f"rate of {LEVEL} among all regions.{anew * (len(design.folds) > 1)}"
    )
    return summary


def _of_replicates(design: Design, sample: str | None, any_found: bool) -> list[str]:
    if design.samples is None:
        caution = (
            "The cells were the replicates, so the differences hold for these cells. They may come "
            "from donor or batch. To claim them for the groups at large, name each cell's animal "
            "or donor with --sample."
        )
        return [caution] * any_found
    labels, samples = design.folds[0].labels, design.samples

    def count(groups: np.ndarray) -> int:
        return len(np.unique(samples[np.append(groups, False)[labels] & (samples >= 0)]))

    few = [
        c.name
        for c in design.comparisons
        if min(count(c.groups), count(c.other_groups)) < LEAST_REPLICATES
    ]
    caution = f"Not tested, since a side has fewer than two values of '{sample}': {listing(few)}."
    return [caution] * bool(few)


def _top(found: pd.DataFrame) -> pd.Series:
    return found[found["feature"] != "gene"].iloc[0]


def _place(row: pd.Series) -> str:
    return f"{row['chrom']}:{row['start']:,}-{row['end']:,}"


def _table(regions: pd.DataFrame, titles: dict[str, str]) -> Table:
    rows = [
        [
            _place(row),
            row["feature"],
            *(titles.get(row[side], row[side]) for side in ("higher_group", "lower_group")),
            f"{row['difference']:.2f} ± {row['noise']:.2f}",
            f"{row['q_value']:.1g}",
            listing(row["genes"].split(","), 4),
        ]
        for _, row in regions.head(SHOWN_REGIONS).iterrows()
    ]
    columns = ["Region", "Score", "Higher in", "Than in", "Difference", "q", "Genes"]
    note = "At each region's clearest bin, with the standard error. differences.tsv has all."
    return Table("The clearest differences", columns, rows, note)


def top_locus_figure(
    found: pd.DataFrame,
    contacts: Contacts,
    design: Design,
    genes: Genes | None,
    titles: dict[str, str],
) -> Figure:
    if (found["feature"] == "gene").all():
        return message_figure(
            "No region differs between groups" if design.comparisons else "No groups were compared"
        )
    top, bins = _top(found), contacts.bins
    span, labels = bins.span(top["chrom"]), design.folds[0].labels
    inside = np.flatnonzero((bins.end[span] > top["start"]) & (bins.start[span] < top["end"]))
    flank = max(FLANK_BINS, len(inside))
    first = max(inside[0] - flank, 0)
    rows = slice(first, min(inside[-1] + 1 + flank, span.stop - span.start, first + MOST_BINS))
    modelled = modelled_pairs(bins.mappable[span][rows], rows.stop - rows.start - 1)

    sides = [top["higher_group"], top["lower_group"]]
    named = np.isin(design.names, sides)
    members = [
        np.append(np.array(design.names) == side if side in design.names else ~named, False)[labels]
        for side in sides
    ]
    sums = np.zeros((2, span.stop - span.start, modelled.shape[1]))
    for own, cells in zip(sums, map(np.flatnonzero, members), strict=True):
        for block in np.array_split(cells, 1 + len(cells) // 500):
            pixels = cis_pixels(contacts, top["chrom"], block)
            own += pixels.weighted_bands(
                pixels.count, np.ones((len(block), 1)), modelled.shape[1] - 1
            )[0]
    # Equal totals at each distance leave out depth and the distance profile.
    totals = sums.sum(axis=1, keepdims=True) + 1e-9
    scaled = (sums * totals.min(axis=0) / totals)[:, rows]
    ratio = np.log2((scaled[0] + 3) / (scaled[1] + 3))
    window = Window(top["chrom"], bins.start[span][rows.start], bins.end[span][rows.stop - 1])
    shown = genes.within(bins.index(top["chrom"]), window.start, window.end) if genes else None
    colours = group_colours(design.names)
    return locus_figure(
        window,
        {titles.get(side, side): colours.get(side, "black") for side in sides},
        to_dense(np.where(modelled, [*scaled, ratio], np.nan)),
        (top["start"], top["end"]),
        list(zip(shown.names, shown.start, shown.end, strict=True)) if shown else [],
    )
