"""How far a mixture's odds between two clusters can be believed.

A mixture separates any cells, even on factors that are noise, and the more sharply the fewer the
cells are. If only a share of the squared distance between two centres is real, the true log odds
between them are that share of the fitted ones.
"""

import numpy as np

from tensift.zits.clustering import Mixture
from tensift.zits.likelihood import Array

LEAST_SHARE = 1e-6  # so that the likeliest cluster stays the likeliest


def real_separation(
    mixture: Mixture, corrected: Array, amplitude: Array, n_significant: int
) -> Array:
    """(clusters, clusters) shares: on factors above the noise, and beyond what sampling adds."""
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
