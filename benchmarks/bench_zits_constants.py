"""How much the default's constants matter, and how much the studies in view have tuned them."""

from contextlib import ExitStack
from functools import cache
from importlib import import_module
from unittest.mock import patch

import numpy as np
from bench_zits_accuracy import diagonal_correlation, rand_index
from bench_zits_cells import phase_accuracy
from harness import Row, benchmark, on_all_cores
from zits_cases import chr10_counts, real_cells, thinned

STUDIES = ("lee2019", "ramani2017", "nagano2017")
OF_EMBEDDING = {
    "default.tiles.OFFSETS": (8, 18),
    "default.tiles.CLIP": (1.0, 1e3),
    "default.tiles.RARE_COUNT": (1e-6, 0.02),
    "default.embedding.EDGE_MARGIN": (1, 1.15),
    "default.embedding.SPARE_FACTORS": (0, 10),
    "default.embedding.STATE_COLUMNS": (2, 6),
}
OF_CLUSTERS = {
    "mixture.DEGREES_OF_FREEDOM": (4, 100),
    "cluster_count.VALLEY_LEVEL": (0.001, 1),
    "cluster_count.VALLEY_HEIGHT": (0.15, 1e3),
    "cluster_count.HALF_WINDOW": (0.1, 0.3),
    "default.splits.TAIL": (0.05, 0.2),
    "default.splits.CLEAR": (0, 20),
    "default.splits.SEPARATE": (4, 7),
    "default.splits.FAR_APART": (5, 12),
    "default.splits.DISTINCT": (0, 4),
    "default.splits.MOST_FROM_STATE": (0.3, 1),
    "default.splits.LEAST_EFFECT": (0.1, 0.18),
    "default.splits.SHARED": (0.1, 0.4),
    "default.cycle.LEAST_RADIUS": (2, 3.2),
    "default.cycle.LEAST_EVIDENCE": (0, 20),
    "default.cycle.THREE_TYPES": (3.5, 1e3),
    "default.cycle.LEAST_SWING": (1, 1.8),
}
OF_MAPS = {
    "default.fit.MAX_MAP_FACTORS": (2, 30),
    "default.fit.SAMPLED_PAIRS": (20_000, 200_000),
    "default.mean_maps.SCALES": (2, 6),
    "default.mean_maps.LEAST_RATIO": (0.01, 0.3),
    "default.mean_maps.LEAST_PRIOR": (2, 50),
    "default.count_fit.PRIOR_SD": (1, 30),
    "default.count_fit.PRIOR_STEP_SD": (0.3, 30),
    "default.count_fit.PRIOR_LOG_TRUST": (-4, 0),
    "default.count_fit.PRIOR_LOG_SIZE": (0, 3),
    "default.count_fit.PRIOR_LOGIT_KEPT": (0, 4),
    "default.count_fit.CLEAR_EVIDENCE": (2, 8),
}


@cache
def cases():
    """For each study, cells and their labels. A single label means one cluster and no cycle."""
    from tensift.hic.preprocess import preprocess
    from tensift.hic.settings import PreprocessSettings

    lee, types, _ = real_cells()
    found = [
        [(thinned(lee, 1 / depth, 0), types) for depth in (70, 100)]
        + [(lee.select(types == "MG"), types[types == "MG"])],
        [real_cells("ramani2017")[:2]],
        [real_cells(name)[:2] for name in ("nagano2017_100", "nagano2017")],
    ]
    settings = PreprocessSettings(min_contacts=0)
    return [
        [(preprocess(cells, settings).contacts, own) for cells, own in study] for study in found
    ]


@cache
def embedded(cells, changes):
    from tensift.zits.default.embedding import fit_embedding
    from tensift.zits.depths import Depths
    from tensift.zits.quality import Quality

    known = cells, np.arange(len(cells)), Depths.of(cells)
    return fit_embedding(*known, None, 2, True, np.random.default_rng(0)), *known, Quality.of(cells)


