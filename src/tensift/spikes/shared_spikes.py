"""Finds units to which the spike sorter gave the same spikes."""

from functools import partial

import numpy as np
from numba import njit

from tensift.containers.samples import SharedSpikes
from tensift.containers.spikes import Recording
from tensift.parallel import thread_map

SAME_SPIKE_S = 0.0005
FINEST_CLOCK_S = 0.002  # on a coarser one, true synchrony looks like a shared spike
COARSE_SHARE = 2 / 3  # so there it takes this much
FLANK_S = 0.003
BUSY = 0.5  # meeting a unit that is there this often by chance says nothing
FEWEST_SHARED = 10
MOST_SPIKES = 4_000_000  # a longer recording is checked on evenly spread stretches
STRETCHES = 200
SILENCE_S = 0.1  # a longer gap between any two spikes counts as time not recorded


def find_shared_spikes(
    recording: Recording, units: np.ndarray, least_share: float
) -> list[SharedSpikes]:
    """For each unit that shares spikes with a more active one, its closest such partner."""
    trains = _sampled_trains(recording, units)
    sizes = np.array([len(train) for train in trains])
    if least_share > 1 or sizes.sum() < 2:
        return []
    times = np.concatenate(trains)
    by_time = np.argsort(times, kind="stable")
    times, owners = times[by_time], np.repeat(np.arange(len(units)), sizes)[by_time]
    gaps = np.diff(times)
    clock = max(recording.time_resolution, gaps[gaps > 1e-7].min(initial=SILENCE_S))
    if clock > FINEST_CLOCK_S:
        least_share = max(least_share, COARSE_SHARE)
    duration = np.minimum(gaps, max(SILENCE_S, clock)).sum() + clock
    # Units that respond together meet more often than their rates say, but at small lags too.
    lag = clock * np.ceil(FLANK_S / clock - 1e-6)
    shared, flanks = thread_map(partial(_coincidences, times, owners, len(units)), (0.0, lag))
    by_rate = np.outer(sizes, sizes) * max(clock, 2 * SAME_SPIKE_S) / duration
    expected = np.maximum(by_rate, flanks / 2)
    share, chance = (np.minimum(n / np.maximum(sizes, 1)[:, None], 1) for n in (shared, expected))
    rank = np.argsort(np.argsort(-sizes, kind="stable"))
    faulty = (
        (rank[:, None] > rank)
        & (chance < BUSY)
        & (share - chance >= least_share * (1 - chance))
        & (shared >= expected + FEWEST_SHARED + 5 * np.sqrt(expected))
    )
    partners = (share * faulty).argmax(axis=1)
    names = [recording.units[unit] for unit in units]
    return [
        SharedSpikes(names[unit], names[partners[unit]], float(share[unit, partners[unit]]))
        for unit in np.flatnonzero(faulty.any(axis=1))
    ]


def _sampled_trains(recording: Recording, units: np.ndarray) -> list[np.ndarray]:
    trains = [recording.spikes_of(unit) for unit in units]
    kept = MOST_SPIKES / max(1, sum(map(len, trains)))
    if kept < 1:
        span = recording.spike_times.min(), recording.spike_times.max()
        starts, step = np.linspace(*span, STRETCHES, endpoint=False, retstep=True)
        edges = np.column_stack([starts, starts + kept * step]).ravel()
        trains = [np.concatenate(np.split(t, np.searchsorted(t, edges))[1::2]) for t in trains]
    return [train[np.diff(train, prepend=-np.inf) > 0] for train in trains]


def _coincidences(times: np.ndarray, owners: np.ndarray, n_units: int, lag: float) -> np.ndarray:
    """For each pair of units, how often either spikes `lag` after the other."""
    counts = np.zeros((n_units, n_units), np.int64)
    _add_coincidences(times, owners, lag, counts)
    return counts + counts.T


@njit(cache=True, nogil=True)
def _add_coincidences(
    times: np.ndarray, owners: np.ndarray, lag: float, counts: np.ndarray
) -> None:
    first = 0
    for earlier in range(len(times)):
        due = times[earlier] + lag
        while first < len(times) and (first <= earlier or times[first] < due - SAME_SPIKE_S):
            first += 1
        for later in range(first, len(times)):
            if times[later] > due + SAME_SPIKE_S:
                break
            counts[owners[earlier], owners[later]] += 1
