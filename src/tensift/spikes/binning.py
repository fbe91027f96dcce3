"""Spike counts in half-open bins around onsets, and their coding as -1, 0 and +1."""

import numpy as np
from numpy.typing import ArrayLike

from tensift.containers.spikes import Recording

# A spike this near below an edge is on it: 0.03 / 0.01 is 2.9999999999999996 in floating point.
EDGE_S = 1e-9
FLAT = 1e-9  # a smaller change is rounding: the least true one is about 1e-5
REACH = 4  # of the Gaussian smoother, in standard deviations


def whole_bins(length_s: float, bin_s: float) -> int:
    return max(0, int((length_s + EDGE_S) / bin_s))


def bin_spikes(
    recording: Recording,
    onsets: ArrayLike,
    window: tuple[float, float],
    bin_s: float,
    units: ArrayLike | None = None,
) -> np.ndarray:
    """Counts of shape (onsets, bins, units), in the whole bins that fit in `window`.

    Counts take one byte each unless one exceeds 255, and each unit's lie together in memory.
    """
    starts = np.asarray(onsets, dtype=np.float64) + window[0]
    starts -= max(EDGE_S, 4 * np.spacing(np.abs(starts).max(initial=0)))
    n_bins = whole_bins(window[1] - window[0], bin_s)
    chosen = np.arange(len(recording.units)) if units is None else np.asarray(units)
    counts: np.ndarray = np.zeros((len(chosen), len(starts) * n_bins), np.uint8)
    for row, unit in enumerate(chosen.tolist()):
        cells = _cells(recording.spikes_of(unit), starts, n_bins, bin_s)
        runs = np.flatnonzero(np.diff(cells, prepend=-1, append=-1))
        spikes = np.diff(runs)
        if spikes.max(initial=0) > np.iinfo(counts.dtype).max:
            counts = counts.astype(np.uint32)
        counts[row, cells[runs[:-1]]] = spikes
    return counts.reshape(len(chosen), len(starts), n_bins).transpose(1, 2, 0)


def _cells(times: np.ndarray, starts: np.ndarray, n_bins: int, bin_s: float) -> np.ndarray:
    """`trial * n_bins + bin` of each spike in each window, in rising order."""
    first = np.searchsorted(times, starts)
    sizes = np.searchsorted(times, starts + n_bins * bin_s) - first
    trial = np.repeat(np.arange(len(starts)), sizes)
    spike = np.arange(len(trial)) + (first - (np.cumsum(sizes) - sizes))[trial]
    bins = ((times[spike] - starts[trial]) / bin_s).astype(np.int64)
    return trial * n_bins + np.minimum(bins, n_bins - 1)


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
    signs = (counts > 0).view(np.int8)
    signs += signs
    signs -= 1
    return signs
