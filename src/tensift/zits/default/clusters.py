"""Clusters with a shift for each batch, and how far their odds can be believed."""

import numpy as np

from tensift.zits.cluster_count import separate_groups
from tensift.zits.likelihood import Array
from tensift.zits.mixture import Mixture, fit_mixture, mixture_from, without_batch_means

LEAST_SHARE = 1e-6  # so that the likeliest cluster stays the likeliest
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


def real_separation(
    mixture: Mixture, corrected: Array, amplitude: Array, n_significant: int
) -> Array:
    """(clusters, clusters) shares: on factors above the noise, and beyond what sampling adds.

    A mixture separates any cells, even on factors that are noise. If only a share of the squared
    distance between two centres is real, the true log odds are that share of the fitted ones.
    """
    n_clusters, n_factors = mixture.centres.shape
    gaps = mixture.centres[:, None] - mixture.centres

    def squared_distances(leading: int) -> Array:
        own = gaps[..., :leading]
        return np.sum(own @ np.linalg.inv(mixture.scatter[:leading, :leading]) * own, axis=2)

    # The usual unbiased estimate of a Mahalanobis distance.
    spare_cells = max(len(corrected) - n_clusters - n_factors - 1, 0) / len(corrected)
    error = n_factors / (amplitude**2 @ mixture.membership(corrected, amplitude) + 1e-9)
    real = spare_cells * squared_distances(n_significant) - np.add.outer(error, error)
    return np.clip(real / (squared_distances(n_factors) + 1e-12), LEAST_SHARE, 1)


def tempered(membership: Array, real_shares: Array) -> Array:
    """(cells, clusters) probabilities, with the odds against each cell's own cluster as is real."""
    odds = membership / membership.max(axis=1, keepdims=True) + np.finfo(float).tiny
    odds **= real_shares[membership.argmax(axis=1)]
    return odds / odds.sum(axis=1, keepdims=True)
