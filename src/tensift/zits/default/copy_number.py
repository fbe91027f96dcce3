"""Factors from the chromosomes' shares of each cell's contacts, which tell aneuploid lines apart.

The tiles leave these shares out, because in diploid cells they are mostly noise. So they become
factors only where clearly separate groups of cells differ in them.
"""

from dataclasses import dataclass

import numpy as np

from tensift.zits.cluster_count import separate_groups
from tensift.zits.likelihood import Array
from tensift.zits.mixture import Cloud, group_centres, one_hot

MOST_COMPONENTS = 6
CELLS_FOR_COMPONENT = 10
SCATTER = 0.1  # of a share among like cells, beyond sampling
MOST_CHANGE = 0.7  # of a share: a chromosome that a cell lacks by chance must not decide its place
# A trisomy or two are common within one culture, and must not split its cell types.
LEAST_CHROMOSOMES, LEAST_CHANGE = 3, 0.25


@dataclass(frozen=True, eq=False)
class CopyNumber:
    shares: Array  # of the chromosomes
    centre: Array
    loadings: Array  # (chromosomes, factors)
    noise_share: Array  # of each factor's variance, what lies within groups

    @classmethod
    def fit(
        cls, totals: Array, rng: np.random.Generator, groups: Array | None = None
    ) -> CopyNumber | None:
        """From (cells, chromosomes) contacts; None unless the cells have distinct karyotypes.

        `groups` has a column of weights for each. Without them, the shares alone must show groups.
        """
        depth = totals.sum(axis=1)
        shares = np.mean(totals / depth[:, None], axis=0) + 1e-12
        amplitude = 1 / np.sqrt(1 + len(shares) / (depth * SCATTER**2))
        changes = _changes(totals, shares)
        centre = np.average(changes, axis=0, weights=amplitude**2)
        scale = 1 / np.sqrt(SCATTER**2 + 1 / (shares * np.median(depth)))
        points = (changes - centre) * scale * amplitude[:, None]

        n_components = min(MOST_COMPONENTS, len(shares) - 1, len(totals) // CELLS_FOR_COMPONENT)
        if groups is None:
            axes = np.linalg.svd(points, full_matrices=False)[2][:n_components]
            groups = one_hot(separate_groups(Cloud.plain(points @ axes.T, amplitude), rng))
        centres = group_centres(points, amplitude, groups)
        error = 1 / np.sqrt(groups.sum(axis=0) + 1e-12)[:, None]
        change = ((centres - error).max(axis=0) - (centres + error).min(axis=0)) / scale
        if not n_components or np.sum(change > LEAST_CHANGE) < LEAST_CHROMOSOMES:
            return None
        n_factors = min(len(centres) - 1, n_components)
        between = np.linalg.svd(centres - centres.mean(axis=0))[2][:n_factors].T
        within = points - amplitude[:, None] * centres[groups.argmax(axis=1)]
        noise_share = np.var(within @ between, axis=0) / np.var(points @ between, axis=0)
        loadings = scale[:, None] * between
        return cls(shares, centre, loadings / np.std(changes @ loadings, axis=0), noise_share)

    def points(self, totals: Array, amplitude: Array) -> Array:
        """Positions of unit variance, times the cells' `amplitude` in the embedding."""
        return (_changes(totals, self.shares) - self.centre) @ self.loadings * amplitude[:, None]


def _changes(totals: Array, shares: Array) -> Array:
    expected = totals.sum(axis=1, keepdims=True) * shares + 1e-12
    return np.clip(totals / expected - 1, -MOST_CHANGE, MOST_CHANGE)
