"""Names of clusters, scores of cells, and differences between groups, on real cells."""

import sys
import time
from functools import cache, partial
from unittest.mock import patch

import numpy as np
from harness import DATA, HERE, Row, benchmark, on_all_cores
from zits_cases import (
    chr10_counts,
    fit_as_command,
    peer_cpu_s,
    real_cells,
    schicluster_maps,
    thinned,
    thinned_by_pair,
)

sys.path.append(str(HERE.parent / "tests"))

CPG, GENES, MARKERS = (
    str(DATA / "annotation" / name)
    for name in ("cpg_hg19_1mb.bedgraph", "genes_hg19.tsv", "markers_cortex.tsv")
)
SHUFFLES = 100
MOST_FALSE = 9  # of 100: what a rate of 5% exceeds in 3% of benchmarks


def fitted(contacts, **settings):
    model = fit_as_command(contacts, **settings)[1].model_
    return model.on_own_bins(contacts.select(model.cells)), model


@benchmark
def hic_naming():
    """Naming clusters by marker genes.

    `lee2019` with `genes_hg19.tsv`, `markers_cortex.tsv` and default settings. Each type's markers
    are then left out in turn.
    """
    from tensift.hic.features.genes import gene_weights
    from tensift.hic.features.naming import activity, name_clusters
    from tensift.hic.features.reference import annotated
    from tensift.hic.outputs.cell_table import sound_labels
    from tensift.hic.read.genes import read_markers

    contacts, types, _ = real_cells()
    cases = {"All contacts": (contacts, 0.98)}
    cases |= {
        f"1/100, thinning {seed + 1}": (thinned(contacts, 0.01, seed), 0.85) for seed in range(3)
    }
    for name, (cells, target) in cases.items():
        cells, model = fitted(cells)
        reference, genes = annotated(cells, None, GENES)
        genes, shares = gene_weights(genes, reference.bins)
        active = activity(cells, sound_labels(cells, model), model.n_clusters, reference)
        markers, truth = read_markers(MARKERS, genes), types[np.isin(contacts.cells, cells.cells)]
        names = np.array(name_clusters(active, genes, shares, markers).names)
        right, unnamed = np.sum(names[model.labels] == truth) / len(types), 0
        for left_out in markers:
            rest = {kind: own for kind, own in markers.items() if kind != left_out}
            cluster = np.bincount(model.labels[truth == left_out]).argmax()
            unnamed += not name_clusters(active, genes, shares, rest).names[cluster]
        result = f"{right:.1%} named rightly; {unnamed} of 4 unnamed without their markers"
        yield Row(name, result, f"≥ {target:.0%}; 4", right >= target and unnamed == 4)


def dip_c(maps, values):
    """Each bin's mean value of its partners. A bin without a contact gets the mean value, 0."""
    maps = np.triu(maps, 1) * np.outer(*[np.isfinite(values)] * 2)
    maps = maps + maps.mT
    return maps @ np.nan_to_num(values) / maps.sum(axis=2).clip(1e-12)


def agreement(scores, truth):
    pairs = zip(*(own - own.mean(axis=0) for own in (scores, truth)), strict=True)
    return np.mean([np.corrcoef(one, other)[0, 1] for one, other in pairs])


