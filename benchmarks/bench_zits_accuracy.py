"""How well ZITS clusters and denoises, beside SnapATAC2 and scHiCluster."""

import sys

import numpy as np
from harness import HERE, Row, benchmark
from zits_cases import (
    best_cut,
    chr10_counts,
    fit_as_command,
    peer_result,
    real_cells,
    schicluster_maps,
    thinned,
    thinned_by_pair,
)

sys.path.append(str(HERE.parent / "tests"))

SEEDS = range(3)
DIAGONALS = range(1, 21)


def rand_index(types, labels):
    from sklearn.metrics import adjusted_rand_score

    return adjusted_rand_score(types, labels)


def rightly_placed(types, labels):
    """The number of cells whose type is the commonest in their cluster."""
    return sum(np.bincount(types[labels == cluster]).max() for cluster in set(labels))


def uneven_shares(seed, count=400):
    return 100 ** -np.random.default_rng([seed, 1]).random(count)


@benchmark
def zits_clustering():
    """Clustering real cells.

    Adjusted Rand index against the authors' labels, with default settings, which choose the number
    of clusters. Cells set aside count as one more cluster. "1/30" keeps each contact with that
    probability. The peers are told the number, and each gets the best of 15 (SnapATAC2) or 30
    (scHiCluster) ways to cut its embedding, chosen with the labels. All these studies were in view
    when the default was made; `zits_constants` shows how much that matters. The phases of
    `nagano2017_100` are one type of cell, for which see `zits_cycle`.
    """
    contacts, types, _ = real_cells()
    cases = {
        "`lee2019`": (contacts, types, 0.98, 0.98),
        "`lee2019`, chr20-22": (*real_cells(chroms=("chr20", "chr21", "chr22"))[:2], 0, 0.80),
        "`lee2019` at 1/30": (thinned(contacts, 1 / 30, 0), types, 0, 0.97),
        **{
            f"`lee2019` at 1/100, thinning {seed + 1}": (
                thinned(contacts, 0.01, seed),
                types,
                0.85,
                0.85,
            )
            for seed in range(5)
        },
        "`lee2019`, each cell at 1 to 1/100": (
            thinned(contacts, uneven_shares(0), 0),
            types,
            0,
            0.8,
        ),
        "`ramani2017`": (*real_cells("ramani2017")[:2], 0.95, 0.95),
        "`nagano2017_100`": (*real_cells("nagano2017_100")[:2], 0, 0),
    }
    for name, (cells, truth, target, target_if_given) in cases.items():
        labels, zits = fit_as_command(cells)
        ours, given = (
            rand_index(truth, own) for own in (labels, fit_as_command(cells, n_clusters=4)[0])
        )
        snap, schi = (
            best_cut(peer_result(peer, cells, *task), truth)
            for peer, *task in (["snapatac2"], ["schicluster", "embed"])
        )
        result = (
            f"{ours:.3f}, with {zits.n_clusters_}; {given:.3f} if told "
            f"(SnapATAC2 {snap:.3f}, scHiCluster {schi:.3f})"
        )
        aims = [f"≥ {target}"] * bool(target) + [f"≥ {target_if_given} if told"] * bool(
            target_if_given
        )
        met = ours >= target and given >= target_if_given
        yield Row(name, result, "; ".join(aims), met if aims else None)
        if "GM12878" in truth:
            own = labels == np.bincount(labels[truth == "GM12878"]).argmax()
            both = np.sum(own & (truth == "GM12878"))
            result = (
                f"{both} of its {np.sum(truth == 'GM12878')} cells, in a cluster of {own.sum()}"
            )
            yield Row("GM12878 in `ramani2017`", result, "its own", both > 0.8 * own.sum())


