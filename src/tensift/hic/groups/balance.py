"""Iterative correction of pooled maps, with the defaults of `cooler balance --cis-only`.

cooler's own routine reads the file again in every iteration, for every chromosome.
"""

from collections.abc import Iterator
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
    weights, converged = np.full(len(covered), np.nan), []
    for span, block in _blocks(upper, chrom_offsets):
        weights[span], has_converged = _correct(block, covered[span])
        converged.append(has_converged)
    return weights, {
        "cis_only": True,
        "ignore_diags": IGNORED_DIAGONALS,
        "min_nnz": MIN_PIXELS,
        "mad_max": MAD_MAX,
        "tol": TOLERANCE,
        "converged": all(converged),
        "divisive_weights": False,
    }


def _blocks(
    upper: sparse.csr_array, chrom_offsets: NDArray[np.int64]
) -> Iterator[tuple[slice, sparse.csr_array]]:
    """The symmetric map of each chromosome that has any. Most scaffolds have none."""
    far = sparse.triu(upper, IGNORED_DIAGONALS, format="csr").astype(np.float64)
    filled = np.flatnonzero(np.diff(far.indptr))
    nearest = np.minimum.reduceat(far.indices, far.indptr[filled]) if len(filled) else filled
    chrom = np.searchsorted(chrom_offsets, filled, "right") - 1
    for index in np.unique(chrom[nearest < chrom_offsets[chrom + 1]]):
        span = slice(*chrom_offsets[index : index + 2])
        yield span, far[span, span] + far[span, span].T


def well_covered(upper: sparse.csr_array, chrom_offsets: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Bins with enough pixels, whose coverage is no low outlier for their chromosome."""
    pixels, relative = np.zeros((2, upper.shape[0]))
    for span, block in _blocks(upper, chrom_offsets):
        sums = block.sum(axis=1)
        pixels[span], relative[span] = (
            np.diff(block.indptr),
            sums / (np.median(sums[sums > 0]) if sums.any() else 1),
        )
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
