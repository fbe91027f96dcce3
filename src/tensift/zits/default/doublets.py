"""Doublets of two clusters. Their contacts add, so they lie on the line between two centres."""

from dataclasses import replace

import numpy as np

from tensift.zits.likelihood import Array
from tensift.zits.mixture import ITERATIONS, Cloud, Mixture, mixture_from

RATE = 0.05  # of doublets among cells, before their contacts are seen
WEIGHTS = np.linspace(0.25, 0.75, 5)  # of one of the two cells
NEAREST = 3  # one of a doublet's clusters is among this many that are nearest to it
RATES = np.array([RATE, 0.1, 0.2, 0.3])  # that a cluster of doublets may be explained by


def doublet_scores(mixture: Mixture, cloud: Cloud, rate: float = RATE) -> Array:
    """The probability that each cell is a mix of two clusters, rather than a member of one."""
    single, mixed = _log_likelihoods(mixture, cloud)
    mixed += np.log(rate / (1 - rate))
    return np.exp(mixed - np.logaddexp(mixed, single))


def without_doublet_clusters(mixture: Mixture, cloud: Cloud) -> tuple[Mixture, list[int], float]:
    """Drop clusters that doublets of the others explain. Also returns which, and their rate."""

    def without(dropped: list[int]) -> tuple[float, float, Mixture]:
        centres, shares = (np.delete(own, dropped, 0) for own in (mixture.centres, mixture.shares))
        rest = replace(mixture, centres=centres, shares=shares / shares.sum())
        single, mixed = _log_likelihoods(rest, cloud)
        fits = np.logaddexp(single[:, None] + np.log1p(-RATES), mixed[:, None] + np.log(RATES)).sum(
            axis=0
        )
        return fits.max() - rest.penalty(len(cloud)), RATES[fits.argmax()], rest

    dropped: list[int] = []
    best = without(dropped)
    for cluster in np.argsort(mixture.shares)[:-2]:
        if (tried := without([*dropped, int(cluster)]))[0] > best[0]:
            best, dropped = tried, [*dropped, int(cluster)]
    return best[2], dropped, best[1]


def refitted_without_doublets(mixture: Mixture, cloud: Cloud) -> Mixture:
    """EM in which a cell counts as far as it is no doublet."""
    rate, score = RATE, np.zeros(len(cloud))
    for _ in range(ITERATIONS if len(mixture.centres) > 1 else 0):
        score, previous = doublet_scores(mixture, cloud, rate), score
        rate = float(np.clip(score.mean(), RATES[0], RATES[-1]))
        mixture = mixture_from(
            cloud, mixture.membership(cloud) * (1 - score[:, None]), iterations=1
        )
        if abs(score - previous).max() < 0.01:
            break
    return mixture


def _log_likelihoods(mixture: Mixture, cloud: Cloud) -> tuple[Array, Array]:
    """Of each cell as a single one, and as a doublet."""
    distances, squared_gaps = mixture.distances(cloud), mixture.separations() ** 2
    single = np.logaddexp.reduce(mixture.log_joint(distances), axis=1)
    mixed, n_clusters = np.full(len(cloud), -np.inf), len(mixture.centres)
    nearest = np.argsort(distances, axis=1)[:, :NEAREST]
    counted = np.zeros(distances.shape, bool)
    cells, log_shares = np.arange(len(cloud)), np.log(mixture.shares)
    for one in nearest.T[: n_clusters - 1]:
        counted[cells, one] = True
        prior = np.where(counted, -np.inf, log_shares[one, None] + log_shares)
        gaps = cloud.amplitude[:, None] ** 2 * squared_gaps[one]
        for weight in WEIGHTS:
            # Stewart's theorem gives the distance to a point between two centres.
            between = weight * distances[cells, one, None] + (1 - weight) * (
                distances - weight * gaps
            )
            joint = prior + mixture.log_density(np.maximum(between, 0))
            mixed = np.logaddexp(mixed, np.logaddexp.reduce(joint, axis=1))
    return single, mixed + np.log(2 / len(WEIGHTS))
