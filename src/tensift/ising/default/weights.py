"""One weight for each chosen hyperedge, on the scale of Π x_i, with a robust standard error."""

import numpy as np

from tensift.ising.default.model import RIDGE, Model, by_node, proper_subsets
from tensift.ising.default.rows import Rows
from tensift.ising.hypergraphs import Edge


def estimate_weights(model: Model) -> dict[Edge, tuple[float, float]]:
    """Each hyperedge's weight and standard error: its nodes' estimates, averaged by precision.

    Every subset of a hyperedge is left free, so a weight does not depend on how nodes were centred.
    """
    holding = by_node(sorted(model.edges))
    closed = model.with_edges(model.edges | proper_subsets(model.edges))
    nodes = sorted(holding)
    totals: dict[Edge, np.ndarray] = {}
    estimates = closed.map(lambda node: _node_sums(closed, node, holding[node]), nodes, "Weighing")
    for node, sums in zip(nodes, estimates, strict=True):
        for edge, row in zip(holding[node], sums, strict=True):
            totals[edge] = totals.get(edge, 0) + row
    n_clusters = model.rows.n_clusters
    weights = {}
    for edge, total in totals.items():
        weight, prior_sd, *_ = means = total[1:] / total[0]
        variance = means[2:] @ means[2:] * n_clusters / (n_clusters - 1) + prior_sd**2
        weights[edge] = float(weight), float(np.sqrt(variance))
    return weights


def _node_sums(model: Model, node: int, edges: list[Edge]) -> np.ndarray:
    """For each hyperedge: its precision at this node, and that times its weight, the spread that
    only the prior bounds, and each cluster's influence on the weight.
    """
    fit, curvature = model.nodes[node], model.curvature(node)
    to_weights = _uncentring(model, edges, list(fit.theta))
    slopes = to_weights @ curvature.covariance
    precision = 1 / np.einsum("ij,ij->i", slopes, to_weights)
    residual = model.residual(node, fit.odds) / np.sqrt(1 - curvature.weights.leverage)
    influence = np.empty((len(edges), model.rows.n_clusters))
    for index, slope in enumerate(slopes.astype(np.float32) @ curvature.features):
        influence[index] = _cluster_influence(model.rows, slope, residual)
    weights = to_weights @ np.array(list(fit.theta.values()))
    prior_sd = np.sqrt(RIDGE * (slopes**2).sum(axis=1))
    return precision[:, None] * np.column_stack([np.ones(len(edges)), weights, prior_sd, influence])


def _cluster_influence(rows: Rows, slope: np.ndarray, residual: np.ndarray) -> np.ndarray:
    of_rows, of_clusters = slope * residual, rows.cluster_sums(slope, residual)
    squares, row_squares = float(of_clusters @ of_clusters), float(of_rows @ of_rows)
    if not (rows.dependent and squares):
        return of_clusters
    return of_clusters * np.sqrt(rows.inflation(squares, row_squares) * row_squares / squares)


def _uncentring(model: Model, edges: list[Edge], terms: list[Edge]) -> np.ndarray:
    """The matrix that takes θ of centred products to w of plain ones."""
    place = {edge: index for index, edge in enumerate(edges)}
    matrix = np.zeros((len(edges), len(terms)))
    for column, term in enumerate(terms):
        for edge in (proper_subsets([term]) | {term}) & place.keys():
            rest = [node for node in term if node not in edge]
            matrix[place[edge], column] = np.prod(-model.rows.means[rest]) / 2
    return matrix
