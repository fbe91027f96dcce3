"""Spike counts in half-open bins around onsets."""

import numpy as np
from numpy.typing import ArrayLike

from tensift.containers.spikes import Recording

# A spike this near below an edge is on it: 0.03 / 0.01 is 2.9999999999999996 in floating point.
EDGE_S = 1e-9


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
