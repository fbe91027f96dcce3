"""Intervals and corrections for many tests, for the analyses that follow a fit."""

import numpy as np
from numpy.typing import ArrayLike

Z_95 = 1.959964


def passing(p_values: ArrayLike, n_tests: int, level: float, error_rate: str) -> np.ndarray:
    """A mask, by Holm's steps or for `fdr` Benjamini and Hochberg's. Unlisted tests fail."""
    values = np.asarray(p_values, float)
    ranked, rank = np.sort(values), np.arange(len(values))
    if error_rate == "fdr":
        passes = ranked <= level * (rank + 1) / max(n_tests, 1)
    else:
        passes = np.logical_and.accumulate(ranked <= level / (n_tests - rank))
    return values <= ranked[passes].max(initial=-1)


def wilson(share: ArrayLike, trials: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """The bounds of a share's 95% interval."""
    share, spread = np.asarray(share), Z_95**2 / np.asarray(trials)
    half = np.sqrt(spread * share * (1 - share) + spread**2 / 4)
    low, high = ((share + spread / 2 + side * half) / (1 + spread) for side in (-1, 1))
    return np.clip(low, 0, share), np.clip(high, share, 1)
