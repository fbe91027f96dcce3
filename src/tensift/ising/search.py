"""Chooses the hypergraph: adds the candidates that pass their test, and drops those that fail it.

Every order is scanned in full, so a hyperedge is found even when no subset of it leaves a trace.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import count
from math import comb

import numpy as np

from tensift.ising.evidence import weigh_evidence
from tensift.ising.hypergraphs import Edge
from tensift.ising.levels import Levels
from tensift.ising.model import Model
from tensift.ising.scan import Moments, mean_squares, scan

SHORTLIST_FLOOR = 0.72  # of the bar: the scan's z is rough, and the model may yet change
SHORTLIST_PER_NODE = 30
FEWEST_ADDED = 4  # to one node in one round; more as its degree grows
CHEAP_SCAN = 10**9  # rows × candidates; a dearer scan is repeated only after a large change
LARGE_CHANGE = 0.05  # in the share of a node's variance that is unexplained
MOST_CYCLES = 6
SETTLED = 0.01  # share of the hyperedges that the last cycle may change


class Search:
    def __init__(self, model: Model, levels: Levels) -> None:
        self.model = model
        self.levels = levels
        self.z: dict[Edge, float] = {}  # of the latest test of everything that was tested
        self._moments = Moments(model)
        self._shortlists: dict[int, list[Edge]] = {}
        self._scanned: dict[int, tuple[frozenset[Edge], np.ndarray, float]] = {}
        # Adding or dropping a hyperedge moves the z of one that shares a node by less than its own.
        # Each node adds those up, so that a test is repeated only when its verdict could change.
        self._upheaval = np.zeros(model.rows.n_nodes)
        self._upheaval_at_test: dict[Edge, np.ndarray] = {}

    def run(self) -> None:
        for _ in range(MOST_CYCLES):
            before = self.model.edges
            for order in self.levels.orders:
                self._grow(order)
            self._prune()
            if len(self.model.edges ^ before) <= SETTLED * len(before):
                return

    def _grow(self, order: int) -> None:
        """Add hyperedges in rounds, the best few of each node first: those explain weaker ones."""
        seen: set[Edge] = set()
        while True:
            bars = self.levels.bars(len(self.model.edges) + 1)
            if order == 2 or not seen:
                self._update_shortlist(order, SHORTLIST_FLOOR * bars[order])
            fresh = [
                e for e in self._shortlists[order] if e not in seen and e not in self.model.edges
            ]
            chosen = _spread_out(fresh, lambda node: max(FEWEST_ADDED, 2 * self._degree(node)))
            if not chosen:
                return
            seen.update(chosen)
            self._test(chosen, bars)
            self._toggle([edge for edge in chosen if self.z[edge] > bars[order]])

    def _prune(self) -> None:
        """Drop hyperedges a few at a time: of two that stand in for each other, both fail."""
        for allowance in count(1):
            bars = self.levels.bars(len(self.model.edges))
            self._test(sorted(self.model.edges), bars)
            failing = [edge for edge in self.model.edges if self.z[edge] <= bars[len(edge)]]
            if not failing:
                return
            failing.sort(key=lambda edge: (self.z[edge], edge))
            self._toggle(_spread_out(failing, lambda _, most=allowance: most))  # type: ignore[misc]

    def _update_shortlist(self, order: int, floor: float) -> None:
        rows = self.model.rows
        if order in self._scanned and self._scan_holds(order, floor):
            return
        self._scanned[order] = (self.model.edges, mean_squares(self.model.residuals), floor)
        most = SHORTLIST_PER_NODE * rows.n_nodes
        self._shortlists[order] = scan(self.model, self._moments, order, floor, most)

    def _scan_holds(self, order: int, floor: float) -> bool:
        edges, unexplained, old_floor = self._scanned[order]
        if edges == self.model.edges:
            return True
        rows = self.model.rows
        if order == 2 or rows.n_rows * comb(rows.n_nodes, order) < CHEAP_SCAN:
            return False
        change = np.abs(mean_squares(self.model.residuals) / unexplained - 1).max()
        return change < LARGE_CHANGE and floor > 0.9 * old_floor

    def _test(self, edges: list[Edge], bars: dict[int, float]) -> None:
        due = [edge for edge in edges if self._in_doubt(edge, bars[len(edge)])]
        for edge, evidence in weigh_evidence(self.model, due).items():
            self.z[edge] = evidence.z
            self._upheaval_at_test[edge] = self._upheaval[list(edge)]

    def _in_doubt(self, edge: Edge, bar: float) -> bool:
        if edge not in self.z:
            return True
        since = self._upheaval[list(edge)] - self._upheaval_at_test[edge]
        return since.max() > abs(self.z[edge] - bar)

    def _toggle(self, edges: list[Edge]) -> None:
        if not edges:
            return
        largest = np.zeros_like(self._upheaval)
        for edge in edges:
            np.maximum.at(largest, list(edge), self.z[edge])
        self._upheaval += largest
        self.model = self.model.with_edges(self.model.edges.symmetric_difference(edges))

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
