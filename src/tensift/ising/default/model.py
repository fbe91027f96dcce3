"""The pseudolikelihood of a given hypergraph: a logistic regression of each node on the rest.

Node r's log odds of +1 are its fields, plus its response to the shared state as the other nodes
show it, plus Σ θ_e Π_{i∈e, i≠r} (x_i - mean_i) over its hyperedges e. Centring keeps a hyperedge
from standing in for its own subsets when nodes are mostly off. The regression uses the rows in
which r and its partners are known, since a gap in a partner would pass its part on to others.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import combinations

import numpy as np

from tensift.ising.default.kernels import damped_newton
from tensift.ising.default.rows import NodeRows, Rows, Weights, variances_of
from tensift.ising.default.state import State
from tensift.ising.hypergraphs import Edge
from tensift.progress import track

RIDGE = 1 / 16  # on θ = 2w: a normal prior of sd 2 on w, which keeps a separated fit finite
STALE_STEP = 0.5  # once log odds have moved this far, the curvature is worked out again
KEPT_VALUES = 10**7  # rows × nodes, up to which each node's last curvature is kept
TOLERANCE = 0.02  # twice the log likelihood that a further step would gain


@dataclass(frozen=True, eq=False)
class NodeFit:
    rows: NodeRows
    theta: dict[Edge, float]
    response: np.ndarray  # to each feature of the shared state
    odds: np.ndarray  # against the observed value of each of the node's rows
    wald: dict[Edge, float]  # θ over its standard error, were the rows independent

    @cached_property
    def residual(self) -> np.ndarray:
        """x less its expectation, in the node's rows, as the fit and the tests adjust it.

        Unadjusted, it would keep some of the node's terms, and bias the score of all that is alike.
        """
        if not self.theta and not len(self.response):
            return 2 * self.rows.residual(self.odds)
        weights = self.rows.weigh(self.odds)
        return 2 * (weights.residual + weights.adjustment)

    @cached_property
    def squares(self) -> np.float32:
        return self.residual @ self.residual


@dataclass(frozen=True)
class Curvature:
    features: np.ndarray  # of the hyperedges and then the state, less what the fields can express
    covariance: np.ndarray  # of their coefficients, were the rows independent
    weights: Weights


class Model:
    """Starts with no hyperedge. Models share the fits of the nodes in which they do not differ.

    `state` finds the shared state, from the rows, `centred` and `covariation`.
    """

    def __init__(
        self, rows: Rows, state: Callable[[Rows, np.ndarray, np.ndarray], State] | None = None
    ) -> None:
        self.rows, everyone = rows, range(rows.n_nodes)
        self.edges: frozenset[Edge] = frozenset()
        self.nodes = list(
            self.map(lambda node: _fields_alone(rows.of[node]), everyone, "Fitting fields")
        )
        self.centred = _Residuals(rows).of(self.nodes)  # x less its expectation from the strata
        self._residuals = _Residuals(rows)
        self._curvatures: dict[int, tuple[NodeFit, Curvature]] = {}
        self.variances = mean_squares(self.centred)
        self.covariation = rows.summed(self._covariation)
        self._scored: Sequence[NodeFit | None] = [None] * rows.n_nodes
        self._pair_scores = np.zeros_like(self.covariation)
        self.shared = State(np.zeros((rows.n_nodes, 0)))
        if state:
            self.shared = state(rows, self.centred, self.covariation)
        found = self.shared.loadings
        sums = found.T.astype(np.float32) @ self.centred
        spread = np.sqrt(mean_squares(sums))
        self.loadings, self.state = (found / spread).astype(np.float32), sums / spread[:, None]
        if len(self.state):
            self.nodes = list(self.map(lambda node: self.refit(node, []), everyone, "Shared state"))

    def with_edges(self, edges: Iterable[Edge]) -> Model:
        """The fitted model of these hyperedges."""
        model = copy(self)
        model.edges, model.nodes = frozenset(edges), list(self.nodes)
        wanted = by_node(sorted(model.edges))
        changed = sorted({node for edge in model.edges ^ self.edges for node in edge})
        fits = self.map(lambda node: self.refit(node, wanted.get(node, [])), changed, "Fitting")
        for node, fit in zip(changed, fits, strict=True):
            model.nodes[node] = fit
        return model

    def map[Result](
        self, function: Callable[[int], Result], nodes: Sequence[int], label: str
    ) -> Iterator[Result]:
        return track(self.rows.map(function, nodes), label, len(nodes))

    def features(self, node: int, edges: Iterable[Edge], own: NodeRows) -> np.ndarray:
        edges = list(edges)
        return self._fill(node, edges, own, np.empty((len(edges), len(own.x)), np.float32))

    def terms(self, node: int, edges: Collection[Edge], own: NodeRows) -> np.ndarray:
        """The features, then each factor as the other nodes show it, and the first one's square."""
        n_shown = len(self.state) + bool(len(self.state))
        terms = np.empty((len(edges) + n_shown, len(own.x)), np.float32)
        if len(shown := terms[len(edges) :]):
            np.multiply(self.loadings[node, :, None], own.of(self.centred[node]), out=shown[:-1])
            for feature, factor in zip(shown, self.state, strict=False):
                np.subtract(own.of(factor), feature, out=feature)
            shown[-1] = shown[0] ** 2 / 4
        return self._fill(node, edges, own, terms)

    def _fill(self, node: int, edges: Iterable[Edge], own: NodeRows, out: np.ndarray) -> np.ndarray:
        for feature, edge in zip(out, edges, strict=False):
            others = (self.rows.deviations(other, own.live) for other in edge if other != node)
            feature[:] = reduce(np.multiply, others)
        return out

    def curvature(self, node: int, fit: NodeFit | None = None) -> Curvature:
        fit, (last_fit, last) = fit or self.nodes[node], self._curvatures.get(node, (None, None))
        if last and last_fit is fit:
            return last
        found = _curvature(
            fit.rows, self.terms(node, fit.theta, fit.rows), fit.rows.weigh(fit.odds)
        )
        if self.rows.x.size <= KEPT_VALUES:
            self._curvatures[node] = fit, found
        return found

    @property
    def residuals(self) -> np.ndarray:
        """x less its expectation given the strata and all other nodes. Related models reuse it."""
        return self.centred if self.is_empty else self._residuals.of(self.nodes)

    @property
    def is_empty(self) -> bool:
        return not self.edges and not len(self.state)

    @property
    def unexplained(self) -> np.ndarray:
        """Each node's mean squared residual."""
        squares = np.array([fit.squares for fit in self.nodes])
        return squares / self.rows.n_rows + np.float32(1e-12)

    @property
    def pair_scores(self) -> np.ndarray:
        """`residuals @ centred.T`, worked out anew only for the nodes that were refitted."""
        if stale := [node for node, fit in enumerate(self.nodes) if fit is not self._scored[node]]:
            own, scores = self.residuals, self._pair_scores.copy()
            scores[stale] = self.rows.summed(
                lambda part: own[stale, part] @ self.centred[:, part].T
            )
            self._pair_scores, self._scored = scores, list(self.nodes)
        return self._pair_scores

    def refit(self, node: int, edges: list[Edge], own: NodeRows | None = None) -> NodeFit:
        """Newton's method with the fields profiled out, from the node's present fit."""
        own, start = own or self.rows.given(node, sorted(set().union(*edges))), self.nodes[node]
        if not edges and not len(self.state):
            return _fields_alone(own)
        start = start if start.rows is own else _fields_alone(own)
        odds = start.odds
        if dropped := sorted(start.theta.keys() - set(edges)):
            lost = np.array([start.theta[edge] for edge in dropped], np.float32)
            odds = own.shifted(odds, -lost @ self.features(node, dropped, own))
        features = self.terms(node, edges, own)
        values = np.zeros(len(features))
        known = np.r_[[start.theta.get(edge, 0.0) for edge in edges], start.response]
        values[: len(known)] = known
        fit = _Refit(own, features, values, odds)
        damped_newton.py_func(fit, _Refit.direction, _Refit.largest_change, _Refit.move, TOLERANCE)
        z = values / np.sqrt(fit.covariance.diagonal())
        theta, wald = (dict(zip(edges, part.tolist(), strict=False)) for part in (values, z))
        return NodeFit(own, theta, values[len(edges) :], fit.odds, wald)

    def _covariation(self, part: slice) -> np.ndarray:
        """For each pair, the product of their variances: its score's variance, by chance."""
        variances = variances_of(self.rows.x[:, part], self.centred[:, part])
        return variances @ variances.T


