"""Finds whether neighbouring rows are dependent, and blocks that are nearly independent."""

import numpy as np
from scipy.special import ndtri

from tensift.ising.default.rows import Rows

LEVEL = 0.005  # of any column's showing a dependence at one scale, by chance
LEAST_PRODUCT = 0.02  # of two columns' correlations: a test's variance grows by twice that
FEWEST_BLOCKS = 16
MARGIN, SHORTEST = 8, 16


def block_length(rows: Rows) -> int:
    """0 if the rows pass for independent. One column alone cannot make a false hyperedge."""
    runs = _sorted_runs(rows.x)
    sums = np.array([_centred(rows, node, runs) for node in range(rows.n_nodes)])
    bar, size, longest = -ndtri(LEVEL / rows.n_nodes), 1, 0
    while (count := sums.shape[1]) >= FEWEST_BLOCKS:
        alike = np.einsum("ij,ij->i", sums[:, 1:], sums[:, :-1]) / (
            np.einsum("ij,ij->i", sums, sums) + 1e-3
        )
        # Centring in runs or strata makes neighbours unlike, so there only likeness counts.
        second, first = np.sort(alike if runs.any() or rows.factors.any() else abs(alike))[-2:]
        if second * np.sqrt(count) > bar and first * second > LEAST_PRODUCT:
            longest = max(MARGIN * size, SHORTEST)
        sums, size = sums[:, : count - 1 : 2] + sums[:, 1::2], 2 * size
    return longest


def _sorted_runs(x: np.ndarray) -> np.ndarray:
    """Labels of the runs that sorting by some columns has made. Sorting makes no row dependent."""
    is_cut, left = np.zeros(x.shape[1] - 1, bool), set(range(len(x)))

    def is_key(node: int) -> bool:
        steps = np.diff(x[node])[~is_cut]
        return steps.min(initial=0) == 0 or steps.max(initial=0) == 0

    while keys := list(filter(is_key, left)):
        is_cut |= np.diff(x[keys]).any(axis=0)
        left -= set(keys)
    return np.r_[0, np.cumsum(is_cut)]


def _centred(rows: Rows, node: int, runs: np.ndarray) -> np.ndarray:
    values, known = rows.deviations(node), abs(rows.x[node])
    for labels in (*rows.factors, runs):
        means = np.bincount(labels, values) / np.bincount(labels, known).clip(1)
        values -= means.astype(np.float32)[labels] * known
    return values
