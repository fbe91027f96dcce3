"""How the error rate is shared among all candidates of all orders."""

from math import comb

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from tensift.ising.hypergraphs import Edge

SHARE_GROWTH = 4  # an order gets this many times the share of the one below: it has more candidates
SMALLEST_P = 1e-300


class Levels:
    """A weighted Bonferroni bound, or with `fdr` the Benjamini-Hochberg steps on its weights."""

    def __init__(
        self, n_nodes: int, orders: range, level: float, fdr: bool, degrees_of_freedom: float
    ) -> None:
        total = sum(SHARE_GROWTH**order for order in orders)
        self.orders = orders
        self._levels = {k: level * SHARE_GROWTH**k / total / comb(n_nodes, k) for k in orders}
        self._fdr = fdr
        self._degrees = degrees_of_freedom

    def thresholds(self, n_found: int) -> dict[int, float]:
        """The largest p-value that passes in each order, when so many hyperedges pass in all."""
        steps = max(n_found, 1) if self._fdr else 1
        return {order: min(steps * level, 0.5) for order, level in self._levels.items()}

    def bars(self, n_found: int) -> dict[int, float]:
        """The thresholds as values of z."""
        return {order: self.quantile(p) for order, p in self.thresholds(n_found).items()}

    def passing(self, z: dict[Edge, float]) -> set[Edge]:
        """The most hyperedges that all pass the bars which their own number sets."""
        edges = set(z)
        while True:
            bars = self.bars(len(edges))
            if not (failing := {edge for edge in edges if z[edge] <= bars[len(edge)]}):
                return edges
            edges -= failing

    def quantile(self, p_value: float) -> float:
        if np.isinf(self._degrees):
            return float(-ndtri(p_value / 2))
        return float(-stdtrit(self._degrees, p_value / 2))

    def p_value(self, z: float) -> float:
        return max(float(2 * stdtr(min(self._degrees, 1e12), -abs(z))), SMALLEST_P)