class _Residuals:
    """One table of (nodes, rows) for a series of models, since most of their fits are the same."""

    def __init__(self, rows: Rows) -> None:
        self.rows, self.values = rows, np.zeros((rows.n_nodes, rows.n_rows), np.float32)
        self.fits: list[NodeFit | None] = [None] * rows.n_nodes

    def of(self, fits: list[NodeFit]) -> np.ndarray:
        def fill(node: int) -> None:
            old, fit = self.fits[node], fits[node]
            if old and old.rows is not fit.rows:
                self.values[node] = 0
            self.values[node][fit.rows.live], self.fits[node] = fit.residual, fit

        if stale := [node for node, fit in enumerate(fits) if fit is not self.fits[node]]:
            list(self.rows.map(fill, stale))
        return self.values


def _fields_alone(rows: NodeRows) -> NodeFit:
    return NodeFit(rows, {}, np.zeros(0), rows.shifted(np.ones(len(rows.x), np.float32), 0.0), {})


def _curvature(rows: NodeRows, features: np.ndarray, weights: Weights) -> Curvature:
    rows.project_out_fields(features, weights)
    scaled = features * np.sqrt(weights.variance / (1 - weights.leverage))
    information = (scaled @ scaled.T).astype(np.float64)
    # The second term outweighs the rounding of float32, should two features be equal.
    information += np.diag(RIDGE + 1e-5 * information.diagonal())
    return Curvature(features, np.linalg.inv(information), weights)


@dataclass
class _Refit:
    """One node's regression under Newton's method. `values` is updated in place."""

    rows: NodeRows
    features: np.ndarray
    values: np.ndarray
    odds: np.ndarray
    moved: float = np.inf  # in log odds, since the curvature was worked out

    def direction(self) -> tuple[np.ndarray, float]:
        weights = self.rows.weigh(self.odds)
        if self.moved > STALE_STEP:
            self.covariance = _curvature(self.rows, self.features, weights).covariance
            self.moved = 0.0
        residual = weights.residual + weights.adjustment
        gradient = self.features @ residual - RIDGE * self.values
        step = self.covariance @ gradient
        return step, gradient @ step

    def largest_change(self, step: np.ndarray) -> float:
        self.change = step.astype(np.float32) @ self.features
        return float(np.abs(self.change).max())

    def move(self, step: np.ndarray, share: float, overshot: bool) -> None:
        self.values += share * step
        self.odds = self.rows.shifted(self.odds, share * self.change)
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
