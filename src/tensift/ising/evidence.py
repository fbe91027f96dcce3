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


@dataclass(frozen=True)
class _NodeTest:
    root: float  # signed, and deflated by the dependence within trials
    information: float
    jump: float
    direction: np.ndarray  # the clusters' scores, scaled to length 1
    unexplained: float  # the share of the node's variance that its other hyperedges leave


def weigh_evidence(model: Model, edges: Iterable[Edge]) -> dict[Edge, Evidence]:
    holding = by_node(edges)
    nodes = sorted(holding)
    tests = model.map(lambda node: _node_tests(model, node, holding[node]), nodes, "Testing")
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
    # Nodes see the same rows, so their roots differ only through their other hyperedges. The
    # clusters' scores can be less alike than that: small strata spread a score over several trials.
    directions = np.array([test.direction for test in tests])
    alike = np.sqrt([test.unexplained for test in tests])
    correlation = np.maximum(directions @ directions.T, np.outer(alike, alike))
    np.fill_diagonal(correlation, 1)
    variance = weights @ correlation @ weights
    z = abs(weights @ [test.root for test in tests]) / np.sqrt(variance)
    jump = abs(weights**2 @ [test.jump for test in tests]) / total
    return Evidence(float(z), float(total**2 / variance), float(jump))


def _node_tests(model: Model, node: int, edges: list[Edge]) -> list[_NodeTest]:
    fit = model.nodes[node]
    weights = model.rows.weigh(node, fit.odds)
    curvature = model.curvature(node) if any(edge in fit.theta for edge in edges) else None
    tests = []
    for edge in edges:
        features = _test_features(model, node, edge)
        if curvature is not None and edge in fit.theta:
            odds, makeup = _without(model, node, edge, curvature)
            features = np.concatenate([makeup, features])
            tests.append(_test(model, node, edge, odds, model.rows.weigh(node, odds), features))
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
        odds = model.nudged(partner, odds, -pull)
    return 2 * model.residual(partner, odds)


def _test(
    model: Model, node: int, edge: Edge, odds: np.ndarray, weights: Weights, features: np.ndarray
) -> _NodeTest:
    rows = model.rows
    if len(edge) > 2:  # a single node is centred in each stratum already
        rows.project_out_fields(features[-1:], weights)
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
    direction = (scores / (squares**0.5 or 1)).astype(np.float32)
    unexplained = min(4 * float(weights.variance.mean()) / model.variances[node], 1.0)
    return _NodeTest(root / inflation**0.5, information / inflation, jump, direction, unexplained)
