"""The pseudolikelihood of a given hypergraph: a logistic regression of each node on the rest.

Node r's log odds of +1 are its fields plus Σ θ_e Π_{i∈e, i≠r} (x_i - mean_i) over its hyperedges e.
Centring keeps a hyperedge from standing in for its own subsets when nodes are mostly off.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import TypeVar

import numpy as np

from tensift.ising.default.evidence_kernels import damped_newton
from tensift.ising.default.rows import Rows, Weights
from tensift.ising.hypergraphs import Edge
from tensift.parallel import thread_map
from tensift.progress import track

Result = TypeVar("Result")

RIDGE = 1 / 16  # on θ = 2w: a normal prior of sd 2 on w, which keeps a separated fit finite
STALE_STEP = 0.5  # once log odds have moved this far, the curvature is worked out again
TOLERANCE = 0.02  # twice the log likelihood that a further step would gain
THREADED_ROWS = 20_000  # with fewer, calls are so short that handing over the GIL costs more


@dataclass(frozen=True)
class NodeFit:
    theta: dict[Edge, float]
    odds: np.ndarray  # against the observed value of each row
    wald: dict[Edge, float]  # θ over its standard error, were the rows independent


@dataclass(frozen=True)
class Curvature:
    features: np.ndarray  # (hyperedges, rows), less what the fields can express
    covariance: np.ndarray  # of θ, were the rows independent
    weights: Weights


class Model:
    """Starts with fields alone. Models share the fits of the nodes in which they do not differ."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows
        self.edges: frozenset[Edge] = frozenset()
        self.nodes = list(self.map(self._fields_alone, range(rows.n_nodes), "Fitting fields"))
        # x less its expectation from the strata alone.
        self.centred = np.empty(rows.x.shape, np.float32)
        for node, fit in enumerate(self.nodes):
            self.centred[node] = 2 * self.residual(node, fit.odds)
        self.variances = mean_squares(self.centred)

    def with_edges(self, edges: Iterable[Edge]) -> "Model":
        """The fitted model of these hyperedges."""
        model = copy(self)
        model.__dict__.pop("residuals", None)
        model.edges, model.nodes = frozenset(edges), list(self.nodes)
        wanted = by_node(sorted(model.edges))
        changed = sorted({node for edge in model.edges ^ self.edges for node in edge})
        fits = self.map(lambda node: self._refit(node, wanted.get(node, [])), changed, "Fitting")
        for node, fit in zip(changed, fits, strict=True):
            model.nodes[node] = fit
        return model

    def map(
        self, function: Callable[[int], Result], nodes: Sequence[int], label: str
    ) -> Iterator[Result]:
        apply = thread_map if self.rows.n_rows >= THREADED_ROWS else map
        return track(apply(function, nodes), label, len(nodes))

    def features(self, node: int, edges: Iterable[Edge]) -> np.ndarray:
        edges = list(edges)
        features = np.ones((len(edges), self.rows.n_rows), np.float32)
        for feature, edge in zip(features, edges, strict=True):
            for other in edge:
                if other != node:
                    feature *= self.rows.x[other] - self.rows.means[other]
        return features

    def residual(self, node: int, odds: np.ndarray) -> np.ndarray:
        """1 or 0 for x = +1 or -1, less its probability."""
        return self.rows.x[node] * (odds / (1 + odds))

    def shifted(self, node: int, odds: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
        """The odds once `log_odds` is added to those of +1, and the fields are refitted."""
        odds = odds * np.exp(np.clip(-self.rows.x[node] * log_odds, -30, 30))
        self.rows.fit_fields(node, odds)
        return odds

    def nudged(self, node: int, odds: np.ndarray, log_odds: np.ndarray) -> np.ndarray:
        """`shifted`, for `log_odds` that are centred in each stratum: if small, fields stay put."""
        if np.abs(log_odds).max() > STALE_STEP:
            return self.shifted(node, odds, log_odds)
        return odds * np.exp(-self.rows.x[node] * log_odds)

    def curvature(self, node: int) -> Curvature:
        fit = self.nodes[node]
        return self._curvature(self.features(node, fit.theta), self.rows.weigh(node, fit.odds))

    @cached_property
    def residuals(self) -> np.ndarray:
        """x less its expectation given the strata and all other nodes."""
        if not self.edges:
            return self.centred
        residuals = np.empty_like(self.centred)
        for node, fit in enumerate(self.nodes):
            residuals[node] = 2 * self.residual(node, fit.odds)
        return residuals

    def _fields_alone(self, node: int) -> NodeFit:
        odds = np.ones(self.rows.n_rows, np.float32)
        self.rows.fit_fields(node, odds)
        return NodeFit({}, odds, {})

    def _refit(self, node: int, edges: list[Edge]) -> NodeFit:
        """Newton's method on θ with the fields profiled out, from the node's present fit."""
        if not edges:
            return self._fields_alone(node)
        start = self.nodes[node]
        odds = start.odds
        if dropped := sorted(start.theta.keys() - set(edges)):
            lost = np.array([start.theta[edge] for edge in dropped], np.float32)
            odds = self.shifted(node, odds, -lost @ self.features(node, dropped))
        theta = np.array([start.theta.get(edge, 0.0) for edge in edges])
        fit = _Refit(self, node, self.features(node, edges), theta, odds)
        damped_newton.py_func(fit, _Refit.direction, _Refit.largest_change, _Refit.move, TOLERANCE)
        wald = theta / np.sqrt(fit.covariance.diagonal())
        return NodeFit(
            dict(zip(edges, theta.tolist(), strict=True)),
            fit.odds,
            dict(zip(edges, wald.tolist(), strict=True)),
        )

    def _curvature(self, features: np.ndarray, weights: Weights) -> Curvature:
        self.rows.project_out_fields(features, weights)
        scaled = features * np.sqrt(weights.variance / (1 - weights.leverage))
        information = (scaled @ scaled.T).astype(np.float64)
        # The second term outweighs the rounding of float32, should two features be equal.
        information += np.diag(RIDGE + 1e-5 * information.diagonal())
        return Curvature(features, np.linalg.inv(information), weights)


@dataclass
class _Refit:
    """One node's regression under Newton's method. `theta` is updated in place."""

    model: Model
    node: int
    features: np.ndarray
    theta: np.ndarray
    odds: np.ndarray
    moved: float = np.inf  # in log odds, since the curvature was worked out

    def direction(self) -> tuple[np.ndarray, float]:
        weights = self.model.rows.weigh(self.node, self.odds)
        if self.moved > STALE_STEP:
            self.covariance = self.model._curvature(self.features, weights).covariance
            self.moved = 0.0
        residual = self.model.residual(self.node, self.odds) + weights.adjustment
        gradient = self.features @ residual - RIDGE * self.theta
        step = self.covariance @ gradient
        return step, gradient @ step

    def largest_change(self, step: np.ndarray) -> float:
        self.change = step.astype(np.float32) @ self.features
        return float(np.abs(self.change).max())

    def move(self, step: np.ndarray, share: float, overshot: bool) -> None:
        self.theta += share * step
        self.odds = self.model.shifted(self.node, self.odds, share * self.change)
        self.moved += np.inf if overshot else share * float(np.abs(self.change).max())


def by_node(edges: Iterable[Edge]) -> dict[int, list[Edge]]:
    holding: dict[int, list[Edge]] = {}
    for edge in edges:
        for node in edge:
            holding.setdefault(node, []).append(edge)
    return holding


def proper_subsets(edges: Iterable[Edge]) -> set[Edge]:
    return {
        subset
        for edge in edges
        for size in range(2, len(edge))
        for subset in combinations(edge, size)
    }


def mean_squares(values: np.ndarray) -> np.ndarray:
    """Of each row, and never quite 0."""
    return np.array([row @ row / len(row) + 1e-12 for row in values], np.float32)
