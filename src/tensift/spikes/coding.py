"""From spike counts to -1, 0 and +1."""

import numpy as np

FLAT = 1e-9  # a smaller change is rounding: the least true one is about 1e-5
REACH = 4  # of the Gaussian smoother, in standard deviations


def smoothed(counts: np.ndarray, sigma_bins: float) -> np.ndarray:
    """Gaussian smoothing along the last axis.

    Each trial is mirrored at its ends: padding with zeros would make all units rise together in
    the first bin and fall in the last.
    """
    if not sigma_bins:
        return counts.astype(np.float64)
    from scipy.ndimage import gaussian_filter1d

    return gaussian_filter1d(counts, sigma_bins, output=np.float64, mode="reflect", truncate=REACH)


def change_signs(rates: np.ndarray, axis: int) -> np.ndarray:
    """The sign of the derivative along `axis`: 0 where the rate is flat."""
    change = np.diff(rates, axis=axis)
    return (change > FLAT).view(np.int8) - (change < -FLAT).view(np.int8)


def spike_signs(counts: np.ndarray) -> np.ndarray:
    return 2 * (counts > 0).view(np.int8) - 1
