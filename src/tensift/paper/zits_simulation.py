"""One simulated data set of the ZITS paper, fitted, and the errors of that fit."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tensift.paper.replicates import Row, measured
from tensift.zits.estimator import ZITS
from tensift.zits.paper.model import orthonormal_basis
from tensift.zits.simulate import Simulation, simulate

BASIS = "cosine"  # nested, so that a larger basis holds a smaller one
XI_REACH = 0.75


@dataclass(frozen=True)
class Design:
    """The settings of a simulation, which are ours, and of its fit."""

    varied: str = ""  # the one that this case changes
    truth: str = "smooth"  # α projected into `true_basis` functions, or "rough" as in the paper
    loci: int = 40
    cells: int = 60
    clusters: int = 3
    true_rank: int = 3
    true_basis: int = 10
    xi: float = 0.25  # the middle of the dropout weights' range; lower is sparser
    embedding: str = "shared"
    rank: int = 3
    basis: int = 10

    def draw(self, rng: np.random.Generator) -> Simulation:
        return simulate(
            self.loci,
            self.cells,
            self.true_rank,
            self.clusters,
            n_basis=self.true_basis if self.truth == "smooth" else None,
            basis=BASIS,
            per_cluster=self.embedding == "per_cluster",
            xi=(self.xi - XI_REACH, self.xi + XI_REACH),
            random_state=int(rng.integers(2**32)),
        )

    def fit(self, simulation: Simulation, **changes: Any) -> ZITS:
        model = ZITS(method="paper", rank=self.rank, n_clusters=self.clusters, n_basis=self.basis)
        model.set_params(basis=BASIS, locus_embedding=self.embedding, **changes)
        return model.fit(simulation.counts)

    def in_basis(self, simulation: Simulation) -> Simulation:
        """The truth with its α projected into the fitted basis: what smoothing alone costs."""
        basis = orthonormal_basis(self.loci, self.basis, BASIS)
        projected = basis @ (basis.T @ simulation.factors.locus_embedding)
        return replace(simulation, factors=replace(simulation.factors, locus_embedding=projected))


def pairs(maps: np.ndarray) -> np.ndarray:
    """(cells, pairs i < j) of dense maps."""
    return maps[:, *np.triu_indices(maps.shape[-1], 1)]


def errors(estimate: ZITS | Simulation, truth: Simulation, method: str) -> Iterator[Row]:
    """Mean squared errors over all cells and pairs."""
    found, true = (_parameters(source) for source in (estimate, truth))
    for name in true:
        yield measured(name, np.mean((found[name] - true[name]) ** 2), method=method)


def masked_share(truth: Simulation) -> Row:
    return measured("masked share", pairs(truth.dropout()).mean(), method="truth")


def _parameters(source: ZITS | Simulation) -> dict[str, np.ndarray]:
    intensity, dropout = pairs(source.intensity()), pairs(source.dropout())
    return {"intensity": intensity, "dropout": dropout, "mean count": intensity * (1 - dropout)}
