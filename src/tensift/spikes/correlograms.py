"""Counts of the lags between spikes, on a grid of ticks."""

from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np
from numba import njit

from tensift.containers.spikes import Presentations, Recording
from tensift.parallel import thread_count, thread_map

FINEST_TICK_S, COARSEST_CLOCK_S, REACH_S = 0.0005, 0.002, 0.025
OFF_THE_CLOCK = 0.38  # of a tick, so that no clock's samples lie on the edges
CHUNK_SPIKES = 2**20
AFTER_S = 1.0  # for so long after a presentation, spikes may still be locked to it


@dataclass(frozen=True)
class Grid:
    tick: float  # seconds

    @classmethod
    def of(cls, recording: Recording) -> Grid | None:
        """None if the spike times are too coarse to show a direction."""
        clock = recording.time_resolution
        if not clock:
            some = [recording.spikes_of(unit)[:2000] for unit in range(len(recording.units))]
            gaps = np.diff(np.sort(np.concatenate(some)))
            clock = gaps[gaps > 1e-6].min(initial=1.0)
            steps = gaps[gaps < 50 * clock] / clock
            if np.sum(abs(steps - steps.round()) > 0.1) > 0.1 * len(steps):
                clock = 0.0  # the shortest gap is chance, and no step of a clock
        return cls(max(round(clock, 6), FINEST_TICK_S)) if clock < 0.99 * COARSEST_CLOCK_S else None

    @property
    def reach(self) -> int:
        return self.count(1000 * REACH_S)

    @property
    def lags_ms(self) -> np.ndarray:
        return 1000 * self.tick * np.arange(-self.reach, self.reach + 1)

    def count(self, milliseconds: float) -> int:
        return round(milliseconds / 1000 / self.tick)

    def ticks(self, times: np.ndarray) -> np.ndarray:
        return np.floor(times / self.tick + OFF_THE_CLOCK).astype(np.int64)

    def correlogram(self, pre: np.ndarray, post: np.ndarray) -> np.ndarray:
        """For two sorted trains of ticks, the counts at `lags_ms`."""
        counts, origins = np.zeros((1, 2 * self.reach + 1), np.int32), pre - self.reach
        _add_lags(origins, post, np.zeros(len(post), np.int16), counts)
        return counts[0]


def forward_counts(recording: Recording, units: np.ndarray, grid: Grid) -> np.ndarray:
    """(units, units, reach + 1): how often the second spikes so many ticks after the first."""
    trains = [recording.spikes_of(unit) for unit in units]
    counts = np.zeros((len(units), len(units), grid.reach + 1), np.int32)
    marks = np.sort(np.concatenate([train[128::256] for train in trains]))
    edges = np.r_[-np.inf, marks[CHUNK_SPIKES // 256 :: CHUNK_SPIKES // 256], np.inf]
    shares = np.array_split(np.arange(len(units)), thread_count())

    def add(
        firsts: list[np.ndarray], ticks: np.ndarray, owner: np.ndarray, share: np.ndarray
    ) -> None:
        for unit in share:
            _add_lags(firsts[unit], ticks, owner, counts[unit])

    for start, stop in pairwise(edges):
        bounds = [start - grid.tick, start, stop, stop + (grid.reach + 1) * grid.tick]
        places = [np.searchsorted(train, bounds) for train in trains]
        own = [grid.ticks(train[at[0] : at[3]]) for train, at in zip(trains, places, strict=True)]
        owner = np.repeat(np.arange(len(units), dtype=np.int16), [len(ticks) for ticks in own])
        order = np.argsort(merged := np.concatenate(own))
        firsts = [t[at[1] - at[0] : at[2] - at[0]] for t, at in zip(own, places, strict=True)]
        list(thread_map(partial(add, firsts, merged[order], owner[order]), shares))
    return counts


def both_ways(counts: np.ndarray, pre: np.ndarray | int, post: np.ndarray | int) -> np.ndarray:
    """Whole correlograms, from `forward_counts`."""
    return np.concatenate([counts[post, pre, :0:-1], counts[pre, post]], axis=-1)


def in_other_trials(times: np.ndarray, shown: Presentations, copies: int) -> np.ndarray:
    """Copies of each spike at the same time of the next repeats of its condition, sorted."""
    shown = shown.select(np.argsort(shown.start, kind="stable"))
    stimulus = np.unique(shown.stimulus, return_inverse=True)[1]
    is_repeated = np.bincount(shown.condition)[shown.condition] > 1
    kind = np.unique(np.where(is_repeated, shown.condition, -1 - stimulus), return_inverse=True)[1]
    by_kind, sizes = np.argsort(kind, kind="stable"), np.bincount(kind)
    first, size = (np.cumsum(sizes) - sizes)[kind], sizes[kind]
    steps = 1 + np.arange(copies)[:, None] % np.maximum(size - 1, 1)
    others = by_kind[first + (np.argsort(by_kind) - first + steps) % size]
    trial = np.searchsorted(shown.start, times, "right") - 1
    locked = (trial >= 0) & (times < shown.stop[trial] + AFTER_S) & (size[trial] > 1)
    return np.sort(times[locked] + (shown.start[others] - shown.start)[:, trial[locked]], axis=None)


@njit(cache=True, nogil=True)
def _add_lags(
    origins: np.ndarray, ticks: np.ndarray, owner: np.ndarray, counts: np.ndarray
) -> None:
    first = 0
    for origin in origins:
        for step in (512, 16, 1):  # to the first tick that is not before the origin
            while first + step <= len(ticks) and ticks[first + step - 1] < origin:
                first += step
        for later in range(first, len(ticks)):
            lag = ticks[later] - origin
            if lag >= counts.shape[1]:
                break
            counts[np.uint16(owner[later]), np.uint64(lag)] += 1
