"""Chooses the hypergraph: adds the candidates that pass their test, and drops those that fail it.

Every order is scanned in full, so a hyperedge is found even when no subset of it leaves a trace.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import count
from math import comb

import numpy as np

from tensift.ising.default.evidence import free_subsets, is_rare, weigh_evidence
from tensift.ising.default.levels import Levels
from tensift.ising.default.model import Model
from tensift.ising.default.scan import Moments, Scanner, scan
from tensift.ising.hypergraphs import Edge

SHORTLIST_FLOOR = 0.72  # of the bar: the scan's z is rough, and the model may yet change
LEAD_FLOOR = 1.5  # lower, since that z understates a group whose pairs it has raised
SHORTLIST_PER_NODE = 30
FEWEST_ADDED = 4  # to one node in one round; more as its degree grows
DROP_DEGREE = 10  # a node loses one hyperedge in a round, and another for each so many
FRUITFUL = 0.25  # after a round in which a smaller share passed, the rest are tested at once
CHEAP_SCAN = 10**9  # rows × candidates; a dearer scan is repeated only after a large change
LARGE_CHANGE = 0.05  # in the share of a node's variance that is unexplained
GAUGE_SAFETY = 2  # a z may move this many times as much as its gauge
MOST_CYCLES = 6
SETTLED = 0.01  # share of the hyperedges that the last cycle may change


class Search:
    """With `groups`, only those and the favoured ones are candidates above order 2."""

    def __init__(self, model: Model, levels: Levels, groups: list[Edge] | None = None) -> None:
        self.model, self.levels, self._groups = model, levels, groups
        # Of the latest test of everything that was tested: for its bar, and for its p-value.
        self.z: dict[Edge, float] = {}
        self.least_z: dict[Edge, float] = {}
        self._moments = Moments(model)
        self._shortlists: dict[int, list[Edge]] = {}
        self._scanned: dict[int, tuple[frozenset[Edge], np.ndarray, float]] = {}
        # A test is repeated only when cheap statistics suggest that its verdict could change.
        self._gauges: dict[Edge, float] = {}
        self._tested_on: dict[Edge, list[int]] = {}
        self._hopeless: set[Edge] = set()
        self._refits = [0] * model.rows.n_nodes

    def run(self) -> bool:
        """Returns whether the hypergraph settled. Its every z is then that of the final model."""
        lowest, *higher = self.levels.orders
        for _ in range(MOST_CYCLES):
            before = self.model.edges
            # Larger groups come before smaller ones, which would else share out their evidence.
            for order in (lowest, *higher[::-1]):
                self._grow(order)
            self._prune()
            if settled := len(self.model.edges ^ before) <= SETTLED * len(before):
                break
        self._prune(exact=True)
        return settled

    def _grow(self, order: int) -> None:
        """Add hyperedges in rounds, the best few of each node first: those explain weaker ones."""
        seen = set(self.model.edges)
        favoured = self._hopeful([edge for edge in self.levels.favoured if len(edge) == order])
        fruitful = True
        for turn in count():
            n_found = len(self.model.edges) + 1
            if order == 2 or not turn:
                self._update_shortlist(order, SHORTLIST_FLOOR * self.levels.bar(order, n_found))
            listed = dict.fromkeys(self._shortlists[order] + favoured)
            chosen = [edge for edge in listed if edge not in seen]
            if fruitful:
                chosen = _spread_out(chosen, lambda node: max(FEWEST_ADDED, self._degree(node)))
            if not chosen:
                return
            seen.update(chosen)
            self._test(chosen, n_found)
            passing = [edge for edge in chosen if self.z[edge] > self.levels.bar(edge, n_found)]
            self._toggle(passing)
            fruitful = len(passing) > FRUITFUL * len(chosen)

    def _hopeful(self, leads: list[Edge]) -> list[Edge]:
        """Most leads have no score to speak of, and a test costs many times as much."""
        new = [
            edge for edge in leads if edge not in self.model.edges and edge not in self._hopeless
        ]
        if new:
            scanner = Scanner(self.model, self._moments, len(new[0]))
            sets = np.array(new, np.int32)
            rough = scanner.rough_z(sets, scanner.sparse_scores(sets))
            self._hopeless.update(
                edge for edge, z in zip(new, rough, strict=True) if z < LEAD_FLOOR
            )
        return [edge for edge in leads if edge not in self._hopeless]

    def _prune(self, exact: bool = False) -> None:
        """Drop hyperedges a few at a time: of two that stand in for each other, both fail.

        One that a larger one's test leaves free stays, unreported.
        """
        while True:
            edges = self.model.edges
            self._test(sorted(edges), len(edges), exact)
            passing = self.levels.passing({edge: self.z[edge] for edge in edges})
            failing = edges - passing - free_subsets(self.model.rows, edges)
            if not failing:
                return
            worst = sorted(failing, key=lambda e: (self.z[e] - self.levels.bar(e, len(edges)), e))
            self._toggle(_spread_out(worst, lambda node: 1 + self._degree(node) // DROP_DEGREE))

    def _update_shortlist(self, order: int, floor: float) -> None:
        if order > 2 and self._groups is not None:
            self._shortlists[order] = [edge for edge in self._groups if len(edge) == order]
        elif not (order in self._scanned and self._scan_holds(order, floor)):
            self._scanned[order] = (self.model.edges, self.model.unexplained, floor)
            most = SHORTLIST_PER_NODE * self.model.rows.n_nodes
            self._shortlists[order] = scan(self.model, self._moments, order, floor, most)

    def _scan_holds(self, order: int, floor: float) -> bool:
        edges, unexplained, old_floor = self._scanned[order]
        if edges == self.model.edges:
            return True
        rows = self.model.rows
        if order == 2 or rows.n_rows * comb(rows.n_nodes, order) < CHEAP_SCAN:
            return False
        change = np.abs(self.model.unexplained / unexplained - 1).max()
        return change < LARGE_CHANGE and floor > 0.9 * old_floor

    def _test(self, edges: list[Edge], n_found: int, exact: bool = False) -> None:
        fits = {edge: [self._refits[node] for node in edge] for edge in edges}
        gauges = self._gauges_of([e for e in edges if fits[e] != self._tested_on.get(e)])
        bars = {edge: self.levels.bar(edge, n_found) for edge in gauges}
        due = [edge for edge in gauges if exact or self._in_doubt(edge, gauges[edge], bars[edge])]
        for edge, evidence in weigh_evidence(self.model, due, bars).items():
            relief = self._relief(edge, evidence.sign)
            self.z[edge] = min(evidence.z + min(relief, 0), evidence.least_need + relief)
            self.least_z[edge] = min(evidence.z, evidence.least_need)
            self._gauges[edge], self._tested_on[edge] = gauges[edge], fits[edge]

    def _relief(self, edge: Edge, sign: float) -> float:
        if not is_rare(rows := self.model.rows, edge):
            return 0.0
        return self.levels.relief(edge, bool(sign == rows.rarer_values[list(edge)].prod()))

    def _gauges_of(self, edges: list[Edge]) -> dict[Edge, float]:
        """Numbers that move with the z: Wald's for a hyperedge of the model, else the score."""
        model, gauges = self.model, dict.fromkeys(edges, 0.0)
        for edge in model.edges.intersection(edges):
            gauges[edge] = sum(model.nodes[node].wald[edge] for node in edge)
        new = [edge for edge in edges if edge not in model.edges]
        for order in set(map(len, new)):
            sets = np.array(own := [edge for edge in new if len(edge) == order], np.int32)
            if order == 2:
                scores = (model.pair_scores + model.pair_scores.T)[*sets.T]
            else:
                scores = Scanner(model, self._moments, order).sparse_scores(sets)
            gauges.update(zip(own, scores.tolist(), strict=True))
        return gauges

    def _in_doubt(self, edge: Edge, gauge: float, bar: float) -> bool:
        if not self._gauges.get(edge):
            return True
        z = self.z[edge]
        return GAUGE_SAFETY * abs(gauge / self._gauges[edge] - 1) * max(z, 1) > abs(z - bar)

    def _toggle(self, edges: list[Edge]) -> None:
        if edges:
            self.model = self.model.with_edges(self.model.edges.symmetric_difference(edges))
        for edge in edges:
            self._gauges.pop(edge, None)
            for node in edge:
                self._refits[node] += 1

    def _degree(self, node: int) -> int:
        return len(self.model.nodes[node].theta)


def _spread_out(edges: Iterable[Edge], allowance: Callable[[int], int]) -> list[Edge]:
    """The first of `edges`, as long as none of their nodes exceeds its allowance."""
    used: Counter[int] = Counter()
    chosen = []
    for edge in edges:
        if all(used[node] < allowance(node) for node in edge):
            used.update(edge)
            chosen.append(edge)
    return chosen
