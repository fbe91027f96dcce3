"""The compartments of one pooled map: an eigenvector of its observed over expected contacts."""

import numpy as np
from numpy.typing import NDArray

from tensift.hic.groups.balance import IGNORED_DIAGONALS

Floats = NDArray[np.float64]

EIGENVECTORS = 3
CLIP_PERCENTILE = 99.9  # as in `cooltools eigs-cis`
LEAST_BINS = 8
MIN_GUIDE_CORRELATION = 0.2


def compartment_vector(counts: Floats, weight: Floats, guide: Floats | None) -> tuple[Floats, bool]:
    """One chromosome's scores, with a root mean square of 1, and whether `guide` set their sign.

    `counts` is the upper triangle, and `weight` balances it. Bins without a weight get NaN.
    """
    from scipy.linalg import eigh

    known, scores = np.isfinite(weight), np.full(len(weight), np.nan)
    place = np.flatnonzero(known)
    if len(place) < LEAST_BINS:
        return scores, False
    balanced = (counts + counts.T)[np.ix_(known, known)] * np.outer(weight[known], weight[known])
    distance = abs(place[:, None] - place)
    mean = np.bincount(distance.ravel(), balanced.ravel()) / np.bincount(distance.ravel()).clip(1)
    used = (distance >= IGNORED_DIAGONALS) & (mean[distance] > 0)
    if not used.any():
        return scores, False
    ratio = np.divide(balanced, mean[distance], out=np.ones_like(balanced), where=used)
    ratio = ratio.clip(max=max(np.percentile(ratio, CLIP_PERCENTILE), 2)) - 1
    values, vectors = eigh(ratio, subset_by_index=[len(place) - EIGENVECTORS, len(place) - 1])

    # In sparse maps the first is often one of arms or ends, which varies slowly along the bins.
    slow = np.linalg.qr(np.vander(np.linspace(-1, 1, len(place)), 4))[0]
    merit = values * (1 - np.sum((slow.T @ vectors) ** 2, axis=0))
    likeness = np.array(
        [0 if guide is None else _correlation(own, guide[known]) for own in vectors.T]
    )
    best = np.argmax(merit * (MIN_GUIDE_CORRELATION + abs(likeness)))
    vector = vectors[:, best]
    scores[known] = (
        vector * np.sign(likeness[best] or vector[abs(vector).argmax()]) * len(place) ** 0.5
    )
    return scores, bool(abs(likeness[best]) >= MIN_GUIDE_CORRELATION)


def _correlation(first: Floats, second: Floats) -> float:
    """Pearson's, over the bins that both have; 0 where that is undefined."""
    both = np.isfinite(second)
    if both.sum() < 3 or not np.ptp(first[both]) or not np.ptp(second[both]):
        return 0.0
    return float(np.corrcoef(first[both], second[both])[0, 1])
