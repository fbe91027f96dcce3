"""Cluster with a shift for each batch, and notice when batches and clusters are one thing."""

import numpy as np

from tensift.zits.cluster_count import count_clusters
from tensift.zits.clustering import Mixture, fit_mixture, group_centres
from tensift.zits.likelihood import Array

COINCIDING = 0.9
CONFOUNDED = (
    "Batch and cluster cannot be told apart: a group of similar cells coincides with its batches, "
    "so correcting for batch also removes what sets that group apart. Compare a run without the "
    "batch column; only batches that share cell types can settle it."
)
UNSUPPORTED = (
    "The cells do not fall into {asked} clearly separate groups (the data show {found}), so some "
    "clusters may cut through one group or a gradient."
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

    def count(corrected: Array) -> int:
        return count_clusters(corrected[:, :n_significant], amplitude, rng) if n_significant else 1

    shifts = group_centres(points, amplitude, np.eye(batch.max() + 1)[batch])
    found = count(points - amplitude[:, None] * shifts[batch])
    mixture = fit_mixture(points, amplitude, batch, n_clusters or found, rng)
    cautions = []
    if batch.any():
        # Batch means also hold the batches' different mixes of cells; the mixture's shifts do not.
        found = count(mixture.corrected(points, amplitude, batch))
        if n_clusters is None and found != len(mixture.centres):
            mixture = fit_mixture(points, amplitude, batch, found, rng)
        if _confounded(points, amplitude, batch, mixture, found, rng):
            cautions.append(CONFOUNDED)
    if found < len(mixture.centres):
        cautions.append(UNSUPPORTED.format(asked=len(mixture.centres), found=found))
    return mixture, tuple(cautions)


def _confounded(
    points: Array,
    amplitude: Array,
    batch: Array,
    mixture: Mixture,
    found: int,
    rng: np.random.Generator,
) -> bool:
    """Whether some group of cells has batches to itself, with no cell type to link them to others."""
    corrected = mixture.corrected(points, amplitude, batch)
    labels = mixture.membership(corrected, amplitude).argmax(axis=1)
    n_clusters = len(mixture.centres)
    table = np.eye(n_clusters)[labels].T @ np.eye(batch.max() + 1)[batch]
    if n_clusters > 1 and _has_own_batches(table):
        return True
    # A batch of a single cluster may have been shifted onto any of them.
    single = (
        table.max(axis=0) >= COINCIDING * table.sum(axis=0) if found > 1 else batch.max() + 1 > 0
    )
    single = np.broadcast_to(single, table.shape[1])
    plain = fit_mixture(
        points, amplitude, 0 * batch, max(n_clusters, count_clusters(points, amplitude, rng)), rng
    )
    before = plain.membership(points, amplitude).argmax(axis=1)
    table = np.eye(len(plain.centres))[before].T @ np.eye(batch.max() + 1)[batch]
    return len(table) > 1 and _has_own_batches(table, single)


def _has_own_batches(table: Array, eligible: Array | bool = True) -> bool:
    """Whether a cluster (row) is made of batches (columns) that hold little else."""
    filled = (table >= COINCIDING * table.sum(axis=0)) & eligible
    sizes = table.sum(axis=1)
    return bool(np.any(((table * filled).sum(axis=1) >= COINCIDING * sizes) & (sizes > 0)))
