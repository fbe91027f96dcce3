"""The coincidences of two units that a spike sorter loses, as their correlogram shows them.

A sorter misses one of two spikes that overlap on its channels: that is its dead time. And two units
that it cut from one neuron share that neuron's refractory period.
"""

import numpy as np

from tensift.containers.spikes import Recording
from tensift.spikes.correlograms import Grid, both_ways, forward_counts

DEAD_TIMES_MS = np.array([0, 0.5, 1, 1.5])
DEAD_MS, REFRACTORY_MS, FAR_MS = 1.0, 2.0, 10.0
RECOVERED_MS = (3.0, 6.0)
FLANK_MS = 4.0  # the lags from a dead time to here show what it would have held
CLEAR_Z = 2.0
DEEP, LEEWAY = 0.5, 0.15  # shares of the usual count


def lost_coincidences(recording: Recording, units: np.ndarray, bin_s: float) -> np.ndarray | None:
    """(units, units): the share of those in one bin that is lost, or 1 for one neuron.

    None if the spike times are too coarse to tell.
    """
    if len(units) < 2 or not (grid := Grid.of(recording)):
        return None
    counts, everyone = forward_counts(recording, units, grid), np.arange(len(units))
    lags = grid.lags_ms
    in_one_bin = (1 - abs(lags) / (1000 * bin_s)).clip(0) * grid.tick / bin_s
    own = _level(both_ways(counts, everyone, everyone), lags, DEAD_MS, REFRACTORY_MS)
    lost = np.empty((len(units), len(units)), np.float16)
    for unit in range(len(units)):
        pairs = both_ways(counts, everyone, unit).astype(float)
        # Neurons that avoid each other make a trough too. It is neither steep, nor as deep as those
        # within their own trains.
        level = _level(pairs, lags, DEAD_MS, REFRACTORY_MS)
        is_steep = level < DEEP * _level(pairs, lags, *RECOVERED_MS)
        is_as_deep = level < np.maximum(own, own[unit]) + LEEWAY
        is_as_deep &= np.minimum(own, own[unit]) < DEEP
        is_one = is_refractory(pairs, lags) & (is_steep | is_as_deep)
        lost[unit] = np.where(is_one, 1, _lost_in_dead_time(pairs, lags, in_one_bin))
    return lost


def is_refractory(counts: np.ndarray, lags: np.ndarray) -> np.ndarray:
    """Which correlograms (pairs, lags) have a deep trough at 0, and on both sides of it."""
    beside = _between(lags, DEAD_MS, REFRACTORY_MS)
    spans = np.array([abs(lags) <= DEAD_MS, beside & (lags < 0), beside & (lags > 0)])
    seen, expected = counts @ spans.T, _usual(counts, lags)[:, None] * spans.sum(axis=1)
    ceiling = np.minimum(DEEP * expected, expected - CLEAR_Z * np.sqrt(expected))
    return np.all(seen < ceiling, axis=1)


def _between(lags: np.ndarray, low: float, high: float) -> np.ndarray:
    return (abs(lags) > low) & (abs(lags) <= high)


def _usual(counts: np.ndarray, lags: np.ndarray) -> np.ndarray:
    return counts[:, abs(lags) > FAR_MS].mean(axis=1)


def _level(counts: np.ndarray, lags: np.ndarray, low: float, high: float) -> np.ndarray:
    return counts[:, _between(lags, low, high)].mean(axis=1) / (_usual(counts, lags) + 1e-9)


def _lost_in_dead_time(counts: np.ndarray, lags: np.ndarray, in_one_bin: np.ndarray) -> np.ndarray:
    dead = abs(lags) <= DEAD_TIMES_MS[:, None]
    flanks = ~dead & (abs(lags) <= FLANK_MS)
    ratio = dead.sum(axis=1) / flanks.sum(axis=1)
    seen, beside = counts @ dead.T, counts @ flanks.T
    lack = ratio * beside - seen
    is_clear = lack > CLEAR_Z * np.sqrt(ratio * (seen + beside))
    return (is_clear * lack / (ratio * beside + 1e-9) * (dead @ in_one_bin)).max(axis=1)
