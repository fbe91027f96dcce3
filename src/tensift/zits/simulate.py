"""The paper's simulation. It fixes only the locus embedding's form: the other settings are ours."""

from dataclasses import dataclass

import numpy as np

from tensift.zits.likelihood import Array, negative_log_likelihood
from tensift.zits.paper.model import Factors, joined, orthonormal_basis


@dataclass(frozen=True, eq=False)
class Simulation:
    counts: Array  # (cells, loci, loci), symmetric, with an empty diagonal
    false_zeros: Array  # true where masking hid a count
    labels: Array
    factors: Factors

    def intensity(self) -> Array:
        return _off_diagonal(self.factors.intensity())[self.labels]

    def dropout(self) -> Array:
        return _off_diagonal(self.factors.dropout())[self.labels]

    def negative_log_likelihood(self) -> float:
        """The loss of the true parameters."""
        return negative_log_likelihood(self.counts, self.intensity(), self.dropout())


def simulate(
    n_loci: int,
    n_cells: int,
    rank: int = 3,
    n_clusters: int = 3,
    *,
    n_basis: int | None = None,
    basis: str = "spline",
    per_cluster: bool = False,
    mu: float = 1.0,
    sigma: float = 0.3,
    beta: tuple[float, float] = (0.1, 0.9),
    xi: tuple[float, float] = (-0.5, 1.0),
    size: float = np.inf,
    random_state: int | None = 0,
) -> Simulation:
    """Draw cells in clusters of equal size.

    The weights β̄ and ξ̄ are uniform on the ranges `beta` and `xi`; lower `xi` masks more counts.
    With `n_basis`, the true embedding is projected into that basis. A finite `size` draws
    overdispersed, negative binomial counts in place of the paper's Poisson.
    """
    rng = np.random.default_rng(random_state)
    smooth = orthonormal_basis(n_loci, n_basis or n_loci, basis)

    def draw_factors(clusters: int) -> Factors:
        embedding = smooth @ (smooth.T @ _segment_embedding(n_loci, rank, mu, sigma, rng))
        norms = np.linalg.norm(embedding, axis=0)
        weights = (rng.uniform(*limits, (clusters, rank)) * norms**2 for limits in (beta, xi))
        return Factors(embedding / norms, *weights)

    sizes = [1] * n_clusters if per_cluster else [n_clusters]
    factors = joined([draw_factors(clusters) for clusters in sizes])
    labels = rng.permutation(np.arange(n_cells) % n_clusters)
    intensity = factors.intensity()[labels]
    if np.isfinite(size):
        intensity *= rng.gamma(size, 1 / size, intensity.shape)
    latent = np.triu(rng.poisson(intensity), 1)
    masked = rng.random(latent.shape) < factors.dropout()[labels]
    counts, hidden = latent * ~masked, (latent > 0) & masked
    return Simulation(counts + counts.mT, hidden | hidden.mT, labels, factors)


def _segment_embedding(
    n_loci: int, rank: int, mu: float, sigma: float, rng: np.random.Generator
) -> Array:
    segment = np.minimum(np.arange(n_loci) // (n_loci // rank), rank - 1)
    means = np.where(np.eye(rank, dtype=bool), mu, mu / rank)
    return means[segment] + rng.uniform(0, sigma, (n_loci, rank))


def _off_diagonal(maps: Array) -> Array:
    return maps * (1 - np.eye(maps.shape[-1]))
