"""One weight for each chosen hyperedge: its nodes' estimates, averaged by their precision."""

import numpy as np

from tensift.ising.default.evidence import free_subsets, is_rare
from tensift.ising.default.model import Model, by_node, proper_subsets
from tensift.ising.hypergraphs import Edge


def estimate_weights(model: Model) -> dict[Edge, tuple[float, float]]:
    """Each hyperedge's weight, and about its standard error were the rows independent.

    Its free subsets are fitted too, so that a weight does not depend on how nodes were centred.
    """
    holding = by_node(sorted(model.edges))
    closed = model.with_edges(model.edges | free_subsets(model.rows, model.edges))

    def of_node(node: int) -> np.ndarray:
        theta = closed.nodes[node].theta
        to_weights = _uncentring(model, holding[node], list(theta))
        covariance = closed.curvature(node).covariance[: len(theta), : len(theta)]
        precision = 1 / np.einsum("ij,jk,ik->i", to_weights, covariance, to_weights, optimize=True)
        return np.c_[precision, precision * (to_weights @ np.array([*theta.values()]))]

    nodes = sorted(holding)
    totals: dict[Edge, np.ndarray] = {}
    for node, sums in zip(nodes, closed.map(of_node, nodes, "Weighing"), strict=True):
        for edge, row in zip(holding[node], sums, strict=True):
            totals[edge] = totals.get(edge, 0) + row
    return {
        edge: (float(weighted / precision), float(np.sqrt(len(edge) / precision)))
        for edge, (precision, weighted) in totals.items()
    }


def implied_subsets(model: Model, weights: dict[Edge, float]) -> tuple[tuple[Edge, float], ...]:
    """What centred groups of mostly silent nodes add to their subsets, where that is left out."""
    return tuple(
        (subset, float(weight * np.prod(-means)))
        for edge, weight in weights.items()
        for subset in sorted(proper_subsets([edge]))
        for means in [model.rows.means[[node for node in edge if node not in subset]]]
        if is_rare(model.rows, edge) or (subset not in model.edges and min(abs(means)) > 0.5)
    )


def _uncentring(model: Model, edges: list[Edge], terms: list[Edge]) -> np.ndarray:
    """The matrix that takes θ of centred products to w of plain ones. Rare groups stay centred."""
    place = {edge: index for index, edge in enumerate(edges)}
    matrix = np.zeros((len(edges), len(terms)))
    for column, term in enumerate(terms):
        reached = set() if is_rare(model.rows, term) else proper_subsets([term])
        for edge in (reached | {term}) & place.keys():
            rest = [node for node in term if node not in edge]
            matrix[place[edge], column] = np.prod(-model.rows.means[rest]) / 2
    return matrix
