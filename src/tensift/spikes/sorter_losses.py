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
CLEAR_Z, STRICT_Z = 2.0, 3.0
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
    within = both_ways(counts, everyone, everyone)
    own = _level(within, lags, DEAD_MS, REFRACTORY_MS)
    purities = purities_of(within, lags)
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
        is_one |= is_diluted(pairs, lags, purities, unit)
        lost[unit] = np.where(is_one, 1, _lost_in_dead_time(pairs, lags, in_one_bin))
    return lost


def is_refractory(counts: np.ndarray, lags: np.ndarray) -> np.ndarray:
    """Which correlograms (pairs, lags) have a deep trough at 0, and on both sides of it."""
    beside = _between(lags, DEAD_MS, REFRACTORY_MS)
    spans = np.array([abs(lags) <= DEAD_MS, beside & (lags < 0), beside & (lags > 0)])
    seen, expected = counts @ spans.T, _usual(counts, lags)[:, None] * spans.sum(axis=1)
    ceiling = np.minimum(DEEP * expected, expected - CLEAR_Z * np.sqrt(expected))
    return np.all(seen < ceiling, axis=1)


def purities_of(within: np.ndarray, lags: np.ndarray) -> np.ndarray:
    """(2, spans, units): the least and the most root of the depth of each unit's own trough."""
    depths, errors = _depths(within, lags)
    errors[:2] *= 2**0.5  # its two sides hold the same pairs of spikes
    return np.sqrt(np.clip([depths - errors, depths + errors], 0, 1))


def is_diluted(counts: np.ndarray, lags: np.ndarray, purities: np.ndarray, unit: int) -> np.ndarray:
    """Which of a unit's correlograms are those of two contaminated parts of one neuron.

    If shares f and g of their spikes are the neuron's, their own troughs are f² and g² as deep as
    its, and that between them is f·g as deep.
    """
    (depths, errors), (least, most) = _depths(counts, lags), purities * purities[..., [unit]]
    leeway = STRICT_Z * errors
    agrees = (depths > (1 - LEEWAY) * least - leeway) & (depths < most + leeway)
    is_trough = (depths[1] > leeway[1]) & (depths[2:] > errors[2:]).all(axis=0)
    return agrees.all(axis=0) & is_trough & (least[1] > 0)


def _depths(counts: np.ndarray, lags: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The share of the usual count that is missing, and its error, as (spans, pairs).

    The spans are near 0, further out, and each side of the latter.
    """
    near, wide = (_between(lags, DEAD_MS, end) for end in (REFRACTORY_MS, RECOVERED_MS[1]))
    spans = np.array([near, wide, wide & (lags < 0), wide & (lags > 0)])
    seen, expected = spans @ counts.T, spans.sum(axis=1)[:, None] * _usual(counts, lags) + 1e-9
    return 1 - seen / expected, np.sqrt(seen + 1) / expected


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
