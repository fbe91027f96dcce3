"""The paper's estimator: an ℓ1-penalised logistic regression of each node on products of the rest.

For node r it minimises mean(log(1 + exp(-x_r Σ_S b_S Π_{i∈S} x_i))) + λ‖b‖₁ over the sets S of k-1
other nodes, where b_S = 2·w_{S∪r}. The paper penalises its tensor J, so its λ is 2·k! times ours.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import comb, log, sqrt
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from tensift.errors import InputError
from tensift.ising.hypergraphs import Couplings, node_sets
from tensift.ising.inputs import checked_signs
from tensift.ising.paper import lasso_kernels
from tensift.parallel import thread_map
from tensift.progress import track

Rule = Literal["and", "or"]

MOST_WORK = 10**14  # nodes × candidates of a node × rows
WORK_PER_SECOND = 2e11  # of one core at one λ, for the message that refuses more
MOST_CANDIDATES = 10**8  # of one node
MOST_MEMBERS = 8192  # of one node's working set
TAIL_BYTES = 2**19  # a table of pair products is used only while it stays in the cache
BIC_RATIO = 0.9  # between successive λ
BIC_PATIENCE = 10  # a path ends once BIC is this many coefficients' worth above its least value
FAILURES = {
    lasso_kernels.TOO_DENSE: f"has more than {MOST_MEMBERS:,} candidates that may enter",
    lasso_kernels.STALLED: "does not converge",
}


@dataclass
class NodewiseFit:
    couplings: Couplings
    lambdas: np.ndarray  # the λ used for each node
    notes: list[str] = field(default_factory=list)


@dataclass
class NodePath:
    sets: list[tuple[int, ...]]  # the sets S that enter at some λ
    coef: list[list[float]]  # b, for each λ and set
    bic: np.ndarray

    def nonzero(self, step: int) -> Couplings:
        return {s: b for s, b in zip(self.sets, self.coef[step], strict=True) if b}


def nodewise_lasso_path(x: ArrayLike, order: int, lambdas: ArrayLike) -> list[list[Couplings]]:
    """The paper's node-wise lasso, at several values of λ.

    Args:
        x: A row for each sample, coded ±1 or 0/1.
        order: The nodes in a hyperedge.
        lambdas: Penalties on b = 2w. The paper's λ is 2·order! times this one.
    Returns:
        `path[i][r]` maps each set S of other nodes to node r's non-zero b_S at `lambdas[i]`.
    """
    penalties = np.atleast_1d(np.asarray(lambdas, dtype=np.float64))
    if (
        penalties.ndim > 1
        or not penalties.size
        or not np.all(np.isfinite(penalties) & (penalties > 0))
    ):
        raise InputError(f"The lasso's λ must be one or more positive numbers, not {penalties}.")
    falling, steps = np.unique(-penalties, return_inverse=True)
    paths = list(_node_paths(checked_rows(x, order), order, -falling, patience=np.inf))
    return [[path.nonzero(step) for path in paths] for step in steps]


def fit_nodewise(
    x: ArrayLike,
    order: int,
    *,
    penalty: Literal["bic", "theory"] | float = "bic",
    rule: Rule = "and",
) -> NodewiseFit:
    """Recover the hyperedges of one order, with λ from each node's BIC, from theory, or given."""
    up = checked_rows(x, order)
    n_rows, n_nodes = up.shape
    if penalty == "bic":
        return _fit_by_bic(up, order, rule)
    value = theory_lambda(n_rows, n_nodes, order) if penalty == "theory" else float(penalty)
    couplings = merge_nodes(nodewise_lasso_path(up, order, [value])[0], rule)
    notes = [_theory_note(value, n_rows)] if penalty == "theory" else []
    return NodewiseFit(couplings, np.full(n_nodes, value), notes)


def merge_nodes(nodes: Sequence[Couplings], rule: Rule = "and") -> Couplings:
    """Keep the hyperedges that all of their nodes select ("and") or that any does ("or").

    The weight is the mean of b/2 over the nodes that select the hyperedge.
    """
    if rule not in ("and", "or"):
        raise InputError(f"The rule must be 'and' or 'or', not {rule!r}.")
    estimates = defaultdict(list)
    for node, coefficients in enumerate(nodes):
        for others, b in coefficients.items():
            estimates[tuple(sorted((node, *others)))].append(b / 2)
    return {
        edge: sum(weights) / len(weights)
        for edge, weights in sorted(estimates.items())
        if rule == "or" or len(weights) == len(edge)
    }


def theory_lambda(n_rows: int, n_nodes: int, order: int, margin: float = 1.0) -> float:
    """The theorem's λ on our scale, when incoherence is 1 - `margin`. The default is the least."""
    return 8 * (2 - margin) / margin * sqrt(log(comb(n_nodes - 1, order - 1)) / n_rows)


