"""Fast shared state: the few factors that move many nodes together, within their strata.

A drive that nodes share makes the matrix of their pairs' scores low-rank, while interactions change
a few entries of each row. So a factor counts only if it shows without each row's outliers.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh
from scipy.special import ndtri

from tensift.ising.default.rows import Rows, variances_of

FEWEST_NODES = 8  # fewer cannot tell a common drive from a group
PARTNERS = 4  # so many of a node's pairs, or a quarter, may be interactions and shape no factor
OUTLIER = 3.0  # standard errors
CLIP = 2.0  # so that a few pairs cannot make an eigenvalue
MOST_FACTORS = 10
EDGE_MARGIN = 1.1
WIDEST_BACKGROUND = 1.25  # factors that add more would show, so the rest is interactions
ITERATIONS = 20


@dataclass(frozen=True)
class State:
    loadings: np.ndarray  # (nodes, factors), in log odds
    background: float = 1.0  # by which factors that are too weak to find widen the pairs' scores


def shared_state(rows: Rows, centred: np.ndarray, covariation: np.ndarray) -> State:
    """`centred` and `covariation` are those of a `Model`."""
    n_nodes = rows.n_nodes
    factors = np.zeros((n_nodes, 0))
    if n_nodes < FEWEST_NODES:
        return State(factors)
    scores, precision = _pair_scores(rows, centred, covariation)
    while factors.shape[1] < min(MOST_FACTORS, n_nodes // 3):
        rest = scores - factors @ factors.T
        rest = np.where(_outliers(rest), 0, rest.clip(-CLIP, CLIP))
        [strength], direction = eigh(rest, subset_by_index=[n_nodes - 1] * 2)
        # Noise has no eigenvalue beyond twice the root of a row's sum of squares (Wigner).
        if strength <= EDGE_MARGIN * 2 * np.sqrt(min(np.sum(rest**2) / n_nodes, n_nodes)):
            break
        factors = _refined(scores, np.c_[factors, direction * np.sqrt(strength)])
    # A weak drive that raises every node needs no search for its direction, and so shows sooner.
    upper = np.triu_indices(n_nodes, 1)
    error = np.sqrt(np.pi / 2 / len(upper[0]))  # of a median
    if not factors.size and np.median(scores[upper]) > OUTLIER * error:
        factors = precision[:, None] * np.sqrt(np.median(scores[upper])) / np.median(precision)
    spread = np.median(np.abs(scores - factors @ factors.T)[upper]) / ndtri(0.75)
    factors = factors * np.where(factors.sum(axis=0) < 0, -1, 1)
    return State(factors / precision[:, None], float(np.clip(spread, 1, WIDEST_BACKGROUND)))


def _pair_scores(
    rows: Rows, centred: np.ndarray, covariation: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's coupling, times a precision for each of its nodes, with noise of variance 1."""

    def by_half(part: slice) -> np.ndarray:
        sides = (centred[:, part].compress(rows.trials[part] % 2 == half, 1) for half in (0, 1))
        return np.array([own @ own.T for own in sides])

    halves = rows.summed(by_half)
    totals = rows.summed(
        lambda part: variances_of(rows.x[:, part], centred[:, part]).sum(axis=1).astype(float)
    )
    precision = np.sqrt(totals + 1) / rows.n_rows**0.25
    by_chance = np.outer(precision, precision)
    # Nodes that vary in different strata say little of their coupling.
    scale = by_chance / np.maximum(covariation, by_chance**2 / 2)
    np.fill_diagonal(scale, 0)
    noise = np.sqrt(np.mean((scale * (halves[0] - halves[1])) ** 2)) + 1e-9
    return scale * (halves[0] + halves[1]) / noise, precision / np.sqrt(noise)


def _outliers(matrix: np.ndarray) -> np.ndarray:
    """A mask of the diagonal, and of what stands out in both its row and its column."""
    sizes = np.abs(matrix - np.diag(matrix.diagonal()))
    partners = min(PARTNERS, len(matrix) // 4)
    mask = sizes >= np.partition(sizes, -partners, axis=1)[:, [-partners]]
    return mask & mask.T & (sizes > OUTLIER) | np.eye(len(matrix), dtype=bool)


def _refined(scores: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Fit `factors @ factors.T` to the scores, with the diagonal and the outliers as missing."""
    for _ in range(ITERATIONS):
        fitted = factors @ factors.T
        filled = np.where(_outliers(scores - fitted), fitted, scores)
        basis = np.linalg.qr(filled @ factors)[0]
        strengths, rotation = np.linalg.eigh(basis.T @ filled @ basis)
        factors = (basis @ rotation * np.sqrt(np.maximum(strengths, 1e-9)))[:, ::-1]
    return factors