@benchmark
def zits_variations():
    """Clustering other kinds of experiment, made from real cells.

    Adjusted Rand index, of `lee2019` with 4 clusters given, unless stated. Where the types take
    turns at being rare or shallow, the figure is the mean of the four turns. "Confidence" compares
    the mean confidence with the share of cells whose cluster is that of their type. Rows marked
    "1/10" plant their effect into real cells at that depth.
    """
    from zits.planted import plant

    contacts, types, batches = real_cells()
    type_of = np.unique(types, return_inverse=True)[1]

    def score(cells, truth=types, **settings):
        return rand_index(truth, fit_as_command(cells, **{"n_clusters": 4} | settings)[0])

    def unequal(cells, turn):
        sizes = np.roll([100, 50, 20, 10], turn)
        chosen = np.concatenate([np.flatnonzero(type_of == t)[:n] for t, n in enumerate(sizes)])
        return score(cells.select(chosen.tolist()), types[chosen])

    depths = (np.geomspace(300, 30_000, 200) for _ in range(20))
    only_depth = (
        plant([0] * 200, depth, size=2, dropout=0.2, seed=s) for s, depth in enumerate(depths)
    )
    single = sum(fit_as_command(cells.contacts)[1].n_clusters_ == 1 for cells in only_depth)
    yield Row(
        "Simulated cells that differ only in depth (100-fold)",
        f"one cluster in {single} of 20 runs",
        "one cluster",
        single == 20,
    )
    uneven = thinned(contacts, uneven_shares(0), 0)
    for name, cells in {"": contacts, ", thinned by 1 to 1/100": uneven}.items():
        counts = [fit_as_command(cells.select(types == t))[1].n_clusters_ for t in np.unique(types)]
        found = ", ".join(map(str, counts))
        yield Row(f"Each real type alone{name}: clusters", found, "1 each", max(counts) == 1)
    lines, names, _ = real_cells("ramani2017")
    for depth in (2, 10):
        labels, zits = fit_as_command(thinned(lines, 1 / depth, 0))
        result = f"{rand_index(names, labels):.3f}, with {zits.n_clusters_} clusters"
        yield Row(f"`ramani2017` at 1/{depth}, number not given", result)
    zits = fit_as_command(uneven, n_clusters=4)[1]
    log_depth = np.log(zits.distance_profile_.sum(axis=1))
    follows = max(abs(np.corrcoef(factor, log_depth)[0, 1]) for factor in zits.embedding_.T)
    yield Row(
        "Thinned by 1 to 1/100: largest correlation of a factor with log depth", f"{follows:.2f}"
    )

    shallow = thinned(contacts, np.minimum(1, 2000 / contacts.usable_counts()), 0)
    yield Row("2,000 usable contacts in each cell", f"{score(shallow):.3f}")
    in_all = thinned(contacts, 2000 / contacts.total_counts(), 0)
    usable = np.median(in_all.usable_counts())
    yield Row(
        f"2,000 contacts in each cell, diagonal included ({usable:.0f} usable)",
        f"{score(in_all):.3f}",
    )
    for name, cells in {"": contacts, ", thinned to 1/30": thinned(contacts, 1 / 30, 0)}.items():
        mean = np.mean([unequal(cells, turn) for turn in range(4)])
        yield Row(f"Types of 100, 50, 20 and 10 cells{name}", f"{mean:.3f}")
    shares = (np.roll([1 / 3, 1 / 10, 1 / 30, 1 / 100], turn)[type_of] for turn in range(4))
    mean = np.mean([score(thinned(contacts, share, 0)) for share in shares])
    yield Row("Types thinned to 1/3, 1/10, 1/30 and 1/100", f"{mean:.3f}")
    yield Row("Corrected for its 5 batches", f"{score(contacts, batches=batches):.3f}")

    sparse = thinned(contacts, 1 / 100, 0)
    zits = fit_as_command(sparse, n_clusters=4)[1]
    truth = type_of[np.isin(sparse.cells, zits.cells_)]
    right = rightly_placed(truth, zits.labels_) / len(truth)
    yield Row("Confidence at 1/100", f"{zits.confidence_.mean():.2f}, with {right:.2f} right")
    zits = fit_as_command(contacts.select(slice(200)), n_clusters=4)[1]
    placed = rand_index(types[200:], zits.predict(sparse.select(slice(200, None))))
    yield Row("200 new cells at 1/100, placed in a model of 200 deep ones", f"{placed:.3f}")
    yield Row("Thinned to 1/100, without smoothing", f"{score(sparse, smoothing=False):.3f}")
    small = real_cells(chroms=("chr20", "chr21", "chr22"))[0]
    yield Row("chr20-22, by the paper's model", f"{score(small, method='paper'):.3f}")
    nagano, phases, _ = real_cells("nagano2017")
    yield Row(
        "`nagano2017`: 37 mouse cells at 500 kb, 4 cell-cycle phases",
        f"{score(nagano, phases):.3f}",
    )
    yield from planted_into_real_cells(thinned(contacts, 1 / 10, 0), type_of)
    noise = (plant([0] * 16, seed=seed).contacts for seed in range(20))
    confidence = np.mean([fit_as_command(cells, n_clusters=2)[1].confidence_ for cells in noise])
    yield Row(
        "16 simulated cells of one type, cut into 2 clusters: confidence", f"{confidence:.2f}"
    )


