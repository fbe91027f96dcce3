"""The test of a hyperedge, given the rest of a model, whether or not the model holds it.

Each node of the hyperedge gives a likelihood-ratio test in its own regression, with every subset of
the hyperedge free. Unlike a score or Wald test, that stays right when coincidences are few. Its
root is deflated by the dependence within trials, and the nodes' roots are then combined.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from tensift.ising.default.evidence_kernels import test_last_feature
from tensift.ising.default.model import RIDGE, Curvature, Model, by_node
from tensift.ising.default.rows import Weights
from tensift.ising.hypergraphs import Edge


@dataclass(frozen=True)
class Evidence:
    z: float  # under the null, the size of a t variable with the rows' degrees of freedom
    information: float  # 1 / the variance of θ, were the hyperedge absent
    jump: float  # the score's third cumulant over its second: 0 unless nodes are mostly off or on


@dataclass(frozen=True)
class _NodeTest:
    root: float  # signed, and deflated by the dependence within trials
    information: float
    jump: float
    directions: np.ndarray  # the clusters' scores, in two forms, each scaled to length 1


class ProbeFeatures:
    """What probes a node's regression for a hyperedge. Any function of the other nodes is valid."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._higher_pulls: dict[int, np.ndarray] = {}

    def of(self, node: int, edge: Edge) -> np.ndarray:
        """The products of all subsets of the other nodes. The last, of all of them, is tested.

        Nodes are centred within strata, so that a pair whose coupling follows the stimulus does not
        pass for a triple with every unit that follows it too.
        """
        others = [other for other in edge if other != node]
        if len(others) == 1:
            return self._unexplained(others[0], node)[None]
        features = np.empty((2 ** len(others) - 1, self.model.rows.n_rows), np.float32)
        for place, other in enumerate(others):
            made = 2**place - 1
            features[made] = self.model.centred[other]
            np.multiply(features[:made], features[made], out=features[made + 1 : 2 * made + 1])
        features[-1] = 1
        for other in others:
            features[-1] *= self._emphasised(other, node, 1 / len(others))
        return features

    def _unexplained(self, partner: int, node: int) -> np.ndarray:
        """The partner, less what its hyperedges without `node` predict.

        A weak pair that went undetected then cannot be credited to a neighbour of its true owner.
        """
        model, fit = self.model, self.model.nodes[partner]
        odds = fit.odds
        if shared := [edge for edge in fit.theta if node in edge]:
            theta = np.array([fit.theta[edge] for edge in shared], np.float32)
            rests = [tuple(other for other in edge if other != node) for edge in shared]
            pull = (theta @ model.features(partner, rests)) * model.centred[node]
            odds = model.nudged(partner, odds, -pull)
        return 2 * model.residual(partner, odds)

    def _emphasised(self, partner: int, node: int, share: float) -> np.ndarray:
        """The partner, plus a share of what its larger hyperedges without `node` predict.

        With a share of 1/(k-1), the k nodes' scores add up to that of the full likelihood, to first
        order. Pairs are left out: in real data they carry the activity that all units share.
        """
        centred = self.model.centred[partner]
        edges = [edge for edge in self.model.nodes[partner].theta if len(edge) > 2]
        shared = [edge for edge in edges if node in edge]
        if len(shared) == len(edges):
            return centred
        if partner not in self._higher_pulls:
            self._higher_pulls[partner] = self._pull(partner, edges)
        pull = self._higher_pulls[partner]
        if shared:
            pull = pull - self._pull(partner, shared)
        return centred + share * self.model.variances[partner] * np.tanh(pull / 2)

    def _pull(self, node: int, edges: list[Edge]) -> np.ndarray:
        theta = np.array([self.model.nodes[node].theta[edge] for edge in edges], np.float32)
        return theta @ self.model.features(node, edges)


