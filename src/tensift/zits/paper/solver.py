"""Maximum likelihood for one chromosome's factors, given the cells' clusters."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from tensift.zits.likelihood import Array, count_terms, dropout_of, scores, unmasked_probability
from tensift.zits.paper.model import Factors, intensity_of, low_rank
from tensift.zits.pixels import CisPixels

STARTS = 4
TRIAL_ITERATIONS = 25


@dataclass(frozen=True, eq=False)
class Statistics:
    """All that the likelihood needs of hard clusters. Arrays are (clusters, pairs)."""

    pairs: Array  # (loci, loci), true for the modelled pairs i < j
    zeros: Array
    nonzeros: Array
    total: Array

    @classmethod
    def of(cls, pixels: CisPixels, mappable: Array, labels: Array, n_clusters: int) -> Statistics:
        pairs = np.triu(np.outer(mappable, mappable), 1)
        shape = (n_clusters, *pairs.shape)
        where = labels[pixels.cell], pixels.first, pixels.first + pixels.distance
        index = np.ravel_multi_index(where, shape)
        nonzeros, total = (
            np.bincount(index, weights, np.prod(shape)).reshape(shape)[:, pairs]
            for weights in (None, pixels.count)
        )
        sizes = np.bincount(labels[labels >= 0], minlength=n_clusters)
        return cls(pairs, sizes[:, None] - nonzeros, nonzeros, total)

    def of_cluster(self, cluster: int) -> Statistics:
        own = slice(cluster, cluster + 1)
        return Statistics(self.pairs, self.zeros[own], self.nonzeros[own], self.total[own])

    def symmetric(self, values: Array) -> Array:
        """(rows, loci, loci) from values of the pairs."""
        upper = np.zeros((len(values), self.pairs.size))
        upper[:, np.flatnonzero(self.pairs)] = values
        upper = upper.reshape(-1, *self.pairs.shape)
        return upper + upper.transpose(0, 2, 1)


def loss_and_gradient(
    statistics: Statistics, embedding: Array, weights: Array
) -> tuple[float, Array, Array]:
    """The negative log-likelihood, less its constant, and its derivatives by α and the weights.

    `weights` is β̄, with ξ̄ below it if there is zero inflation.
    """
    n_clusters = len(statistics.zeros)
    inflated = len(weights) > n_clusters
    linear = low_rank(embedding, weights).reshape(len(weights), -1)
    linear = linear.take(np.flatnonzero(statistics.pairs), axis=1)
    intensity = intensity_of(linear[:n_clusters])
    dropout = dropout_of(linear[n_clusters:]) if inflated else 0.0
    terms = count_terms(intensity, dropout)
    counted = statistics.zeros, statistics.nonzeros, statistics.total
    loss = -sum(float(np.vdot(number, term)) for number, term in zip(counted, terms, strict=True))

    masked = statistics.zeros * (1 - unmasked_probability(intensity, dropout))
    unmasked = statistics.zeros + statistics.nonzeros - masked
    both = scores(unmasked, masked, statistics.total, intensity, dropout, np.inf)
    pulled = -statistics.symmetric(np.vstack(both[: 1 + inflated])) @ embedding
    return loss, (pulled * weights[:, None]).sum(axis=0), (pulled * embedding).sum(axis=1) / 2


def improve(
    statistics: Statistics, basis: Array, factors: Factors, iterations: int
) -> tuple[Factors, float]:
    """Run L-BFGS on Γ and the weights. Returns the factors and their loss."""
    embedding = factors.locus_embedding
    weights = np.vstack(
        [w for w in (factors.intensity_weights, factors.dropout_weights) if w is not None]
    )
    # Components are nearly collinear: whiten each block as alternating least squares would.
    overlap = embedding.T @ embedding
    embedding_step = _inverse_root(overlap * (weights.T @ weights))
    weights_step = _inverse_root(overlap * overlap / 2)
    scale = 1 / (statistics.total.mean() + 1e-3)

    def moved(step: Array) -> tuple[Array, Array]:
        of_basis, of_weights = np.split(step.reshape(-1, len(overlap)), [basis.shape[1]])
        return embedding + basis @ of_basis @ embedding_step, weights + of_weights @ weights_step

    def objective(step: Array) -> tuple[float, Array]:
        loss, by_embedding, by_weights = loss_and_gradient(statistics, *moved(step))
        gradient = np.vstack([basis.T @ by_embedding @ embedding_step, by_weights @ weights_step])
        return loss * scale, gradient.ravel() * scale

    start = np.zeros((basis.shape[1] + len(weights)) * len(overlap))
    options = {"maxiter": iterations, "ftol": 1e-11}
    result = minimize(objective, start, jac=True, method="L-BFGS-B", options=options)
    return _normalised(*moved(result.x), len(statistics.zeros)), result.fun / scale


def _inverse_root(matrix: Array) -> Array:
    values, vectors = np.linalg.eigh(matrix)
    return vectors / np.sqrt(values + 1e-4 * values[-1] + 1e-9) @ vectors.T


def _normalised(embedding: Array, weights: Array, n_clusters: int) -> Factors:
    norms = np.linalg.norm(embedding, axis=0)
    of_intensity, of_dropout = np.split(weights * norms**2, [n_clusters])
    return Factors(embedding / norms, of_intensity, of_dropout if len(of_dropout) else None)


def first_factors(
    statistics: Statistics, basis: Array, rank: int, inflated: bool, rng: np.random.Generator
) -> Factors:
    """The best of several spectral starts, after a short run from each."""
    slices = _rough_slices(statistics, inflated)
    in_basis = basis.T @ slices @ basis
    leading = np.linalg.eigh((in_basis @ in_basis).sum(axis=0))[1][:, -rank:]
    cores = leading.T @ in_basis @ leading
    trials = []
    for rotation in _rotations(cores, rng):
        embedding = basis @ leading @ rotation
        products = ((slices @ embedding) * embedding).sum(axis=1)
        weights = products @ np.linalg.pinv((embedding.T @ embedding) ** 2, 1e-3)
        start = _normalised(embedding, weights, len(statistics.zeros))
        trials.append(improve(statistics, basis, start, TRIAL_ITERATIONS))
    return min(trials, key=lambda trial: trial[1])[0]


def _rotations(cores: Array, rng: np.random.Generator) -> list[Array]:
    """Bases that make the cores nearly diagonal: exactly so, for a model without noise."""
    rotations = [np.linalg.eigh(cores[0])[1]]
    for _ in range(STARTS - 1 if len(cores) > 1 else 0):
        one, other = np.tensordot(rng.normal(size=(2, len(cores))), cores, 1)
        vectors = np.linalg.eig(one @ np.linalg.pinv(other))[1]
        rotations.append(vectors.real + vectors.imag)
    return rotations


def _rough_slices(statistics: Statistics, inflated: bool) -> Array:
    """Moment estimates of each cluster's log λ, and then of its logit(1 - p), pair by pair."""
    cells = statistics.zeros + statistics.nonzeros
    if inflated:
        typical = statistics.total.sum() / statistics.nonzeros.sum()
        nonzero_mean = (statistics.total + typical) / (statistics.nonzeros + 1)
        intensity = nonzero_mean - np.exp(1 - nonzero_mean) + 0.01  # inverts λ / (1 - exp(-λ))
        kept = (statistics.nonzeros + 0.5) / (cells + 1) / -np.expm1(-intensity)
        kept = kept.clip(0.01, 0.95)
        values = np.log(np.vstack([intensity, kept / (1 - kept)]))
    else:
        values = np.log((statistics.total + 0.5) / (cells + 0.5))
    slices = statistics.symmetric(values)
    loci = np.arange(slices.shape[1])
    slices[:, loci, loci] = slices[:, loci, abs(loci - 1)]  # the diagonal is not observed
    return slices
