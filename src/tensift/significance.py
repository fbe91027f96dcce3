"""Intervals and corrections for many tests, which the analyses share."""

import numpy as np
from numpy.typing import ArrayLike

Z_95 = 1.959964
SMALLEST_P = 1e-300


def implied_se(weight: float, p_value: float, z: float) -> float:
    """The standard error that a test implies. `z` serves where its p-value has underflowed."""
    from scipy.special import ndtri

    return abs(weight) / float(max(-ndtri(p_value / 2), 1e-9) if p_value > SMALLEST_P else z)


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
