"""Sets of nodes, and hypergraphs to simulate from."""

from collections import Counter
from collections.abc import Iterable
from itertools import chain, combinations
from math import comb

import numpy as np

from tensift.errors import InputError

Edge = tuple[int, ...]
Couplings = dict[Edge, float]
Seed = int | np.random.Generator | None

MOST_SWAPS = 100_000


def random_regular(n_nodes: int, order: int, degree: int, random_state: Seed = None) -> list[Edge]:
    """Distinct hyperedges of `order` nodes, with every node in `degree` of them.

    When `order` does not divide `n_nodes * degree`, up to `order - 1` places are left unfilled.
    """
    rng = np.random.default_rng(random_state)
    places = rng.permutation(np.repeat(np.arange(n_nodes), degree))
    places = places[: len(places) // order * order].reshape(-1, order)
    for _ in range(MOST_SWAPS):
        edges = [tuple(sorted(row)) for row in places.tolist()]
        copies = Counter(edges)
        faulty = [i for i, edge in enumerate(edges) if len(set(edge)) < order or copies[edge] > 1]
        if not faulty:
            return sorted(edges)
        here = faulty[0] * order + rng.integers(order)
        there = rng.integers(places.size)
        places.flat[[here, there]] = places.flat[[there, here]]
    raise InputError(
        f"Found no hypergraph of order {order} and degree {degree} on {n_nodes} nodes. "
        "Lower the degree or add nodes."
    )


def signed_couplings(edges: Iterable[Edge], weight: float, random_state: Seed = None) -> Couplings:
    """Give each hyperedge the coupling +weight or -weight, with equal chance."""
    rng = np.random.default_rng(random_state)
    return {edge: weight if rng.random() < 0.5 else -weight for edge in edges}


def node_sets(n_nodes: int, size: int) -> np.ndarray:
    """Every sorted set of `size` nodes, as rows."""
    members = chain.from_iterable(combinations(range(n_nodes), size))
    return np.fromiter(members, np.int32).reshape(comb(n_nodes, size), size)


def node_degrees(edges: Iterable[Edge], n_nodes: int) -> np.ndarray:
    """The number of hyperedges that hold each node."""
    members = np.array([node for edge in edges for node in edge], dtype=np.int64)
    return np.bincount(members, minlength=n_nodes)


def check_couplings(couplings: Couplings, n_nodes: int) -> None:
    """Refuse a model that names a node twice or outside the range, or has no finite weight."""
    for edge, weight in couplings.items():
        if not edge or len(set(edge)) < len(edge) or not all(0 <= i < n_nodes for i in edge):
            raise InputError(f"Hyperedge {edge} must hold distinct nodes from 0 to {n_nodes - 1}.")
        if not np.isfinite(weight):
            raise InputError(f"Hyperedge {edge} has the weight {weight}; give a finite number.")
