"""How many clusters there are: groups of cells count as two only if a valley lies between them.

BIC says how many components a mixture needs. It also spends them on skewed clusters and on
gradients such as the cell cycle, so components with no valley between them are then merged.
"""

from itertools import combinations

import numpy as np
from scipy.special import bdtr

from tensift.zits.likelihood import Array
from tensift.zits.mixture import (
    Cloud,
    Mixture,
    fit_mixture,
    group_centres,
    k_means,
    mixture_from,
    one_hot,
)

COMPONENTS = (1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 15, 19, 24, 30, 40)
PATIENCE = 2  # sizes tried beyond the best
CELLS_IN_COMPONENT = 5
MOST_CELLS = 3000
STARTS = 4
VALLEY_LEVEL = 0.02
VALLEY_HEIGHT = 0.3  # of the lower peak, as between normal clusters 4.4 deviations apart
HALF_WINDOW = 0.2  # as a share of the distance between two centres


def separate_groups(cloud: Cloud, rng: np.random.Generator) -> Array:
    """Labels, from 0, of the groups that the data clearly hold."""
    if not cloud.points.size:
        return np.zeros(len(cloud), np.int64)
    return groups_of(components_of(cloud, rng), cloud)


def groups_of(components: Mixture, cloud: Cloud) -> Array:
    sample = cloud[np.arange(0, len(cloud), 1 + len(cloud) // MOST_CELLS)]
    merged = _merged_without_valleys(components, sample)
    return np.unique(merged[components.labels(cloud)], return_inverse=True)[1]


def components_of(cloud: Cloud, rng: np.random.Generator) -> Mixture:
    """The mixture that BIC prefers."""
    cloud = cloud[rng.permutation(len(cloud))[:MOST_CELLS]]
    tried: list[tuple[float, Mixture]] = []
    for size in COMPONENTS:
        mixture = fit_mixture(cloud, size, rng, n_starts=STARTS)
        if tried:  # the last fit knows best what the covariates do, and which way cells scatter
            last = tried[-1][1]
            white = last.corrected(cloud) @ last.whitening()
            starts = (k_means(white, cloud.amplitude, size, rng) for _ in range(2))
            fits = [mixture, *(mixture_from(cloud, one_hot(own, size)) for own in starts)]
            mixture = max(fits, key=lambda fit: fit.log_likelihood(cloud))
        tried.append((mixture.evidence(cloud), mixture))
        best = int(np.argmax([evidence for evidence, _ in tried]))
        if len(tried) > best + PATIENCE or (size + 1) * CELLS_IN_COMPONENT > len(cloud):
            break
    return tried[best][1]


def _merged_without_valleys(mixture: Mixture, cloud: Cloud) -> Array:
    """The group of each component. The nearest pair that has no valley is merged first."""
    labels, group_of = mixture.labels(cloud), np.arange(len(mixture.centres))
    points = mixture.corrected(cloud) @ mixture.whitening()
    positions = points / cloud.amplitude[:, None]
    while True:
        groups = group_of[labels]
        centres = group_centres(points, cloud.amplitude, one_hot(groups))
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
