"""Clusters of cells whose positions are known with unequal precision.

Cell k's point is `amplitude[k]` times its true position, plus noise of one size for all cells. So
a shallow cell lies near the origin without belonging there, and counts for less.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from tensift.zits.likelihood import Array

DEGREES_OF_FREEDOM = 8  # heavy tails, so that a few damaged cells do not claim a cluster
STARTS = 12
ITERATIONS = 60


@dataclass(frozen=True, eq=False)
class Cloud:
    """Cells to cluster. Their covariates, such as batches, shift all clusters alike."""

    points: Array  # (cells, factors)
    amplitude: Array
    covariates: Array  # (cells, any number)

    @classmethod
    def plain(cls, points: Array, amplitude: Array) -> Cloud:
        return cls(points, amplitude, np.zeros((len(points), 0)))

    def __len__(self) -> int:
        return len(self.points)

    def __getitem__(self, cells: Array) -> Cloud:
        return Cloud(self.points[cells], self.amplitude[cells], self.covariates[cells])


@dataclass(frozen=True, eq=False)
class Mixture:
    """Student t clusters of one shape."""

    centres: Array  # (clusters, factors)
    shares: Array
    scatter: Array  # (factors, factors)
    batch_shifts: Array  # (covariates, factors)

    def corrected(self, cloud: Cloud) -> Array:
        """Points less what their covariates add."""
        return cloud.points - cloud.amplitude[:, None] * (cloud.covariates @ self.batch_shifts)

    def flattened(self, cloud: Cloud) -> Cloud:
        return Cloud.plain(self.corrected(cloud), cloud.amplitude)

    def membership(self, cloud: Cloud) -> Array:
        """(cells, clusters) probabilities."""
        return softmax(self.log_joint(self.distances(cloud)))

    def labels(self, cloud: Cloud) -> Array:
        return self.log_joint(self.distances(cloud)).argmax(axis=1)

    def likely_positions(self, points: Array, amplitude: Array, noise: Array) -> Array:
        """Posterior means: cells are drawn to their clusters as far as their scatter is `noise`.

        Batch shifts count as real scatter, so uncorrected points keep theirs.
        """
        shifts = self.batch_shifts
        scatter = self.scatter + shifts.T @ shifts / len(shifts)
        wider = replace(self, scatter=scatter, batch_shifts=shifts[:0])
        centres = wider.membership(Cloud.plain(points, amplitude)) @ self.centres
        real, amplitude = np.maximum(scatter.diagonal() - noise, noise / 10), amplitude[:, None]
        gain = amplitude * real / (amplitude**2 * real + noise)
        return centres + gain * (points - amplitude * centres)

    def log_likelihood(self, cloud: Cloud) -> float:
        return float(np.logaddexp.reduce(self.log_joint(self.distances(cloud)), axis=1).sum())

    def evidence(self, cloud: Cloud) -> float:
        return self.log_likelihood(cloud) - self.penalty(len(cloud))

    def penalty(self, n_cells: int) -> float:
        """BIC's, for the clusters. It grows without bound as the cells become too few."""
        spare = max(n_cells - sum(self.centres.shape) - len(self.batch_shifts), 1e-3)
        return (self.centres.size + len(self.centres)) * np.log(n_cells) / 2 * n_cells / spare

    def whitening(self) -> Array:
        return np.linalg.inv(self._root).T

    @cached_property
    def _root(self) -> Array:
        return np.linalg.cholesky(self.scatter)

    def separations(self) -> Array:
        """(clusters, clusters) distances, in standard deviations of an average cell."""
        white = self.centres @ self.whitening()
        return np.linalg.norm(white[:, None] - white, axis=2)

    def distances(self, cloud: Cloud) -> Array:
        """(cells, clusters) squared Mahalanobis distances."""
        whiten = self.whitening()
        white = self.corrected(cloud) @ whiten
        return _squared_distances(white, cloud.amplitude, self.centres @ whiten)

    def log_density(self, distances: Array) -> Array:
        power = (DEGREES_OF_FREEDOM + len(self.scatter)) / 2
        volume = np.log(self._root.diagonal()).sum()
        return -volume - power * np.log1p(distances / DEGREES_OF_FREEDOM)

    def log_joint(self, distances: Array) -> Array:
        return np.log(self.shares) + self.log_density(distances)


def one_hot(labels: Array, count: int | None = None) -> Array:
    """(cells, count), with a row of zeros for the label -1."""
    return 1.0 * (labels[:, None] == np.arange(count or labels.max() + 1))


def softmax(log_weights: Array) -> Array:
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def _squared_distances(points: Array, amplitude: Array, centres: Array) -> Array:
    """(cells, centres), stored by centre: numpy is slow along a short last axis."""
    squares = np.vecdot(centres, centres)[:, None] * amplitude - 2 * centres @ points.T
    return np.maximum(squares * amplitude + np.vecdot(points, points), 0).T


def group_centres(points: Array, amplitude: Array, weights: Array) -> Array:
    """Least-squares centres of the groups that the columns of `weights` describe."""
    return (weights.T * amplitude) @ points / (amplitude**2 @ weights + 1e-12)[:, None]


