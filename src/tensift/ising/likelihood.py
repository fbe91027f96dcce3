"""The fields that go with given couplings, and the pseudolikelihood of rows under both."""

from collections.abc import Mapping

import numpy as np
from scipy.optimize import brentq

from tensift.ising.hypergraphs import Edge


def fitted_fields(x: np.ndarray, couplings: Mapping[Edge, float]) -> np.ndarray:
    """Each node's h of highest pseudolikelihood. Half a row of each sign keeps it finite."""

    def excess(field: float, pull: np.ndarray, total: int) -> float:
        return float(np.tanh(field + pull).sum() - total * len(x) / (len(x) + 1))

    return np.array(
        [
            brentq(excess, -reach, reach, (pull, total))
            for pull, total in zip(_pulls(x, couplings), x.sum(axis=0, dtype=int), strict=True)
            for reach in [np.abs(pull).max() + 20]
        ]
    )


def log_pseudolikelihood(
    x: np.ndarray, couplings: Mapping[Edge, float], fields: np.ndarray
) -> float:
    """The mean over rows of Σ_i log P(x_i | the other nodes)."""
    margins = 2 * x.T * (_pulls(x, couplings) + fields[:, None])
    return float(-np.logaddexp(0, -margins).sum() / len(x))


def _pulls(x: np.ndarray, couplings: Mapping[Edge, float]) -> np.ndarray:
    """(nodes, rows): half the log odds of +1 that the other nodes give."""
    by_node, pulls = np.ascontiguousarray(x.T), np.zeros(x.shape[::-1])
    for edge, weight in couplings.items():
        members = by_node[list(edge)]
        pulls[list(edge)] += weight * (members * members.prod(axis=0, dtype=np.int8))
    return pulls
