"""Clusters of cells whose positions are known with unequal precision.

Cell k's point is `amplitude[k]` times its true position, plus noise of one size for all cells. So
a shallow cell lies near the origin without belonging there, and counts for less.
"""

from dataclasses import dataclass, replace

import numpy as np

from tensift.zits.likelihood import Array

DEGREES_OF_FREEDOM = 8  # heavy tails, so that a few damaged cells do not claim a cluster
STARTS = 12
ITERATIONS = 60


@dataclass(frozen=True, eq=False)
class Mixture:
    """Student t clusters of one shape. Each batch shifts all clusters alike."""

    centres: Array  # (clusters, factors)
    shares: Array
    scatter: Array  # (factors, factors)
    batch_shifts: Array  # (batches, factors)

    def corrected(self, points: Array, amplitude: Array, batch: Array) -> Array:
        """Points less their batch's shift. Batch -1 is unknown, and is not shifted."""
        return points - (amplitude * (batch >= 0))[:, None] * self.batch_shifts[batch]

    def membership(self, corrected: Array, amplitude: Array) -> Array:
        """(cells, clusters) probabilities."""
        return softmax(self._log_joint(self._distances(corrected, amplitude)))

    def likely_positions(self, points: Array, amplitude: Array, noise: Array) -> Array:
        """Posterior means: cells are drawn to their clusters as far as their scatter is `noise`.

        Batch shifts count as real scatter, so uncorrected points keep theirs.
        """
        shifts = self.batch_shifts
        scatter = self.scatter + shifts.T @ shifts / len(shifts)
        centres = replace(self, scatter=scatter).membership(points, amplitude) @ self.centres
        real, amplitude = np.maximum(scatter.diagonal() - noise, noise / 10), amplitude[:, None]
        gain = amplitude * real / (amplitude**2 * real + noise)
        return centres + gain * (points - amplitude * centres)

    def log_likelihood(self, corrected: Array, amplitude: Array) -> float:
        log_joint = self._log_joint(self._distances(corrected, amplitude))
        return float(np.logaddexp.reduce(log_joint, axis=1).sum())

    def whitening(self) -> Array:
        return np.linalg.inv(np.linalg.cholesky(self.scatter)).T

    def _distances(self, corrected: Array, amplitude: Array) -> Array:
        whiten = self.whitening()
        return _squared_distances(corrected @ whiten, amplitude, self.centres @ whiten)

    def _log_joint(self, distances: Array) -> Array:
        power = (DEGREES_OF_FREEDOM + len(self.scatter)) / 2
        prior = np.log(self.shares) - np.linalg.slogdet(self.scatter)[1] / 2
        return prior - power * np.log1p(distances / DEGREES_OF_FREEDOM)


def softmax(log_weights: Array) -> Array:
    weights = np.exp(log_weights - log_weights.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)


def _squared_distances(points: Array, amplitude: Array, centres: Array) -> Array:
    own = (points**2).sum(axis=1, keepdims=True)
    cross = (amplitude[:, None] * points) @ centres.T
    return np.maximum(own - 2 * cross + np.outer(amplitude**2, (centres**2).sum(axis=1)), 0)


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


def without_batch_means(points: Array, amplitude: Array, batch: Array) -> Array:
    means = group_centres(points, amplitude, np.eye(batch.max() + 1)[batch])
    return points - amplitude[:, None] * means[batch]


def fit_mixture(
    points: Array,
    amplitude: Array,
    n_clusters: int,
    rng: np.random.Generator,
    batch: Array | None = None,
    n_starts: int = STARTS,
) -> Mixture:
    """The likeliest mixture from several k-means starts."""
    batch = np.zeros(len(points), np.int64) if batch is None else batch
    centred = without_batch_means(points, amplitude, batch)
    # Halfway to white: a strong factor's spread must not hide the clusters along a weak one.
    evened = centred / np.sqrt(centred.std(axis=0) + 1e-12)
    starts = (k_means(evened, amplitude, n_clusters, rng) for _ in range(n_starts))
    distinct = {_by_first_appearance(labels).tobytes(): labels for labels in starts}
    fits = [
        mixture_from(points, amplitude, batch, np.eye(n_clusters)[s]) for s in distinct.values()
    ]
    return max(
        fits, key=lambda fit: fit.log_likelihood(fit.corrected(points, amplitude, batch), amplitude)
    )


def same_partition(labels: Array, other: Array) -> bool:
    return np.array_equal(_by_first_appearance(labels), _by_first_appearance(other))


def _by_first_appearance(labels: Array) -> Array:
    _, first, inverse = np.unique(labels, return_index=True, return_inverse=True)
    return first[inverse]


def mixture_from(points: Array, amplitude: Array, batch: Array, membership: Array) -> Mixture:
    """Run EM from a (cells, clusters) membership."""
    n_cells, n_factors = points.shape
    in_batch = np.eye(batch.max() + 1)[batch]
    shifts = group_centres(points, amplitude, in_batch)
    weights, previous = membership, -np.inf
    # A weak prior keeps the scatter invertible when cells are few.
    floor = np.eye(n_factors) * (points.var(axis=0).min() * n_factors / 10 + 1e-12)
    for _ in range(ITERATIONS):
        centres = group_centres(points - amplitude[:, None] * shifts[batch], amplitude, weights)
        cell_weight = weights.sum(axis=1, keepdims=True)
        fitted = amplitude[:, None] * (weights @ centres) / cell_weight
        shifts = group_centres(points - fitted, amplitude, in_batch * cell_weight)
        common = in_batch.mean(axis=0) @ shifts
        centres, shifts = centres + common, shifts - common
        corrected = points - amplitude[:, None] * shifts[batch]
        scatter = _scatter(corrected, amplitude, weights, centres) + floor
        shares = (membership.sum(axis=0) + 1) / (n_cells + len(centres))
        mixture = Mixture(centres, shares, scatter / n_cells, shifts)

        distances = mixture._distances(corrected, amplitude)
        log_joint = mixture._log_joint(distances)
        membership = softmax(log_joint)
        weights = membership * (DEGREES_OF_FREEDOM + n_factors) / (DEGREES_OF_FREEDOM + distances)
        log_likelihood = np.logaddexp.reduce(log_joint, axis=1).mean()
        if log_likelihood - previous < 1e-4:
            break
        previous = log_likelihood
    return mixture


def _scatter(points: Array, amplitude: Array, weights: Array, centres: Array) -> Array:
    between = (centres.T * (amplitude**2 @ weights)) @ centres
    cross = (points.T * amplitude) @ weights @ centres
    return (points.T * weights.sum(axis=1)) @ points - cross - cross.T + between