def weigh_evidence(model: Model, edges: Iterable[Edge]) -> dict[Edge, Evidence]:
    holding = by_node(edges)
    nodes = sorted(holding)
    features = ProbeFeatures(model)
    tests = model.map(lambda node: _node_tests(features, node, holding[node]), nodes, "Testing")
    waiting: dict[Edge, list[_NodeTest]] = {}
    evidence = {}
    for node, node_tests in zip(nodes, tests, strict=True):
        for edge, test in zip(holding[node], node_tests, strict=True):
            waiting.setdefault(edge, []).append(test)
            if node == edge[-1]:
                evidence[edge] = _combined(waiting.pop(edge))
    return evidence


def _combined(tests: list[_NodeTest]) -> Evidence:
    """The nodes' roots, each weighted by the root of its information."""
    weights = np.sqrt([test.information for test in tests])
    if not (total := weights @ weights):
        return Evidence(0.0, 0.0, 0.0)
    # Each form of the scores can understate how alike the roots are: the plain one when subsets
    # are coupled, and the projected one when small strata spread a score over several trials.
    directions = np.stack([test.directions for test in tests], axis=1)
    correlation = (directions @ directions.transpose(0, 2, 1)).max(axis=0).clip(min=0)
    np.fill_diagonal(correlation, 1)
    variance = weights @ correlation @ weights
    z = abs(weights @ [test.root for test in tests]) / np.sqrt(variance)
    jump = abs(weights**2 @ [test.jump for test in tests]) / total
    return Evidence(float(z), float(total**2 / variance), float(jump))


def _node_tests(source: ProbeFeatures, node: int, edges: list[Edge]) -> list[_NodeTest]:
    model, rows = source.model, source.model.rows
    fit = model.nodes[node]
    curvature = model.curvature(node) if any(edge in fit.theta for edge in edges) else None
    weights = curvature.weights if curvature else rows.weigh(node, fit.odds)
    tests = []
    for edge in edges:
        features = source.of(node, edge)
        if curvature and edge in fit.theta:
            odds, makeup = _without(model, node, edge, curvature)
            features = np.concatenate([makeup, features])
            tests.append(_test(model, node, edge, odds, rows.weigh(node, odds), features))
        else:
            tests.append(_test(model, node, edge, fit.odds.copy(), weights, features))
    return tests


def _without(
    model: Model, node: int, edge: Edge, curvature: Curvature
) -> tuple[np.ndarray, np.ndarray]:
    """The odds without one hyperedge, and the direction in which the others make up for it."""
    fit = model.nodes[node]
    index = list(fit.theta).index(edge)
    odds = model.nudged(node, fit.odds, -fit.theta[edge] * curvature.features[index])
    slopes = curvature.covariance[index] / curvature.covariance[index, index]
    slopes[index] = 0
    return odds, slopes[None].astype(np.float32) @ curvature.features


def _test(
    model: Model, node: int, edge: Edge, odds: np.ndarray, weights: Weights, features: np.ndarray
) -> _NodeTest:
    rows = model.rows
    scores = np.zeros((2, rows.n_clusters))
    plain = rows.cluster_sums(model.residual(node, odds), features[-1])
    scores[1] = plain - plain.sum() * rows.cluster_shares
    if len(edge) > 2:  # a single node is centred in each stratum already
        rows.project_out_fields(features[-1:], weights)
    root, information, jump, row_squares = test_last_feature(
        rows.x[node],
        odds,
        weights.adjustment,
        weights.leverage,
        features,
        RIDGE,
        rows.clusters,
        scores[0],
    )
    squares = (scores**2).sum(axis=1, keepdims=True)
    inflation = rows.inflation(float(squares[0, 0]), row_squares)
    # Bartlett's correction: each fitted coefficient raises the ratio by one balanced row's share.
    n_fitted = len(features) + len(model.nodes[node].theta)
    inflation *= 1 + n_fitted / (1 + 4 * float(weights.variance.sum()))
    directions = (scores / np.sqrt(squares + 1e-100)).astype(np.float32)
    return _NodeTest(root / inflation**0.5, information / inflation, jump, directions)
