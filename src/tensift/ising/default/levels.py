"""How the error rate is shared among all candidates of all orders (8, in docs/ising-test.md)."""

from collections.abc import Collection
from functools import lru_cache
from math import comb

import numpy as np
from scipy.special import stdtr, stdtrit

from tensift.ising.default.model import Model
from tensift.ising.hypergraphs import Edge
from tensift.significance import SMALLEST_P

SHARE_GROWTH = 4  # an order gets this many times the share of the one below: it has more candidates
LEADS_PER_NODE = 5
MEMBERS_SHARE = 1 / 8  # of an order's level, for the tests that a rare group needs its members
# Of a rare group's level, for too few meetings: a weak shared drive passes for that too easily.
LACK_TAIL = 0.1
LEAST_ODDS = 100.0  # a weaker lead is common by chance, and would gain little


class Levels:
    """A weighted Bonferroni bound, or with `fdr` the Benjamini-Hochberg steps on its weights.

    `leads` are groups with the odds that their pairs give them. A group's test leaves its pairs
    free, so it is independent of those odds, and they may claim up to half of their order's share.

    At the `rare_orders`, a group must also need each member. That test errs only in the few sets
    that hold a true smaller group, so a part of the level is divided among so many.
    """

    def __init__(
        self,
        n_nodes: int,
        orders: range,
        level: float,
        fdr: bool,
        degrees_of_freedom: float,
        leads: dict[Edge, float] | None = None,
        rare_orders: Collection[int] = (),
    ) -> None:
        self.orders, self._fdr, self._degrees = orders, fdr, min(degrees_of_freedom, 1e12)
        self._common: dict[int, float] = {}
        self._of_members: dict[int, float] = {}
        self.favoured: dict[Edge, float] = {}
        for order in orders:
            share = level * SHARE_GROWTH**order / sum(SHARE_GROWTH**k for k in orders)
            if order in rare_orders:
                holders = n_nodes / 3 * comb(n_nodes - 3, order - 3)  # if each node is in a triple
                self._of_members[order] = share * MEMBERS_SHARE / holders
                share *= 1 - MEMBERS_SHARE
            own = {edge: odds for edge, odds in (leads or {}).items() if len(edge) == order}
            total, count = sum(own.values()), comb(n_nodes, order)
            claimed = min(total / (total + count), 0.5)
            self._common[order] = share * (1 - claimed) / count
            self.favoured |= {edge: share * claimed * odds / total for edge, odds in own.items()}

    def threshold(self, edge: Edge | int, n_found: int) -> float:
        """The largest p-value that passes, for a hyperedge or for most of an order."""
        return self._stepped(self._level(edge), n_found)

    def largest_threshold(self, order: int, n_found: int) -> float:
        own: list[Edge | int] = [order, *(edge for edge in self.favoured if len(edge) == order)]
        return self._stepped(self._for_members(order, max(map(self._level, own)), True), n_found)

    def _level(self, edge: Edge | int) -> float:
        if isinstance(edge, int):
            return self._common[edge]
        return self._common[len(edge)] + self.favoured.get(edge, 0)

    def _for_members(self, order: int, level: float, is_excess: bool) -> float:
        """What a group's level becomes in the tests that it needs each member, if it is rare."""
        if order not in self._of_members:
            return level
        if is_excess:
            return 2 * ((1 - LACK_TAIL) * level + self._of_members[order])
        return 2 * LACK_TAIL * level

    def _stepped(self, level: float, n_found: int) -> float:
        return min(level * (max(n_found, 1) if self._fdr else 1), 0.5)

    def bar(self, edge: Edge | int, n_found: int) -> float:
        """The threshold as a value of z."""
        return _quantile(self._degrees, self.threshold(edge, n_found))

    def relief(self, edge: Edge, is_excess: bool) -> float:
        """By how much the bar is lower for a rare group's members. For a lack, it is higher."""
        level = self._for_members(len(edge), self._level(edge), is_excess)
        return self.bar(edge, 1) - _quantile(self._degrees, self._stepped(level, 1))

    def passing(self, z: dict[Edge, float]) -> set[Edge]:
        """The most hyperedges that all pass the bars which their own number sets."""
        edges = set(z)
        while failing := {edge for edge in edges if z[edge] <= self.bar(edge, len(edges))}:
            edges -= failing
        return edges

    def p_value(self, z: float) -> float:
        return max(float(2 * stdtr(self._degrees, -abs(z))), SMALLEST_P)


@lru_cache(maxsize=4096)
def _quantile(degrees: float, p_value: float) -> float:
    return float(-stdtrit(degrees, p_value / 2))


def leads_of(model: Model, orders: range) -> dict[Edge, float]:
    """The groups in which every pair takes its rarer values together most clearly, with odds."""
    rows, scores = model.rows, model.pair_scores
    signs = rows.rarer_values
    z = (scores + scores.T) / 2 * np.outer(signs, signs) / np.sqrt(model.covariation + 1)
    np.fill_diagonal(z, -np.inf)
    most, leads = LEADS_PER_NODE * rows.n_nodes, {}
    sets = np.arange(rows.n_nodes)[:, None]
    for order in orders:
        # Each set grows by the nodes whose weakest pair with it is strongest.
        joining = np.argsort(-z[sets].min(axis=1), axis=1, kind="stable")[:, :LEADS_PER_NODE]
        grown = np.c_[sets.repeat(joining.shape[1], axis=0), joining.ravel()]
        sets = np.unique(np.sort(grown, axis=1), axis=0)
        first, second = np.triu_indices(order, 1)
        weaker_half = np.sort(z[sets[:, first], sets[:, second]])[:, : (len(first) + 1) // 2]
        log_odds = len(first) * weaker_half.mean(axis=1)
        best = np.argsort(-log_odds, kind="stable")[: min(most, np.isfinite(log_odds).sum())]
        sets, log_odds = sets[best], np.minimum(log_odds[best], np.log(comb(rows.n_nodes, order)))
        for edge, odds in zip(sets.tolist(), np.exp(log_odds).tolist(), strict=True):
            if order > 2 and odds > LEAST_ODDS:
                leads[tuple(edge)] = odds
    return leads
