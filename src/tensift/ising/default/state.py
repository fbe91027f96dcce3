"""Fast shared state: the few factors that move many nodes together, within their strata.

A drive that nodes share makes the matrix of their pairs' scores low-rank, while interactions change
a few entries of each row. So a factor counts only if it shows without each row's largest entries.
"""

import numpy as np
from scipy.linalg import eigh

from tensift.ising.default.rows import Rows

FEWEST_NODES = 8  # fewer cannot tell a common drive from a group
PARTNERS = 4  # so many of a node's pairs, or a quarter, may be interactions and shape no factor
OUTLIER = 3.0  # standard errors
MOST_FACTORS = 10
EDGE_MARGIN = 1.1
ITERATIONS = 20


def state_loadings(rows: Rows, centred: np.ndarray) -> np.ndarray:
    """(nodes, factors) in log odds. `centred` is x less its expectation from the strata."""
    n_nodes = rows.n_nodes
    factors = np.zeros((n_nodes, 0))
    if n_nodes < FEWEST_NODES:
        return factors
    scores, precision = _pair_scores(rows, centred)
    while factors.shape[1] < min(MOST_FACTORS, n_nodes // 3):
        rest = scores - factors @ factors.T
        largest = _largest(rest)
        rest[largest | largest.T] = 0
        [strength], direction = eigh(rest, subset_by_index=[n_nodes - 1] * 2)
        # Noise has no eigenvalue beyond twice the root of a row's sum of squares (Wigner).
        if strength <= EDGE_MARGIN * 2 * np.sqrt(min(np.sum(rest**2) / n_nodes, n_nodes)):
            break
        factors = _refined(scores, np.c_[factors, direction * np.sqrt(strength)])
    # A weak drive that raises every node needs no search for its direction, and so shows sooner.
    pairs = scores[np.triu_indices(n_nodes, 1)]
    if not factors.size and np.median(pairs) > OUTLIER * np.sqrt(np.pi / 2 / len(pairs)):
        factors = precision[:, None]
    factors = factors * np.where(factors.sum(axis=0) < 0, -1, 1)
    return factors / precision[:, None]


def _pair_scores(rows: Rows, centred: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each pair's coupling, times a precision for each of its nodes, with noise of variance 1."""
    halves = [own @ own.T for own in (centred[:, rows.trials % 2 == half] for half in (0, 1))]
    variances = 1 - (rows.x - centred) ** 2
    precision = np.sqrt(variances.sum(axis=1, dtype=float) + 1) / rows.n_rows**0.25
    by_chance = np.outer(precision, precision)
    # Nodes that vary in different strata say little of their coupling.
    scale = by_chance / np.maximum(variances @ variances.T, by_chance**2 / 2)
    np.fill_diagonal(scale, 0)
    noise = np.sqrt(np.mean((scale * (halves[0] - halves[1])) ** 2)) + 1e-9
    return scale * (halves[0] + halves[1]) / noise, precision / np.sqrt(noise)


def _largest(matrix: np.ndarray) -> np.ndarray:
    """A mask of the diagonal, and of the entries that are the largest of each row."""
    sizes = np.abs(matrix - np.diag(matrix.diagonal()))
    partners = min(PARTNERS, len(matrix) // 4)
    mask = sizes >= np.partition(sizes, -partners, axis=1)[:, [-partners]]
    return mask | np.eye(len(matrix), dtype=bool)


def _refined(scores: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Fit `factors @ factors.T` to the scores, with the diagonal and the outliers as missing."""
    for _ in range(ITERATIONS):
        fitted = factors @ factors.T
        largest = _largest(scores - fitted)
        missing = largest & largest.T & (np.abs(scores - fitted) > OUTLIER)
        filled = np.where(missing | np.eye(len(scores), dtype=bool), fitted, scores)
        basis = np.linalg.qr(filled @ factors)[0]
        strengths, rotation = np.linalg.eigh(basis.T @ filled @ basis)
        factors = (basis @ rotation * np.sqrt(np.maximum(strengths, 1e-9)))[:, ::-1]
    return factors
