"""The fields that go with given couplings, and the pseudolikelihood of rows under both.

A missing value is 0: it is not predicted, and its hyperedges pull on no other node.
"""

from collections.abc import Mapping

import numpy as np
from scipy.optimize import brentq

from tensift.ising.hypergraphs import Edge


def fitted_fields(x: np.ndarray, couplings: Mapping[Edge, float]) -> np.ndarray:
    """Each node's h of highest pseudolikelihood. Half a row of each sign keeps it finite."""

    def field_of(values: np.ndarray, pull: np.ndarray) -> float:
        pull, reach = pull[values != 0], np.abs(pull).max() + 20
        total = values.sum(dtype=int) * len(pull) / (len(pull) + 1)
        return (
            brentq(lambda h: np.tanh(h + pull).sum() - total, -reach, reach) if len(pull) else 0.0
        )

    return np.array(list(map(field_of, x.T, _pulls(x, couplings), strict=True)))


def log_pseudolikelihood(
    x: np.ndarray, couplings: Mapping[Edge, float], fields: np.ndarray
) -> float:
    """The mean over rows of Σ_i log P(x_i | the other nodes)."""
    margins = 2 * x.T * (_pulls(x, couplings) + fields[:, None])
    return float(-np.logaddexp(0, -margins).sum(where=x.T != 0) / len(x))


def _pulls(x: np.ndarray, couplings: Mapping[Edge, float]) -> np.ndarray:
    """(nodes, rows): half the log odds of +1 that the other nodes give."""
    by_node, pulls = np.ascontiguousarray(x.T), np.zeros(x.shape[::-1])
    for edge, weight in couplings.items():
        members = by_node[list(edge)]
        pulls[list(edge)] += weight * (members * members.prod(axis=0, dtype=np.int8))
    return pulls