@benchmark
def hic_cell_scores():
    """Compartment scores of single cells.

    `lee2019` is thinned, and scored with the CpG track. The truth is Dip-C's score of the left-out
    contacts of chr10, and the figure the mean correlation of a cell's deviations from the mean of
    all cells. A bin with no contact gets the track's mean. Time is CPU time for the whole genome,
    given our fit; scHiCluster's is that of imputing alone.
    """
    from tensift.hic.features.reference import reference_of
    from tensift.hic.features.scores import compartment_scores

    contacts = real_cells()[0]
    for depth, margin in {30: 0.55, 100: 1.15}.items():
        cells, model = fitted(thinned(contacts, 1 / depth, 0))
        reference = reference_of(cells, CPG, None)
        next(compartment_scores(cells, model, reference))  # compiles
        started, scores = time.process_time(), np.zeros((len(cells), reference.bins.mappable.sum()))
        for rows, columns, block in compartment_scores(cells, model, reference):
            scores[rows, columns] = block
        seconds, values = time.process_time() - started, reference.values[cells.bins.span("chr10")]
        observed, on_chr10 = (
            chr10_counts(cells),
            cells.bins.chrom_of_bin == cells.bins.index("chr10"),
        )
        truth, raw, peer = (
            dip_c(maps, values)[:, np.isfinite(values)]
            for maps in (chr10_counts(contacts) - observed, observed, schicluster_maps(cells))
        )
        ours, raw, peer = (
            agreement(own, truth)
            for own in (scores[:, on_chr10[reference.bins.mappable]], raw, peer)
        )
        result = (
            f"{ours:.3f}: {ours / raw - 1:.0%} above raw counts, {ours / peer - 1:.0%} above "
            "scHiCluster"
        )
        met = ours >= (1 + margin) * raw and ours >= 1.25 * peer
        yield Row(f"Thinned to 1/{depth}", result, f"{margin:.0%}; 25%", met)
        theirs = peer_cpu_s("schicluster", cells, "score")
        result = (
            f"{seconds / theirs:.2f} of scHiCluster's ({seconds:.1f} s, against {theirs:.0f} s)"
        )
        yield Row(f"Time at 1/{depth}", result, "≤ 0.5", seconds <= theirs / 2)


@cache
def prepared(study):
    from tensift.hic.features.reference import reference_of
    from tensift.hic.preprocess import preprocess
    from tensift.hic.settings import PreprocessSettings

    contacts = real_cells(study)[0]
    contacts = preprocess(contacts, PreprocessSettings()).contacts
    return contacts, reference_of(contacts, None, None)


_MARKS = {}


def listed(contacts, design, reference, genes=None, remember=False):
    """With `remember`, the cells' marks, which no shuffle changes, are computed once."""
    from tensift.hic.features.marks import Marker
    from tensift.hic.groups.differences import find_differences

    compute = Marker.of

    def remembered(cells, chrom, tally):
        if (key := (cells, chrom, tally.__qualname__)) not in _MARKS:
            marker = compute(cells, chrom, tally)
            vars(marker)["marks"] = partial(iter, list(marker.marks()))
            _MARKS[key] = marker
        return _MARKS[key]

    with patch.object(Marker, "of", remembered if remember else compute):
        return find_differences(contacts, design, reference, 10, genes)


def shuffled(study, seed):
    from tensift.hic.groups.comparisons import design_of

    contacts, reference = prepared(study)
    shares = [[0.5, 0.5], [0.25] * 4, [0.9, 0.1], [0.7, 0.3]][seed % 4]
    groups = np.random.default_rng(seed).choice(len(shares), len(contacts), p=shares).astype(str)
    return len(listed(contacts, design_of(contacts, groups), reference, remember=True))


@cache
def few_chromosomes():
    from tensift.hic.features.reference import reference_of

    contacts, types, _ = real_cells(chroms=("chr10", "chr11", "chr12", "chr19"))
    contacts = fitted(contacts)[0]
    return contacts, types, reference_of(contacts, CPG, None)


def unequal_depths(seed):
    from tensift.hic.groups.comparisons import design_of

    contacts, _, reference = few_chromosomes()
    rng = np.random.default_rng(seed)
    contacts = contacts.select(rng.permutation(400)[:200])
    shallow = rng.random(200) < [0.5, 0.2][seed % 2]
    cells = thinned(contacts, np.where(shallow, 0.1, 1) * [1, 1, 0.1, 0.1][seed % 4], seed)
    return len(listed(cells, design_of(cells, shallow.astype(str)), reference))


def cut_in_two(seed):
    from tensift.hic.groups.comparisons import design_of, for_clusters

    contacts, types, reference = few_chromosomes()
    own = np.random.default_rng(seed).permutation(
        np.flatnonzero(types == np.unique(types)[seed % 4])
    )
    cells, model = fitted(
        contacts.select(own[:80]), n_clusters=2, random_state=seed, zero_inflation=False
    )
    design = for_clusters(design_of(cells, model.labels.astype(str)), cells, model)
    return len(listed(cells, design, reference))


