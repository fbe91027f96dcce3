"""Compartment scores that can be compared between groups.

A pool of single cells is sparse, so its first eigenvector often shows arms or telomeres in one
group and compartments in the next, which would pass for a difference. The eigenvector is therefore
taken once, from all groups together, and each group's map is projected on it.
"""

from collections.abc import Iterable

import numpy as np
from cooltools.api.eigdecomp import cis_eig
from cooltools.lib.numutils import observed_over_expected, set_diag
from numpy.typing import NDArray

from tensift.hic.balance import IGNORED_DIAGONALS

Floats = NDArray[np.float64]

EIGENVECTORS = 3
CLIP_PERCENTILE = 99.9  # as in `cooltools eigs-cis`
MIN_TRACK_CORRELATION = 0.2


def mean_map(maps: Iterable[tuple[Floats, float]]) -> Floats:
    """The weighted mean of balanced maps, each of which counts only where it is not NaN."""
    total, weights = np.zeros(()), np.zeros(())
    for matrix, weight in maps:
        total = total + weight * np.nan_to_num(matrix)
        weights = weights + weight * np.isfinite(matrix)
    return total / np.where(weights > 0, weights, 1)


def shared_axis(matrix: Floats, track: Floats | None) -> tuple[Floats, bool]:
    """One chromosome's compartment eigenvector, and whether the track has settled its sign."""
    values, vectors = cis_eig(matrix, EIGENVECTORS, None, IGNORED_DIAGONALS, CLIP_PERCENTILE)
    # Like attracts like in compartments. Negative eigenvalues belong to chromosome ends.
    vectors = vectors[values > 0]
    if not len(vectors):
        return np.full(len(matrix), np.nan), False
    if track is not None:
        likeness = np.array([_correlation(vector, track) for vector in vectors])
        best = np.abs(likeness).argmax()
        if abs(likeness[best]) >= MIN_TRACK_CORRELATION:
            return np.sign(likeness[best]) * vectors[best], True
    return np.sign(vectors[0, np.nanargmax(np.abs(vectors[0]))]) * vectors[0], False


def projection(matrix: Floats, axis: Floats) -> Floats:
    """Each bin's excess of contacts with the axis's positive bins over its negative ones.

    For the map that the axis came from, this is the eigenvector itself, up to a positive factor.
    """
    known = np.isfinite(matrix.diagonal()) & np.isfinite(axis)
    if not known.any():
        return np.full(len(axis), np.nan)
    matrix = np.nan_to_num(matrix)
    for diagonal in range(1 - IGNORED_DIAGONALS, IGNORED_DIAGONALS):
        set_diag(matrix, 1.0, diagonal)
    ratio = observed_over_expected(matrix, known)[0][np.ix_(known, known)]
    scores = np.full(len(axis), np.nan)
    scores[known] = (ratio.clip(max=np.percentile(ratio, CLIP_PERCENTILE)) - 1) @ axis[known]
    return scores


def _correlation(first: Floats, second: Floats) -> float:
    """Pearson's, over the bins that both have; 0 where that is undefined."""
    both = np.isfinite(first) & np.isfinite(second)
    if (
        both.sum() < 3
        or np.ptp(first[both]) == 0
        or np.allclose(second[both], second[both][0], atol=0)
    ):
        return 0.0
    return float(np.corrcoef(first[both], second[both])[0, 1])
