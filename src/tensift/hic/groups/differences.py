"""Regions whose compartment, insulation or gene score differs between groups of cells.

All is measured on observed contacts. The false discovery rate is that of the regions listed.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from tensift.containers.contacts import Bins, Contacts
from tensift.hic.features.marks import Marker, Tally, compartment_tally, insulation_tally
from tensift.hic.features.reference import Reference
from tensift.hic.groups.comparisons import Comparison, Design, Fold
from tensift.hic.groups.replicates import Result, Sums, compare_cells, compare_samples
from tensift.hic.outputs.map_plan import bin_width
from tensift.hic.read.genes import Genes
from tensift.hic.settings import LEAST_WINDOW_BINS, WINDOW_BINS, FeatureSettings
from tensift.parallel import thread_map
from tensift.zits.likelihood import Array

LEVEL = 0.05
NEAREST = 2  # bins apart; a change in the next bin would leak into this one's test
MOST_REPLICATES = 200  # of one group; more cells are pooled into this many
COLUMNS = [
    *("feature", "chrom", "start", "end", "higher_group", "lower_group", "higher_score"),
    *("lower_score", "difference", "noise", "p_value", "q_value", "genes"),
]


class _Feature(NamedTuple):
    """A score at some places, with its sums over each replicate's cells."""

    name: str
    places: pd.DataFrame  # chrom, start and end; for genes, also their names
    mean: Array
    sums: Sums


@dataclass(frozen=True, eq=False)
class _Replicates:
    weights: sparse.csc_array  # (replicates, cells)
    group: Array
    sample: Array