def unlike_samples(seed):
    """Each sample has its own compartments in a tenth of the bins. Designs take turns."""
    from tensift.hic.groups.comparisons import design_of

    contacts, _, reference = few_chromosomes()
    rng, count = np.random.default_rng(seed), [6, 10, 5, 4][seed % 4]
    contacts = contacts.select(rng.permutation(400)[:200])
    sample = rng.integers(0, count, 200)
    groups = rng.integers(0, 2, 200) if count == 5 else sample % 2
    shifts = rng.normal(0, 0.3, (count, len(contacts.bins))) * (
        rng.random(len(contacts.bins)) < 0.1
    )
    cells = with_shifts(contacts, shifts[sample], reference, seed)
    return len(
        listed(cells, design_of(cells, groups.astype(str), (), sample.astype(str)), reference)
    )


def with_shifts(contacts, shifts, reference, seed):
    """Thin the cells so that each bin leans towards A by its shift."""
    a = np.sign(np.nan_to_num(reference.values))

    def keep(k, i, j):
        return np.minimum(0.5 * np.exp(shifts[k, i] * a[j] + shifts[k, j] * a[i]), 1)

    return thinned_by_pair(contacts, keep, seed)


def planted(seed):
    """Among compartment regions: those that hold a planted bin, and all of them."""
    from tensift.hic.groups.comparisons import design_of

    contacts, _, reference = few_chromosomes()
    rng, bins = np.random.default_rng(seed), contacts.bins
    group, loci = (
        rng.integers(0, 2, 400),
        rng.permutation(np.flatnonzero(reference.bins.mappable))[:20],
    )
    shifts = np.zeros((2, len(bins)))
    shifts[1, loci] = rng.choice([-0.3, 0.3], 20)
    cells = with_shifts(contacts, shifts[group], reference, seed)
    found = listed(cells, design_of(cells, group.astype(str)), reference).query(
        "feature == 'compartment'"
    )
    chrom = np.array(bins.chroms)[bins.chrom_of_bin[loci]]
    start, end = (found[name].to_numpy()[:, None] for name in ("start", "end"))
    holds = (
        (found["chrom"].to_numpy()[:, None] == chrom)
        & (start <= bins.start[loci])
        & (bins.start[loci] < end)
    )
    return holds.any(axis=0).mean(), 1 - holds.any(axis=1).mean() if len(found) else 0


@benchmark
def hic_differences():
    """Differences between groups of cells.

    Runs that list any region, of 100 in which none differs. Random groups are two to four, of a
    tenth to nine tenths of the cells. From the third row on, the cells are four chromosomes of
    `lee2019`. Samples are 4 to 10, nested in the groups or holding both, and each has its own
    shifts at a tenth of the bins. Planted differences lean 20 bins to A or B by 30% in one random
    half of the cells.
    """
    from tensift.hic.groups.comparisons import design_of

    nulls = {
        "Random groups of `lee2019`": partial(shuffled, "lee2019"),
        "Random groups of the 37 cells of `nagano2017`": partial(shuffled, "nagano2017"),
        "Groups that differ tenfold in depth": unequal_depths,
        "One type cut into two clusters": cut_in_two,
        "Samples that differ, with `--sample`": unlike_samples,
    }
    for name, run in nulls.items():
        false = np.count_nonzero(on_all_cores(run, range(SHUFFLES)))
        yield Row(name, f"{false} of {SHUFFLES}", "5%, within error", false <= MOST_FALSE)
    power, false = np.array(on_all_cores(planted, range(SHUFFLES))).T
    result = f"{power.mean():.0%} found; {false.mean():.1%} of regions false"
    yield Row("Planted differences", result, "≤ 5% false", false.mean() <= 0.05)
    (contacts, reference), (_, types, batches) = prepared("lee2019"), real_cells()
    for name, samples in {"": None, ", with its 5 batches as samples": batches}.items():
        regions = len(listed(contacts, design_of(contacts, types, (), samples), reference))
        aim = ("≥ 300", regions >= 300) if samples is None else ()
        yield Row(f"The true types of `lee2019`{name}", f"{regions:,} regions", *aim)