def cluster_score(study, changes):
    from tensift.zits.default import fit
    from tensift.zits.settings import ZitsSettings

    scores = []
    for cells, truth in cases()[study]:
        own = tuple(change for change in changes if change[0] in OF_EMBEDDING)
        tiled, *known = embedded(cells, own)
        with patch.object(fit, "fit_embedding", return_value=tiled):  # most changes leave it alone
            batch, rng = np.zeros(len(cells), int), np.random.default_rng(0)
            _, cloud, found = fit.embed_and_cluster(*known, batch, ZitsSettings(), rng)
        ring = next(filter(None, found.rings), None)
        if STUDIES[study] == "nagano2017":
            scores.append(phase_accuracy(ring.places(cloud), truth) if ring else 0.25)
        else:
            false_cycle = bool(ring) and STUDIES[study] == "lee2019"
            scores.append(rand_index(truth, found.mixture.labels(cloud)) * (not false_cycle))
    return np.mean(scores)


@cache
def held_out(study):
    contacts = real_cells(STUDIES[study], ("chr9", "chr10", "chr11"))[0]
    cells = thinned(contacts, 1 / 10, 0)
    return cells, chr10_counts(contacts) - chr10_counts(cells)


def map_score(study, changes):
    from tensift import ZITS

    cells, left_out = held_out(study)
    return diagonal_correlation(ZITS(n_clusters=1).fit(cells).denoise(cells, "chr10"), left_out)


def scored(job):
    score, studies, changes = job
    with ExitStack() as stack:
        for name, value in changes:
            module, _, constant = name.rpartition(".")
            stack.enter_context(
                patch.object(import_module(f"tensift.zits.{module}"), constant, value)
            )
            if constant == "OFFSETS":
                stack.enter_context(patch("tensift.zits.default.embedding.OFFSETS", value))
        return np.array([score(study, changes) for study in studies])


@benchmark
def zits_constants():
    """The default's constants.

    Each is set to a lower and a higher value, on every study. The score of clusters is the mean
    adjusted Rand index of `lee2019` at 1/70, at 1/100 and of its microglia alone (0 if a cycle is
    claimed); that of `ramani2017`; and the accuracy of the cycle in both `nagano2017` sets. The
    score of maps is that of `zits_denoising` at 1/10, from three chromosomes. A constant is listed
    if it moves a score by 0.01. "Left out" picks every constant on the other two studies.
    """
    for what, score, constants in [
        ("Clusters", cluster_score, OF_EMBEDDING | OF_CLUSTERS),
        ("Maps", map_score, OF_MAPS),
    ]:
        changes = [(name, value) for name, values in constants.items() for value in values]
        jobs = [(score, range(3), own) for own in [(), *((change,) for change in changes)]]
        default, *others = on_all_cores(scored, jobs)
        gains = np.reshape(others - default, (len(constants), 2, 3))
        yield Row(f"{what}, as they are ({', '.join(STUDIES)})", _listed(default))
        idle = []
        for (name, values), own in zip(constants.items(), gains, strict=True):
            moved = [
                f"{v:g}: {_listed(default + g)}"
                for v, g in zip(values, own, strict=True)
                if abs(g).max() >= 0.01
            ]
            idle += [] if moved else [f"`{name.rpartition('.')[2]}`"]
            yield from [Row(f"`{name.rpartition('.')[2]}`", "; ".join(moved))] * bool(moved)
        yield Row(f"{what}: constants that moved no score", ", ".join(idle))
        left_out = []
        for study in range(3):
            elsewhere = np.delete(gains, study, axis=2).mean(axis=2)
            picks = zip(constants.items(), elsewhere, strict=True)
            chosen = tuple(
                (name, values[g.argmax()]) for (name, values), g in picks if g.max() > 0.002
            )
            left_out += list(scored((score, [study], chosen)))
        yield Row(f"{what}, each study left out", _listed(left_out))


def _listed(scores):
    return ", ".join(f"{score:.2f}" for score in scores)
