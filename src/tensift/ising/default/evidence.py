"""The test of a hyperedge, given the rest of a model, whether or not the model holds it.

The numbers in comments are those of the equations in docs/ising-test.md.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from tensift.ising.default.kernels import test_last_feature
from tensift.ising.default.model import RIDGE, STALE_STEP, Curvature, Model, by_node
from tensift.ising.default.rows import Rows, Weights, variances_of
from tensift.ising.hypergraphs import Edge

FEW_COINCIDENCES = 20

# A hyperedge, and a member that joins the others by pairs alone under the null, which leaves the
# others free to interact. With EVERYONE, all join by pairs; with NOBODY, every subset is free.
Question = tuple[Edge, int]
EVERYONE, NOBODY = -1, -2


@dataclass(frozen=True)
class Evidence:
    z: float  # under the null, the size of a t variable with `degrees_of_freedom`
    information: float  # 1 / the variance of θ, were the hyperedge absent
    jump: float  # the score's third cumulant over its second: 0 unless nodes are mostly off or on
    inflation: float = 1.0  # of the variance, by dependent rows and by weak shared state
    sign: float = 0.0
    least_need: float = np.inf  # the least z, of that sign, with which a rare group needs a member


@dataclass(frozen=True)
class _NodeTest:
    root: float  # signed, and deflated by the dependence within trials
    information: float
    jump: float
    directions: np.ndarray  # the clusters' scores, in two forms, each scaled to length 1
    inflation: float


def is_rare(rows: Rows, edge: Edge) -> bool:
    """Whether a group's rarest state would hardly occur by chance. Free subsets would hide it."""
    return len(edge) > 2 and rows.n_rows * rows.rarer_shares[list(edge)].prod() < FEW_COINCIDENCES


def free_subsets(rows: Rows, edges: Iterable[Edge]) -> set[Edge]:
    """The subsets whose couplings are free in every test of these hyperedges."""
    return {
        subset
        for edge in edges
        for size in range(2, 3 if is_rare(rows, edge) else len(edge))
        for subset in combinations(edge, size)
    }


def degrees_of_freedom(rows: Rows) -> float:
    """Of a variance that is estimated from the trials, less those that the fields use up (7)."""
    if not rows.dependent:
        return np.inf
    shares = np.bincount(rows.clusters) / rows.n_rows
    return max((1 - rows.leverages[0]) / float(shares @ shares) - 1, 0.5)


def weigh_evidence(
    model: Model, edges: Iterable[Edge], bars: dict[Edge, float] | None = None
) -> dict[Edge, Evidence]:
    """A hyperedge that fails its bar is not asked for its `least_need`."""
    first = [(edge, EVERYONE if is_rare(model.rows, edge) else NOBODY) for edge in edges]
    evidence = {edge: answer for (edge, _), answer in _answers(model, first).items()}
    # A rare group must need each of its members, or a smaller one could pass for it (6).
    second = [
        (edge, member)
        for edge, joining in first
        if joining == EVERYONE and len(edge) > 3 and evidence[edge].z > (bars or {}).get(edge, 0)
        for member in edge
    ]
    for (edge, _), answer in _answers(model, second).items():
        least = min(evidence[edge].least_need, answer.z * (answer.sign == evidence[edge].sign))
        evidence[edge] = replace(evidence[edge], least_need=least)
    return evidence


def _answers(model: Model, questions: list[Question]) -> dict[Question, Evidence]:
    asked: dict[Edge, list[int]] = {}
    for edge, joining in questions:
        asked.setdefault(edge, []).append(joining)
    holding = by_node(asked)
    nodes = sorted(holding)

    def of_node(node: int) -> dict[Question, _NodeTest]:
        regression = _Regression(model, node)
        return {
            (edge, joining): test
            for edge in holding[node]
            for joining, test in zip(asked[edge], regression.tests(edge, asked[edge]), strict=True)
        }

    waiting: dict[Question, list[_NodeTest]] = {}
    answers = {}
    for node, tests in zip(nodes, model.map(of_node, nodes, "Testing"), strict=True):
        for question, test in tests.items():
            waiting.setdefault(question, []).append(test)
            if node == question[0][-1]:
                background = model.shared.background if len(question[0]) == 2 else 1.0
                answers[question] = _combined(waiting.pop(question), background)
    return answers


def _combined(tests: list[_NodeTest], background: float) -> Evidence:
    """The nodes' roots, each weighted by the root of its information (5)."""
    weights = np.sqrt([test.information for test in tests])
    if not (total := weights @ weights):
        return Evidence(0.0, 0.0, 0.0)
    # Each form of the scores can understate how alike the roots are: the plain one when subsets
    # are coupled, and the projected one when small strata spread a score over several trials.
    directions = np.stack([test.directions for test in tests], axis=1)
    correlation = (directions @ directions.transpose(0, 2, 1)).max(axis=0).clip(min=0)
    np.fill_diagonal(correlation, 1)
    variance = background**2 * weights @ correlation @ weights
    z = weights @ [test.root for test in tests] / np.sqrt(variance)
    jump = abs(weights**2 @ [test.jump for test in tests]) / total
    inflation = background**2 * weights**2 @ [test.inflation for test in tests] / total
    return Evidence(*map(float, (abs(z), total**2 / variance, jump, inflation, np.sign(z))))


