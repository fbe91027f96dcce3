"""The conditions under which the paper proves that the node-wise lasso recovers a hypergraph.

Everything is on the lasso's scale, b = 2w. For the paper's, where w = k!·J, multiply λ by 2·k! and
C_min by (2·k!)².
"""

from dataclasses import dataclass
from itertools import combinations
from math import comb, factorial, log, sqrt

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.linalg import aslinearoperator, eigsh

from tensift.errors import InputError
from tensift.ising.hypergraphs import Couplings, check_couplings, node_degrees
from tensift.ising.paper.lasso import checked_rows, theory_lambda
from tensift.parallel import thread_map
from tensift.progress import track

FEW_FEATURES = 500
MOST_FEATURE_VALUES = 10**8  # rows × candidates of one node


@dataclass(frozen=True)
class RecoveryConditions:
    """The worst value over the nodes, from the sample's own matrices."""

    c_min: float  # least eigenvalue of the Fisher matrix on the true support, Q_SS
    d_max: float  # largest eigenvalue of the second moment of all features
    incoherence: float  # ‖Q_{SᶜS} Q_SS⁻¹‖_∞, which must be below 1
    penalty: float  # the theorem's λ; infinite if incoherence fails
    weight_needed: float  # the least |w| whose sign the theorem then guarantees
    weakest_weight: float
    degree: int

    @property
    def incoherent(self) -> bool:
        return self.incoherence < 1

    @property
    def hold(self) -> bool:
        """Whether the theorem's conditions on the model and on λ are all met."""
        return self.incoherent and self.weakest_weight >= self.weight_needed


def recovery_conditions(couplings: Couplings, x: ArrayLike) -> RecoveryConditions:
    """Check a true or fitted model against the conditions of the paper's theorem.

    Args:
        couplings: The weight w of each tuple of nodes, all of one order.
        x: Rows coded ±1 or 0/1. With few rows for the number of candidates, noise inflates `d_max`
            and `incoherence`: to judge the model itself, pass a large draw from `sample_ising`.
    Returns:
        The worst `c_min`, `d_max` and `incoherence` over the nodes, the theorem's `penalty`, the
        `weight_needed` beside the `weakest_weight`, and whether all conditions `hold`.
    """
    couplings = {edge: weight for edge, weight in couplings.items() if weight}
    orders = {len(edge) for edge in couplings}
    if len(orders) != 1:
        raise InputError(f"The theory needs hyperedges of one order, not orders {sorted(orders)}.")
    order = orders.pop()
    columns = np.ascontiguousarray(np.where(checked_rows(x, order).T, 1, -1), np.float32)
    n_nodes, n_rows = columns.shape
    check_couplings(couplings, n_nodes)
    if (size := n_rows * comb(n_nodes - 1, order - 1)) > MOST_FEATURE_VALUES:
        raise InputError(
            f"Rows × candidates of a node is {size:.1e}, and this check's limit is "
            f"{MOST_FEATURE_VALUES:.0e}. Use fewer rows or nodes."
        )
    nodes = thread_map(lambda r: _node_conditions(couplings, columns, r, order), range(n_nodes))
    least, largest, incoherences = zip(*track(nodes, "Conditions", n_nodes), strict=True)
    c_min, incoherence = min(least), max(incoherences)
    degree = int(node_degrees(couplings, n_nodes).max())
    penalty = weight_needed = np.inf
    if incoherence < 1:
        penalty = theory_lambda(n_rows, n_nodes, order, margin=1 - incoherence)
        weight_needed = 5 * sqrt(degree) * penalty / c_min / 2
    weakest = min(map(abs, couplings.values()))
    return RecoveryConditions(
        c_min, max(largest), incoherence, penalty, weight_needed, weakest, degree
    )


def sample_size_rate(n_nodes: int, order: int, degree: int) -> float:
    """(k!)⁸ d³ log C(p-1, k-1): the theorem needs a constant times this many rows."""
    return factorial(order) ** 8 * degree**3 * log(comb(n_nodes - 1, order - 1))


def _node_conditions(
    couplings: Couplings, columns: np.ndarray, node: int, order: int
) -> tuple[float, float, float]:
    """One node's C_min, D_max and incoherence."""
    n_nodes, n_rows = columns.shape
    sets = list(combinations([other for other in range(n_nodes) if other != node], order - 1))
    features = np.ones((len(sets), n_rows), np.float32)
    for members in np.transpose(sets):
        features *= columns[members]
    d_max = _largest_squared_singular_value(features) / n_rows
    own = {frozenset(edge) - {node}: w for edge, w in couplings.items() if node in edge}
    b = np.array([2 * own.get(frozenset(members), 0.0) for members in sets])
    if not own:
        return np.inf, d_max, 0.0
    support = b != 0
    variance = (1 - np.tanh(b[support] @ features[support] / 2) ** 2) / 4
    fisher = features @ (variance * features[support]).T.astype(np.float32) / np.float64(n_rows)
    c_min = float(np.linalg.eigvalsh(fisher[support])[0])
    if c_min <= 1e-6 * variance.mean():  # singular, to single precision
        return 0.0, d_max, np.inf
    leaks = np.linalg.solve(fisher[support], fisher[~support].T)
    return c_min, d_max, float(np.abs(leaks).sum(axis=0).max(initial=0))


def _largest_squared_singular_value(features: np.ndarray) -> float:
    # For few features, one matrix product is cheaper than Lanczos's many passes over the rows.
    operator = features if len(features) <= FEW_FEATURES else aslinearoperator(features)
    start = np.random.default_rng(0).normal(size=len(features)).astype(np.float32)
    return float(eigsh(operator @ operator.T, k=1, v0=start, tol=1e-4)[0][0])
