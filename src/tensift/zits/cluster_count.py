"""How many clusters there are: groups of cells count as two only if a valley lies between them.

BIC says how many components a mixture needs. It also spends them on skewed clusters and on
gradients such as the cell cycle, so components with no valley between them are then merged.
"""

from itertools import combinations

import numpy as np
from scipy.special import bdtr

from tensift.zits.likelihood import Array
from tensift.zits.mixture import Mixture, fit_mixture, group_centres

COMPONENTS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 19, 24, 30, 40)
PATIENCE = 2  # sizes tried beyond the best
CELLS_IN_COMPONENT = 5
MOST_CELLS = 3000
STARTS = 5
VALLEY_LEVEL = 0.02
VALLEY_HEIGHT = 0.3  # of the lower peak, as between normal clusters 4.4 deviations apart
HALF_WINDOW = 0.2  # as a share of the distance between two centres


def separate_groups(points: Array, amplitude: Array, rng: np.random.Generator) -> Array:
    """Labels, from 0, of the groups that the data clearly hold."""
    if not points.size:
        return np.zeros(len(points), np.int64)
    sample = rng.permutation(len(points))[:MOST_CELLS]
    mixture = _mixture_by_bic(points[sample], amplitude[sample], rng)
    labels = mixture.membership(points, amplitude).argmax(axis=1)
    white = points @ mixture.whitening()
    merged = _merge_without_valleys(white[sample], amplitude[sample], labels[sample], labels.max())
    return np.unique(merged[labels], return_inverse=True)[1]


def _mixture_by_bic(points: Array, amplitude: Array, rng: np.random.Generator) -> Mixture:
    n_cells, n_factors = points.shape
    tried: list[tuple[float, Mixture]] = []
    for size in COMPONENTS:
        mixture = fit_mixture(points, amplitude, size, rng, n_starts=STARTS)
        penalty = size * (n_factors + 1) * np.log(n_cells) / 2
        tried.append((penalty - mixture.log_likelihood(points, amplitude), mixture))
        best = int(np.argmin([bic for bic, _ in tried]))
        if len(tried) > best + PATIENCE or (size + 1) * CELLS_IN_COMPONENT > n_cells:
            break
    return tried[best][1]


def _merge_without_valleys(points: Array, amplitude: Array, labels: Array, last: int) -> Array:
    """The group of each component. The nearest pair that has no valley is merged first."""
    group_of = np.arange(last + 1)
    positions = points / amplitude[:, None]
    while True:
        groups = group_of[labels]
        centres = group_centres(points, amplitude, np.eye(last + 1)[groups])
        pairs = combinations(np.unique(groups), 2)
        for a, b in sorted(pairs, key=lambda pair: np.linalg.norm(np.subtract(*centres[[*pair]]))):
            if not _has_valley(positions[(groups == a) | (groups == b)], centres[a], centres[b]):
                group_of[group_of == b] = a
                break
        else:
            return group_of


def _has_valley(positions: Array, one: Array, other: Array) -> bool:
    """Whether the line between two centres has a stretch with clearly fewer cells than either."""
    axis = other - one
    along = (positions - one) @ axis / (axis @ axis + 1e-300)
    one_peak, *valleys, other_peak = (
        np.sum(abs(along - middle) < HALF_WINDOW) for middle in (0, 0.4, 0.5, 0.6, 1)
    )
    peak, valley = min(one_peak, other_peak), min(valleys)
    return valley < VALLEY_HEIGHT * peak and bdtr(valley, valley + peak, 0.5) < VALLEY_LEVEL
