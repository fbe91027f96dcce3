"""Iterative correction of pooled maps, with the defaults of `cooler balance --cis-only`.

cooler's own routine reads the file again in every iteration, for every chromosome.
"""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

IGNORED_DIAGONALS = 2
MIN_PIXELS = 10
MAD_MAX = 5
TOLERANCE = 1e-5
MAX_ITERATIONS = 200


def balance(
    upper: sparse.csr_array, chrom_offsets: NDArray[np.int64], covered: NDArray[np.bool_]
) -> tuple[NDArray[np.float64], dict[str, Any]]:
    """Weights that make each row of each chromosome sum to 1, and cooler's record of them.

    Bins that are not `covered`, or have no contact, get NaN.
    """
    spans = [slice(*ends) for ends in pairwise(chrom_offsets)]
    blocks = [_symmetric(upper[span, span]) for span in spans]
    results = [_correct(block, covered[span]) for block, span in zip(blocks, spans, strict=True)]
    weights, converged = zip(*results, strict=True)
    return np.concatenate(weights), {
        "cis_only": True,
        "ignore_diags": IGNORED_DIAGONALS,
        "min_nnz": MIN_PIXELS,
        "mad_max": MAD_MAX,
        "tol": TOLERANCE,
        "converged": all(converged),
        "divisive_weights": False,
    }


def _symmetric(upper: sparse.csr_array) -> sparse.csr_array:
    far = sparse.triu(upper, IGNORED_DIAGONALS, format="csr").astype(np.float64)
    return far + far.T


def well_covered(upper: sparse.csr_array, chrom_offsets: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Bins with enough pixels, whose coverage is no low outlier for their chromosome."""
    blocks = [_symmetric(upper[a:b, a:b]) for a, b in pairwise(chrom_offsets)]
    pixels = np.concatenate([np.diff(block.indptr) for block in blocks])
    sums = [block.sum(axis=1) for block in blocks]
    relative = np.concatenate([s / np.median(s[s > 0]) if s.any() else s for s in sums])
    if not relative.any():
        return np.zeros(len(relative), bool)
    logs = np.log(relative[relative > 0])
    lowest = np.median(logs) - MAD_MAX * np.median(np.abs(logs - np.median(logs)))
    return (pixels >= MIN_PIXELS) & (relative >= np.exp(lowest))


def _correct(
    matrix: sparse.csr_array, covered: NDArray[np.bool_]
) -> tuple[NDArray[np.float64], bool]:
    weight = covered.astype(np.float64)
    for _ in range(MAX_ITERATIONS):
        sums = weight * (matrix @ weight)
        filled = sums > 0
        if not filled.any():
            return np.full(len(weight), np.nan), True
        mean, variance = sums[filled].mean(), sums[filled].var()
        weight[filled] /= sums[filled] / mean
        if variance < TOLERANCE:
            break
    return np.where(filled, weight / np.sqrt(mean), np.nan), bool(variance < TOLERANCE)