def k_means(points: Array, amplitude: Array, n_clusters: int, rng: np.random.Generator) -> Array:
    """Labels from one run of Lloyd's algorithm, seeded by greedy k-means++."""
    positions = points / amplitude[:, None]
    centres, nearest = [], np.full(len(points), np.inf)
    chances = amplitude**2
    for _ in range(n_clusters):
        candidates = positions[rng.choice(len(points), 4, p=chances / chances.sum())]
        options = np.minimum(nearest[:, None], _squared_distances(points, amplitude, candidates))
        best = options.sum(axis=0).argmin()
        centres.append(candidates[best])
        nearest = options[:, best]
        chances = nearest + 1e-12
    labels = _squared_distances(points, amplitude, np.array(centres)).argmin(axis=1)
    for _ in range(ITERATIONS):
        moved = group_centres(points, amplitude, np.eye(n_clusters)[labels])
        labels, previous = _squared_distances(points, amplitude, moved).argmin(axis=1), labels
        if np.array_equal(labels, previous):
            break
    return labels


def tightest_k_means(points: Array, n_clusters: int, rng: np.random.Generator) -> Array:
    """The best of several runs, for cells of equal precision."""
    amplitude = np.ones(len(points))

    def spread(labels: Array) -> float:
        centres = group_centres(points, amplitude, np.eye(n_clusters)[labels])
        return float(np.sum((points - centres[labels]) ** 2))

    return min((k_means(points, amplitude, n_clusters, rng) for _ in range(STARTS)), key=spread)


def fit_mixture(
    cloud: Cloud, n_clusters: int, rng: np.random.Generator, n_starts: int = STARTS
) -> Mixture:
    """The likeliest mixture from several k-means starts."""
    unexplained = mixture_from(cloud, np.ones((len(cloud), 1)), iterations=1).corrected(cloud)
    # Halfway to white: a strong factor's spread must not hide the clusters along a weak one.
    views = [view / np.sqrt(view.std(axis=0) + 1e-12) for view in (unexplained, cloud.points)]
    starts = (k_means(views[n % 2], cloud.amplitude, n_clusters, rng) for n in range(n_starts))
    distinct = {_by_first_appearance(labels).tobytes(): labels for labels in starts}
    fits = (mixture_from(cloud, one_hot(labels, n_clusters)) for labels in distinct.values())
    return max(fits, key=lambda fit: fit.log_likelihood(cloud))


def same_partition(labels: Array, other: Array) -> bool:
    return np.array_equal(_by_first_appearance(labels), _by_first_appearance(other))


def _by_first_appearance(labels: Array) -> Array:
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return first[inverse]


def mixture_from(
    cloud: Cloud, membership: Array, iterations: int = ITERATIONS, basis: Array | None = None
) -> Mixture:
    """Run EM from a (cells, clusters) membership.

    With a `basis`, the clusters are equally large, and their centres combine its columns.
    """
    n_factors, n_covariates = cloud.points.shape[1], cloud.covariates.shape[1]
    span = np.eye(membership.shape[1]) if basis is None else basis
    free = span.shape[1]
    columns = np.hstack([cloud.amplitude[:, None] * cloud.covariates, cloud.points])
    # The weighted products of the clusters' design, the covariates and the points, in that order.
    moments = np.zeros((free + n_covariates + n_factors,) * 2)
    design = slice(free + n_covariates)
    # Weak priors: the scatter stays invertible, and what a covariate can explain goes to it.
    floor = cloud.points.var(axis=0).min() * n_factors / 10 + 1e-12
    priors = np.diag(np.repeat([1e-3, 1e-7, floor], [free, n_covariates, n_factors]))
    weights, previous = membership, -np.inf
    for _ in range(iterations):
        moments[:free, :free] = (span.T * (cloud.amplitude**2 @ weights)) @ span
        moments[:free, free:] = span.T @ ((weights.T * cloud.amplitude) @ columns)
        moments[free:, :free] = moments[:free, free:].T
        moments[free:, free:] = (columns.T * weights.sum(axis=1)) @ columns
        moments += priors
        explained = moments[design, design.stop :]
        fitted = np.linalg.solve(moments[design, design], explained)
        scatter = (moments[design.stop :, design.stop :] - explained.T @ fitted) / membership.sum()
        sizes = membership.sum(axis=0) + 1 if basis is None else np.ones(len(span))
        mixture = Mixture(span @ fitted[:free], sizes / sizes.sum(), scatter, fitted[free:])

        distances = mixture.distances(cloud)
        log_joint = mixture.log_joint(distances)
        top = log_joint.max(axis=1, keepdims=True)
        odds = np.exp(log_joint - top)
        evidence = odds.sum(axis=1, keepdims=True)
        membership, log_likelihood = odds / evidence, np.mean(top + np.log(evidence))
        weights = membership * (DEGREES_OF_FREEDOM + n_factors) / (DEGREES_OF_FREEDOM + distances)
        if log_likelihood - previous < 1e-4:
            break
        previous = log_likelihood
    return mixture