def _theory_note(value: float, n_rows: int) -> str:
    return (
        f"The theory's λ is {value:.3g} here, even for perfectly incoherent features. It is very "
        "cautious: it selects nothing while it is above 0.5, which holds up to "
        f"{n_rows * (value / 0.5) ** 2:,.0f} rows, and beyond that only |w| above about λ."
    )


def _fit_by_bic(up: np.ndarray, order: int, rule: Rule) -> NodewiseFit:
    # No slope exceeds 1/2, and that of a useless feature is about 1/(2√n): go to half of that.
    n_steps = 1 + int(log(2 * sqrt(len(up))) / -log(BIC_RATIO))
    grid = 0.5 * BIC_RATIO ** np.arange(n_steps + 1)
    nodes, lambdas = [], []
    for path in _node_paths(up, order, grid, patience=BIC_PATIENCE * log(len(up))):
        best = int(path.bic.argmin())
        nodes.append(path.nonzero(best))
        lambdas.append(grid[best])
    return NodewiseFit(merge_nodes(nodes, rule), np.array(lambdas))


def checked_rows(x: ArrayLike, order: int) -> np.ndarray:
    """Where `x` is +1, once its coding and the size of the request are found in order."""
    up = checked_signs(x) > 0
    n_rows, n_nodes = up.shape
    if not 2 <= order < n_nodes:
        raise InputError(
            f"The order must be at least 2 and below the number of nodes ({n_nodes}), not {order}."
        )
    check_work(n_rows, n_nodes, order)
    return up


def check_work(n_rows: int, n_nodes: int, order: int) -> None:
    """Refuse a request beyond the limits, with its estimated cost."""
    candidates = comb(n_nodes - 1, order - 1)
    work = n_nodes * candidates * max(n_rows, 512)
    if work > MOST_WORK or candidates > MOST_CANDIDATES:
        hours = min(work, 10**300) / WORK_PER_SECOND / 3600
        raise InputError(
            f"The lasso of order {order} on {n_nodes:,} nodes and {n_rows:,} rows has "
            f"{candidates:,} candidates for each node, and would take about {hours:.2g} core-hours "
            f"for each λ. The limits are {MOST_CANDIDATES:.0e} candidates, and {MOST_WORK:.0e} for "
            "nodes × candidates × rows. Lower the order or the number of nodes."
        )


def _node_paths(
    up: np.ndarray, order: int, lambdas: np.ndarray, patience: float
) -> Iterator[NodePath]:
    n_rows, n_nodes = up.shape
    candidates = _candidates(up, order - 1)
    capacity = min(comb(n_nodes - 1, order - 1), MOST_MEMBERS)

    def solve(node: int) -> NodePath:
        status, chosen, coef, bic = lasso_kernels.node_path(
            candidates, node, n_rows, lambdas, capacity, patience
        )
        if status != lasso_kernels.SOLVED:
            raise InputError(
                f"At λ = {lambdas[len(bic)]:.3g}, the lasso of node {node} {FAILURES[status]}. "
                "Use a larger λ, or remove constant and duplicated columns."
            )
        entered = coef.any(axis=0)
        head, tail = np.divmod(chosen[entered], len(candidates.tails))
        sets = np.concatenate([candidates.heads[head], candidates.tails[tail]], axis=1)
        return NodePath(list(map(tuple, sets.tolist())), coef[:, entered].tolist(), bic)

    return track(thread_map(solve, range(n_nodes)), "Node-wise lasso", n_nodes)


def _candidates(up: np.ndarray, size: int) -> lasso_kernels.Candidates:
    """Each sorted set of nodes as a head, and a tail of its last one or two nodes.

    A scan runs along the tails, and pairs make those runs long when there are few nodes.
    """
    n_rows, n_nodes = up.shape
    down = np.pad(~up.T, [(0, 0), (0, -n_rows % 64)])
    columns = np.ascontiguousarray(np.packbits(down, axis=1, bitorder="little")).view(np.uint64)
    tail_size = 2 if size > 1 and comb(n_nodes, 2) * columns[0].nbytes <= TAIL_BYTES else 1
    heads, tails = node_sets(n_nodes - tail_size, size - tail_size), node_sets(n_nodes, tail_size)
    first_tail = np.searchsorted(tails[:, 0], heads.max(axis=1, initial=-1), side="right")
    products = np.bitwise_xor.reduce(columns[tails.T], axis=0)
    tail_words = np.pad(products.T, [(0, 0), (0, -len(tails) % lasso_kernels.LANES)])
    return lasso_kernels.Candidates(
        columns, heads, tails, first_tail, np.ascontiguousarray(tail_words)
    )