def planted_into_real_cells(contacts, types):
    """Batches, subtypes and karyotypes, made by thinning some pairs of bins more than others."""
    rng, bins = np.random.default_rng(0), contacts.bins

    def unaided(name, cells, truth, batches=None):
        labels, zits = fit_as_command(cells, batches)
        warned = ", and a caution" * any("told apart" in text for text in zits.cautions_)
        result = f"{rand_index(truth, labels):.3f}, with {zits.n_clusters_} clusters{warned}"
        return Row(f"{name} (1/10, number not given)", result)

    bias = np.vstack([np.full(len(bins), 0.7), rng.uniform(0.4, 1, len(bins))])

    def biased(batch):
        return thinned_by_pair(contacts, lambda k, i, j: bias[batch[k], i] * bias[batch[k], j], 0)

    batch, first_type = rng.integers(0, 2, len(types)), 1 * (types == 0)
    yield unaided("A batch with a bias for each bin, not named", biased(batch), types)
    yield unaided("The same batch, named", biased(batch), types, batch)
    yield unaided("A named batch that equals a type", biased(first_type), types, first_type)

    subtype = 3 * types + rng.choice(3, len(types), p=[0.6, 0.3, 0.1])
    side = rng.integers(0, 2, (12, len(bins)))[subtype]
    cells = thinned_by_pair(contacts, lambda k, i, j: 0.6 ** (side[k, i // 3] ^ side[k, j // 3]), 0)
    yield unaided("12 subtypes of about 60, 30 and 10 cells", cells, subtype)

    one_type = contacts.select(types == 0)
    line = np.arange(len(one_type)) % 3
    copies = rng.choice([2, 3, 4], (3, len(bins.chroms)))[:, bins.chrom_of_bin]
    cells = thinned_by_pair(one_type, lambda k, i, j: copies[line[k], i] / 4, 0)
    yield unaided("3 lines that differ only in whole chromosomes' copies", cells, line)


def diagonal_correlation(maps, left_out):
    """The mean over cells and diagonals of Pearson's r; 0 where a diagonal is constant."""
    correlations = []
    for offset in DIAGONALS:
        one, other = (np.diagonal(m, offset, 1, 2).astype(float) for m in (maps, left_out))
        one, other = (x - x.mean(axis=1, keepdims=True) for x in (one, other))
        spread = np.sqrt((one**2).sum(axis=1) * (other**2).sum(axis=1))
        correlations.append((one * other).sum(axis=1) / np.where(spread > 0, spread, 1))
    return np.mean(correlations)


@benchmark
def zits_denoising():
    """Denoising real cells.

    The default is fitted to thinned `lee2019`, and chr10 is scored against the contacts that
    thinning left out, on diagonals 1 to 20. The score is the mean Pearson correlation
    over cells and diagonals.
    """
    from tensift import ZITS

    contacts = real_cells()[0]
    for depth, margin in {2: None, 10: None, 30: 1.15, 100: 1.30}.items():
        cells = thinned(contacts, 1 / depth, 0)
        observed = chr10_counts(cells)
        left_out = chr10_counts(contacts) - observed
        pooled = np.broadcast_to(observed.mean(axis=0), observed.shape)
        peer = schicluster_maps(cells)
        zits = ZITS(n_clusters=4).fit(cells)

        candidates = zits.denoise(cells, "chr10"), peer, observed, pooled
        ours, schi, raw, mean = (diagonal_correlation(maps, left_out) for maps in candidates)
        yield Row(
            f"Denoising at 1/{depth}",
            f"{ours:.3f}, {ours / schi - 1:.0%} above scHiCluster "
            f"({schi:.3f}; raw {raw:.3f}, pooled {mean:.3f})",
            "above raw and pooled" + (f"; {margin - 1:.0%} above scHiCluster" if margin else ""),
            ours > max(raw, mean, (margin or 0) * schi),
        )


@benchmark
def zits_rank():
    """The chosen rank, against held-out counts.

    The model's own intensity, without the cell's nearby contacts, is scored on the contacts that
    thinning left out of chr10, by the correlation of `zits_denoising`. The rank chosen from the
    eigenvalues stands beside the best of 1, 2, 3, 4, 6 and 10 in hindsight.
    """
    from tensift import ZITS

    contacts = real_cells()[0]
    for depth in (10, 100):
        cells = thinned(contacts, 1 / depth, 0)
        left_out = chr10_counts(contacts) - chr10_counts(cells)
        fits = {rank: ZITS(rank=rank).fit(cells) for rank in (None, 1, 2, 3, 4, 6, 10)}
        scores = {r: diagonal_correlation(z.intensity("chr10"), left_out) for r, z in fits.items()}
        ours, chosen = scores.pop(None), fits[None].chosen_["Factors above the noise"]
        best = max(scores, key=scores.get)
        yield Row(
            f"Thinned to 1/{depth}",
            f"{ours:.3f} at rank {chosen} "
            f"(best: {scores[best]:.3f} at {best}; {scores[1]:.3f} at 1)",
        )


@benchmark
def zits_false_zeros():
    """False zeros in simulations, at a depth factor of 1.

    The largest gap between the mean probability and the true share of false zeros, over the tenths
    of probability that hold 1,000 zeros or more, pooling 5 simulations of 200 cells. "Hi-C-like"
    cells have distance decay, uneven coverage and three types with their own compartments. In the
    paper's simulation, dropout differs by pair and by cluster.
    """
    from zits.planted import calibration_gap, plant

    from tensift import ZITS
    from tensift.zits.simulate import simulate

    def hic_like(seed, **options):
        cells = plant(np.arange(200) % 3, seed=seed, **options)
        probability = (
            ZITS()
            .fit(cells.contacts)
            .false_zero_probability(cells.contacts, "chr1", depth_factor=1)
        )
        return probability, cells.counts, cells.false_zeros

    def papers(seed, size=np.inf, first_seed=0, **settings):
        seed += first_seed
        cells = simulate(60, 200, n_basis=20, beta=(-0.6, 0.9), size=size, random_state=seed)
        zits = ZITS(n_clusters=3, **settings).fit(cells.counts)
        return (
            zits.false_zero_probability(cells.counts, depth_factor=1),
            cells.counts,
            cells.false_zeros,
        )

    varied = {"dropout": np.linspace(0.1, 0.6, 200), "depth": np.geomspace(500, 20_000, 200)[::-1]}
    by_pair = {"size": 2, "dropout": 0.4, "dropout_effect": 0.2}
    cases = {
        "Hi-C-like, Poisson, dropout 0.3": (hic_like, {"dropout": 0.3}),
        "Hi-C-like, overdispersed (size 2), dropout 0.3": (hic_like, {"dropout": 0.3, "size": 2}),
        "Hi-C-like, size 1, dropout 0.6": (hic_like, {"dropout": 0.6, "size": 1}),
        "Hi-C-like, size 2, no dropout": (hic_like, {"size": 2}),
        "Hi-C-like, size 2, dropout and depth vary by cell": (hic_like, {"size": 2, **varied}),
        "Hi-C-like, size 2, dropout varies by pair and type": (hic_like, by_pair),
        "The same, sparse (500 contacts)": (hic_like, {"depth": 500, **by_pair}),
        "The same, deep (30,000 contacts)": (hic_like, {"depth": 30_000, **by_pair}),
        "Paper's simulation, paper's method": (
            papers,
            {"method": "paper", "rank": 3, "n_basis": 20},
        ),
        "Paper's simulation, default": (papers, {}),
        "Paper's simulation with size 2, default": (papers, {"size": 2}),
        "The same, on 5 other seeds": (papers, {"size": 2, "first_seed": 100}),
    }
    for name, (run, options) in cases.items():
        runs = [run(seed, **options) for seed in range(5)]
        gap = calibration_gap(*map(np.concatenate, zip(*runs, strict=True)))
        yield Row(name, f"{gap:.3f}", "≤ 0.05", gap <= 0.05)


@benchmark
def zits_paper_fit():
    """The paper's ZITS model on its own simulation.

    90 cells in 3 clusters, 60 loci, rank 3, with the true embedding inside a basis of 15
    functions; the worst of 10 seeds. Clusters' weights are random, so two can nearly coincide:
    misplaced cells are counted beyond those that the true parameters misplace.
    """
    for basis, embedding in [("spline", "shared"), ("cosine", "shared"), ("spline", "per_cluster")]:
        runs = [against_the_truth(seed, basis, embedding) for seed in range(10)]
        excess, misplaced, lost = np.max(runs, axis=0)
        name = f"{basis}, {embedding.replace('_', '-')} embedding"
        yield Row(f"{name}: loss less the true parameters'", f"{excess:.0f}", "≤ 0", excess <= 0)
        yield Row(
            f"{name}: further cells misplaced, of 90", f"{misplaced:.0f}", "≤ 2", misplaced <= 2
        )
        yield Row(f"{name}: points of false-zero accuracy lost", f"{lost:.2f}", "≤ 1", lost <= 1)


def against_the_truth(seed, basis, embedding):
    from tensift import ZITS
    from tensift.zits.likelihood import false_zero_probability, log_probability
    from tensift.zits.simulate import simulate

    shape = {"rank": 3, "n_clusters": 3, "n_basis": 15, "basis": basis}
    per_cluster = embedding == "per_cluster"
    truth = simulate(60, 90, **shape, per_cluster=per_cluster, beta=(-0.6, 0.9), random_state=seed)
    zits = ZITS(method="paper", locus_embedding=embedding, **shape).fit(truth.counts)

    fits = log_probability(
        truth.counts[:, None], truth.factors.intensity(), truth.factors.dropout()
    )
    best_labels = np.triu(fits, 1).sum(axis=(2, 3)).argmax(axis=1)
    zeros = np.triu(truth.counts == 0, 1)
    best_calls = false_zero_probability(truth.intensity(), truth.dropout()) > 0.5
    best, ours = (
        np.mean((c == truth.false_zeros)[zeros])
        for c in (best_calls, zits.false_zeros(truth.counts))
    )
    return (
        zits.loss_[-1] - truth.negative_log_likelihood(),
        rightly_placed(truth.labels, best_labels) - rightly_placed(truth.labels, zits.labels_),
        100 * (best - ours),
    )
