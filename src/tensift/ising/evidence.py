"""The test of a hyperedge, given the rest of a model, whether or not the model holds it.

Each node of the hyperedge gives a likelihood-ratio test in its own regression, with every subset of
the hyperedge free. Unlike a score or Wald test, that stays right when coincidences are few. Its
root is deflated by the dependence within trials, and the nodes' roots are then combined.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tensift.ising.evidence_kernels import test_last_feature
from tensift.ising.hypergraphs import Edge
from tensift.ising.model import RIDGE, Curvature, Model, by_node
from tensift.ising.rows import Weights


@dataclass(frozen=True)
class Evidence:
    z: float  # under the null, the size of a t variable with the rows' degrees of freedom
    information: float  # 1 / the variance of θ, were the hyperedge absent
    jump: float  # the score's third cumulant over its second: 0 unless nodes are mostly off or on


@dataclass
class _Pooled:
    """Sums over the nodes of a hyperedge, each weighted by the root of its information."""

    direction: np.ndarray  # of the scores of the clusters
    root: float = 0.0
    information: float = 0.0
    jump: float = 0.0

    def add(self, other: "_Pooled") -> None:
        self.direction += other.direction
        self.root += other.root
        self.information += other.information
        self.jump += other.jump

    def evidence(self) -> Evidence:
        # The nodes see the same rows, so their roots are never less alike than independent ones.
        variance = max(float(self.direction @ self.direction), self.information)
        if not variance:
            return Evidence(0.0, 0.0, 0.0)
        z = abs(self.root) / variance**0.5
        return Evidence(z, self.information**2 / variance, abs(self.jump) / self.information)


def weigh_evidence(model: Model, edges: Iterable[Edge]) -> dict[Edge, Evidence]:
    holding = by_node(edges)
    nodes = sorted(holding)
    tests = model.map(lambda node: _node_tests(model, node, holding[node]), nodes, "Testing")
    pooled: dict[Edge, _Pooled] = {}
    for node, node_tests in zip(nodes, tests, strict=True):
        for edge, test in zip(holding[node], node_tests, strict=True):
            if pooled.setdefault(edge, test) is not test:
                pooled[edge].add(test)
    return {edge: total.evidence() for edge, total in pooled.items()}


def _node_tests(model: Model, node: int, edges: list[Edge]) -> list[_Pooled]:
    fit = model.nodes[node]
    weights = model.rows.weigh(node, fit.odds)
    curvature = model.curvature(node) if any(edge in fit.theta for edge in edges) else None
    tests = []
    for edge in edges:
        features = _test_features(model, node, edge)
        if curvature is not None and edge in fit.theta:
            odds, makeup = _without(model, node, edge, curvature)
            features = np.concatenate([makeup, features])
            tests.append(_test(model, node, odds, model.rows.weigh(node, odds), features))
        else:
            tests.append(_test(model, node, fit.odds.copy(), weights, features))
    return tests


def _without(
    model: Model, node: int, edge: Edge, curvature: Curvature
) -> tuple[np.ndarray, np.ndarray]:
    """The odds without one hyperedge, and the direction in which the others would make up for it."""
    fit = model.nodes[node]
    index = list(fit.theta).index(edge)
    odds = model.shifted(node, fit.odds, -fit.theta[edge] * curvature.features[index])
    slopes = curvature.covariance[index] / curvature.covariance[index, index]
    slopes[index] = 0
    return odds, slopes[None].astype(np.float32) @ curvature.features


def _test_features(model: Model, node: int, edge: Edge) -> np.ndarray:
    """The products of all subsets of the other nodes, with that of all of them last.

    Nodes are centred within strata, so that a pair whose coupling follows the stimulus does not
    pass for a triple with every unit that follows it too.
    """
    others = [other for other in edge if other != node]
    if len(others) == 1:
        return _unexplained(model, others[0], node)[None]
    features = np.empty((2 ** len(others) - 1, model.rows.n_rows), np.float32)
    for place, other in enumerate(others):
        made = 2**place - 1
        features[made] = model.centred[other]
        np.multiply(features[:made], features[made], out=features[made + 1 : 2 * made + 1])
    return features


def _unexplained(model: Model, partner: int, node: int) -> np.ndarray:
    """The partner, less what its other hyperedges predict.

    A weak coupling that went undetected then cannot be credited to a neighbour of its true owner.
    """
    fit = model.nodes[partner]
    odds = fit.odds
    if shared := [edge for edge in fit.theta if node in edge]:
        theta = np.array([fit.theta[edge] for edge in shared], np.float32)
        rests = [tuple(other for other in edge if other != node) for edge in shared]
        pull = (theta @ model.features(partner, rests)) * model.centred[node]
        odds = model.shifted(partner, odds, -pull)
    return 2 * model.residual(partner, odds)


def _test(
    model: Model, node: int, odds: np.ndarray, weights: Weights, features: np.ndarray
) -> _Pooled:
    rows = model.rows
    rows.project_out_fields(features, weights)
    scores = np.zeros(rows.n_clusters)
    root, information, jump, row_squares = test_last_feature(
        rows.x[node],
        odds,
        weights.adjustment,
        weights.leverage,
        features,
        RIDGE,
        rows.clusters,
        scores,
    )
    squares = float(scores @ scores)
    inflation = rows.inflation(squares, row_squares)
    information /= inflation
    direction = scores * (information / squares) ** 0.5 if squares else scores
    root *= (information / inflation) ** 0.5
    return _Pooled(direction, root, information, information * jump)