class _Regression:
    """One node's regression, as it is probed for hyperedges."""

    def __init__(self, model: Model, node: int) -> None:
        self.model, self.node, self.rows = model, node, model.nodes[node].rows
        self.fit, self.curvature = model.nodes[node], model.curvature(node)
        self._partners: dict[int, np.ndarray] = {}

    def tests(self, edge: Edge, joinings: list[int]) -> list[_NodeTest]:
        others = [other for other in edge if other != self.node]
        share = -1 if len(edge) == 2 else 1 / len(others)
        if is_rare(self.model.rows, edge):  # centring in strata would cost much of its few rows
            probe = self.model.features(self.node, [edge], self.rows)
        else:
            probe = np.prod([self._instrument(other, share) for other in others], axis=0)[None]
        odds, weights, makeup = self._null(edge, probe)
        tests = []
        for joining in joinings:
            alone = others if joining in (EVERYONE, self.node) else {joining} & set(others)
            sets: list[Edge] = [(other,) for other in alone]
            rest = [other for other in others if other not in alone]
            sets += [s for n in range(1, len(others)) for s in combinations(rest, n)]
            subsets = [np.prod(list(map(self._centred, own)), axis=0) for own in sets]
            tests.append(self._test(odds.copy(), weights, np.vstack([makeup, *subsets, probe])))
        return tests

    def _centred(self, partner: int) -> np.ndarray:
        if partner not in self._partners:
            self._partners[partner] = self.rows.of(self.model.centred[partner])
        return self._partners[partner]

    def _instrument(self, partner: int, share: float) -> np.ndarray:
        """The partner, plus a share of what its hyperedges without this node predict (2).

        A pair takes all of that away, so that a weak coupling is not credited to a neighbour of its
        owner. A group adds 1/(k-1) of what groups predict, so that its k nodes' scores add up to
        that of the full likelihood.
        """
        centred, theta = self._centred(partner), self.model.nodes[partner].theta
        edges = [e for e in theta if self.node not in e and (share < 0 or len(e) > 2)]
        if not edges:
            return centred
        pull = np.zeros_like(centred)
        for edge in edges:
            members = [self._centred(other) for other in edge if other != partner]
            pull += theta[edge] * (members[0] if len(members) == 1 else np.prod(members, axis=0))
        variance = variances_of(self.rows.of(self.model.rows.x[partner]), centred)
        return centred + share * variance * np.tanh(pull / 2)

    def _null(self, edge: Edge, probe: np.ndarray) -> tuple[np.ndarray, Weights, np.ndarray]:
        """The fit without the hyperedge, and the direction in which its terms make up for it."""
        fit, curvature = self.fit, self.curvature
        if edge in fit.theta and is_rare(self.model.rows, edge):
            # Without its few rows the other terms would move far, so they are fitted again.
            fit = self.model.refit(
                self.node, [other for other in fit.theta if other != edge], self.rows
            )
            curvature = self.model.curvature(self.node, fit)
        if edge not in fit.theta:
            overlap = curvature.features @ (curvature.weights.variance * probe[0])
            return fit.odds, curvature.weights, _along(curvature, curvature.covariance @ overlap)
        index = list(fit.theta).index(edge)
        lost = -fit.theta[edge] * curvature.features[index]
        if np.abs(lost).max() > STALE_STEP:
            odds = self.rows.shifted(fit.odds, lost)
        else:  # it is centred in each stratum, so the fields stay put
            odds = fit.odds * np.exp(-self.rows.x * lost)
        slopes = curvature.covariance[index] * (np.arange(len(curvature.features)) != index)
        return odds, self.rows.weigh(odds), _along(curvature, slopes)

    def _test(self, odds: np.ndarray, weights: Weights, features: np.ndarray) -> _NodeTest:
        rows = self.rows
        scores = np.zeros((2, rows.n_clusters))
        plain = rows.cluster_sums(weights.residual, features[-1])
        scores[1] = plain - plain.sum() * rows.cluster_shares
        rows.project_out_fields(features[-1:], weights)
        root, information, jump, row_squares = test_last_feature(  # (3)
            *(rows.x, odds, rows.windows, weights.adjustment, weights.leverage, features),
            *(RIDGE, rows.clusters, scores[0]),
        )
        squares = (scores**2).sum(axis=1, keepdims=True)
        inflation = _inflation(self.model.rows, float(squares[0, 0]), row_squares)
        # Bartlett's correction: each coefficient raises the ratio by one balanced row's share.
        n_fitted = len(features) + len(self.fit.theta)
        inflation *= 1 + n_fitted / (1 + 4 * float(weights.variance.sum()))
        directions = (scores / np.sqrt(squares + 1e-100)).astype(np.float32)
        return _NodeTest(
            root / inflation**0.5, information / inflation, jump, directions, inflation
        )


def _along(curvature: Curvature, slopes: np.ndarray) -> np.ndarray:
    """The terms' features with these slopes, as one feature of the size of a term; or as none."""
    if not slopes.any():
        return curvature.features[:0]
    return (slopes / np.abs(slopes).max())[None].astype(np.float32) @ curvature.features


def _inflation(rows: Rows, cluster_squares: float, row_squares: float) -> float:
    """How much dependence within trials raises the variance of a sum; never less than 1 (4)."""
    if not (rows.dependent and cluster_squares > row_squares > 0):
        return 1.0
    # Fields of few trials absorb part of what a trial's rows share, so that part is scaled up.
    of_trials, of_rows = rows.leverages
    restored = (1 - min(of_rows, of_trials)) / (1 - of_trials)
    return 1 + (cluster_squares / row_squares - 1) * restored
