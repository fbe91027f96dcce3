"""Cluster with a shift for each batch, and notice when batches and clusters are one thing."""

import numpy as np

from tensift.zits.clustering import Mixture, fit_mixture, mixture_from, without_batch_means
from tensift.zits.groups import separate_groups
from tensift.zits.likelihood import Array

COINCIDING = 0.9
CONFOUNDED = (
    "Batch and cluster cannot be told apart: a group of similar cells has its batches to itself, "
    "so correcting for batch also removes what sets that group apart. Compare a run without the "
    "batch column; only batches that mix cell types can settle it."
)
UNSUPPORTED = (
    "The cells do not fall into {asked} clearly separate groups (the data show {found}), so some "
    "clusters overlap, or cut through one group or a gradient."
)


def cluster_in_batches(
    points: Array,
    amplitude: Array,
    batch: Array,
    n_significant: int,
    n_clusters: int | None,
    rng: np.random.Generator,
) -> tuple[Mixture, tuple[str, ...]]:
    """The mixture, and cautions for the user."""

    def groups_of(corrected: Array) -> Array:
        return separate_groups(corrected[:, :n_significant], amplitude, rng)

    def mixture_of(groups: Array) -> Mixture:
        if n_clusters and n_clusters != groups.max() + 1:
            return fit_mixture(points, amplitude, n_clusters, rng, batch)
        return mixture_from(points, amplitude, batch, np.eye(groups.max() + 1)[groups])

    groups = groups_of(without_batch_means(points, amplitude, batch))
    mixture = mixture_of(groups)
    cautions = []
    if batch.any():
        # Batch means also hold the batches' different mixes of cells; the mixture's shifts do not.
        groups = groups_of(mixture.corrected(points, amplitude, batch))
        mixture = mixture_of(groups)
        plain = groups_of(points)
        if not plain.any() and n_clusters:
            plain = (
                fit_mixture(points, amplitude, n_clusters, rng)
                .membership(points, amplitude)
                .argmax(axis=1)
            )
        if _confounded(plain, groups, batch):
            cautions.append(CONFOUNDED)
    if groups.max() + 1 < len(mixture.centres):
        cautions.append(UNSUPPORTED.format(asked=len(mixture.centres), found=groups.max() + 1))
    return mixture, tuple(cautions)


def _confounded(before: Array, after: Array, batch: Array) -> bool:
    """Whether a group found before correction is made of batches that hold nothing else.

    A batch that still spans several groups after correction anchors its own shift, and is fine.
    """
    before_table, after_table = (
        np.eye(labels.max() + 1)[labels].T @ np.eye(batch.max() + 1)[batch]
        for labels in (before, after)
    )
    nearly_all = COINCIDING * np.bincount(batch)
    unanchored = after_table.max(axis=0) >= nearly_all
    in_own_batches = (before_table * (before_table >= nearly_all) * unanchored).sum(axis=1)
    return bool(before.any() and np.any(in_own_batches > COINCIDING * before_table.sum(axis=1)))