def window_of(settings: FeatureSettings, bins: Bins) -> int:
    """The insulation window in the cells' own bins, which may be wider than the pooled ones."""
    if settings.insulation_window is None:
        return WINDOW_BINS
    return max(settings.insulation_window // bin_width(bins), LEAST_WINDOW_BINS)


def find_differences(
    contacts: Contacts,
    design: Design,
    reference: Reference,
    window: int | None,
    genes: Genes | None,
    seed: int | None = 0,
) -> pd.DataFrame:
    """What passes, the clearest first. `window` is that of insulation, in bins; None skips it."""
    rng, depth, tests = np.random.default_rng(seed), contacts.usable_counts(), []
    for fold in design.folds if design.comparisons else []:
        replicates = _replicates(fold.labels, design.samples, depth)
        for feature in _features(contacts, fold, replicates, reference, window, genes):
            for number, comparison in enumerate(design.comparisons):
                result = _compared(
                    feature.sums, replicates, comparison, design.samples is not None, rng
                )
                tests.append(_rows(feature, comparison, result).assign(comparison=number))
    if not tests:
        return pd.DataFrame(columns=COLUMNS)
    regions = passing_regions(pd.concat(tests, ignore_index=True))
    if genes:
        unnamed = regions[regions["feature"] != "gene"]
        places = zip(unnamed["chrom"], unnamed["start"], unnamed["end"], strict=True)
        regions.loc[unnamed.index, "genes"] = [
            ",".join(genes.within(*place).names) for place in places
        ]
    return regions.assign(chrom=np.array(contacts.bins.chroms)[regions["chrom"]])[COLUMNS]


def _replicates(labels: Array, samples: Array | None, depth: Array) -> _Replicates:
    used = np.flatnonzero((labels >= 0) & (True if samples is None else samples >= 0))
    cells = pd.DataFrame({"group": labels[used], "depth": depth[used]})
    by_group = cells.groupby("group")
    within = by_group.cumcount().to_numpy() % MOST_REPLICATES if samples is None else samples[used]
    keys, replicate = np.unique(np.c_[labels[used], within], axis=0, return_inverse=True)
    # Deep cells count for more, but never for more than twice the median cell.
    weight = 1 / (depth[used] + by_group["depth"].transform("median").to_numpy() + 1e-9)
    weights = sparse.csc_array((weight, (replicate.ravel(), used)), (len(keys), len(labels)))
    return _Replicates(weights, *keys.T)


def _features(
    contacts: Contacts,
    fold: Fold,
    replicates: _Replicates,
    reference: Reference,
    window: int | None,
    genes: Genes | None,
) -> Iterator[_Feature]:
    def gathered(name: str, bins: Bins, tally_of: Callable[[str], Tally]) -> _Feature:
        mean, sums = np.zeros(len(bins)), np.zeros((3, len(replicates.group), len(bins)))

        def add(chrom: str) -> None:
            marker, span = Marker.of(contacts, chrom, tally_of(chrom)), bins.span(chrom)
            mean[span] = marker.mean
            for cells, marks in marker.marks():
                weights = replicates.weights[:, cells]
                sums[0, :, span] += weights @ marks.excess
                sums[1, :, span] += weights @ marks.contacts
                sums[2, :, span] += weights.power(2) @ marks.contacts * marker.variance

        list(thread_map(add, [chrom for chrom in fold.chroms if chrom in bins.modelled_chroms]))
        places = pd.DataFrame(
            {"chrom": bins.chrom_of_bin, "start": bins.start, "end": bins.end, "genes": ""}
        )
        return _Feature(name, places, mean, Sums(*sums))

    def trimmed(feature: _Feature, kept: Array) -> list[_Feature]:
        kept = kept & feature.sums.contacts.any(axis=0)
        sums = Sums(*(own[:, kept] for own in feature.sums))
        return [_Feature(feature.name, feature.places[kept], feature.mean[kept], sums)] * bool(
            kept.any()
        )

    compartments = gathered(
        "compartment",
        reference.bins,
        partial(compartment_tally, contacts, reference, nearest=NEAREST),
    )
    yield from trimmed(compartments, reference.bins.mappable)
    if genes:
        yield from trimmed(_of_genes(compartments, genes, reference.bins), np.array(True))
    if window:
        insulation = gathered("insulation", contacts.bins, lambda _: insulation_tally(window))
        yield from trimmed(insulation, contacts.bins.mappable)


def _of_genes(compartments: _Feature, genes: Genes, bins: Bins) -> _Feature:
    """Genes that lie on the same bins have one score, and one test."""
    first, stop = genes.spans(bins)
    table = pd.DataFrame(
        {"chrom": genes.chrom, "start": genes.start, "end": genes.end, "genes": genes.names}
    )
    by_span = table.groupby([first, stop])
    places = by_span.agg({"chrom": "first", "start": "min", "end": "max", "genes": ",".join})
    first, stop = (places.index.get_level_values(level).to_numpy() for level in (0, 1))

    def summed(values: Array) -> Array:
        running = np.insert(np.cumsum(values, axis=-1), 0, 0, axis=-1)
        return running[..., stop] - running[..., first]

    contacts = compartments.sums.contacts.sum(axis=0)
    mean = summed(compartments.mean * contacts) / (summed(contacts) + 1e-30)
    return _Feature(
        "gene", places.reset_index(drop=True), mean, Sums(*map(summed, compartments.sums))
    )


def _compared(
    sums: Sums,
    replicates: _Replicates,
    comparison: Comparison,
    by_sample: bool,
    rng: np.random.Generator,
) -> Result:
    first, second = (own[replicates.group] for own in (comparison.groups, comparison.other_groups))
    if not by_sample:
        return compare_cells(sums, first, second, rng)
    in_sample = replicates.sample == np.unique(replicates.sample)[:, None]
    return compare_samples(
        *(Sums(*(1.0 * (in_sample & side) @ own for own in sums)) for side in (first, second))
    )


def _rows(feature: _Feature, comparison: Comparison, result: Result) -> pd.DataFrame:
    scores, se = feature.mean + np.array([result.first, result.second]), result.se
    if feature.name == "insulation":  # as a log2 ratio to the typical bin, like insulation.tsv
        scores = scores.clip(np.median(feature.mean) / 100 + 1e-9)
        se = se / (scores.mean(axis=0) * np.log(2))
        scores = np.log2(scores / (np.median(feature.mean) + 1e-9))
    rises = result.first > result.second
    rows = feature.places.assign(
        feature=feature.name,
        higher_group=np.where(rises, comparison.name, comparison.other_name),
        lower_group=np.where(rises, comparison.other_name, comparison.name),
        higher_score=scores.max(axis=0),
        lower_score=scores.min(axis=0),
        difference=np.ptp(scores, axis=0),
        noise=se,
        p_value=result.p_value,
    )
    return rows[np.isfinite(result.p_value)]


def passing_regions(tests: pd.DataFrame) -> pd.DataFrame:
    """Benjamini and Hochberg's rule, in which a run of bins with one direction is one discovery.

    Counting bins would let a few wide, true regions pay for many false, narrow ones. Genes repeat
    their bins, so they add to the tests but not to the discoveries.
    """
    p_value, is_gene = tests["p_value"].to_numpy(), (tests["feature"] == "gene").to_numpy()
    keys = tests[["feature", "comparison", "chrom", "higher_group"]]
    continues = (keys == keys.shift()).all(axis=1) & (tests["start"] == tests["end"].shift())
    continues = continues.to_numpy() & ~is_gene
    # At any threshold, the runs are the bins that pass less the neighbouring pairs that both do.
    order = np.sort(p_value)
    joined = np.sort(np.maximum(p_value, np.roll(p_value, 1))[continues])
    runs = np.searchsorted(np.sort(p_value[~is_gene]), order, "right") - np.searchsorted(
        joined, order, "right"
    )
    rate = np.minimum.accumulate((order * len(tests) / runs.clip(1))[::-1])[::-1]
    q_value = rate[np.searchsorted(order, p_value)]

    passes = q_value <= LEVEL
    run = np.cumsum(~(continues & passes & np.roll(passes, 1)))
    by_run = tests.assign(q_value=q_value)[passes].groupby(run[passes])
    peaks = by_run.obj.loc[by_run["p_value"].idxmin()]
    regions = peaks.assign(
        start=by_run["start"].min().to_numpy(), end=by_run["end"].max().to_numpy()
    )
    clearness = -regions["difference"] / regions["noise"]
    return regions.iloc[np.lexsort([clearness, regions["p_value"]])].reset_index(drop=True)
