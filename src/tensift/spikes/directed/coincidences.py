"""Tests whether two inputs drive a target more, or less, together than their separate effects.

Separate effects may add or multiply, so a hyperedge must differ from both.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np
from numba import njit

from tensift.spikes.correlograms import Grid

TOGETHER_MS = 5.0  # between the arrivals of two spikes
ALONE_MS = 10.0  # to any other spike, of either input
RESPONSE_MS = (-1.5, 3.0)  # around an arrival
BASELINES_MS = (-24.0, -9.0), (-6.0, 0.0)  # the state, and fast common input, before the spikes
TOLERANCE = 0.2  # of the separate effects: a target's refractory period alone changes as much
FEWEST = 20  # coincidences, and lone spikes of each input


@dataclass(frozen=True)
class Input:
    ticks: np.ndarray
    lag: int  # ticks from a spike to its arrival


@dataclass(frozen=True)
class Joint:
    z: float
    weight: float  # the target's spikes for each coincidence, beyond the sum of the two effects
    coincidences: np.ndarray  # the tick of the later spike of each
    lag: float  # from that to the later arrival, in ticks


def joint_effect(grid: Grid, one: Input, other: Input, target: np.ndarray) -> Joint | None:
    """None if the inputs coincide, or fire alone, too seldom."""
    alone, inputs = grid.count(ALONE_MS), (one, other)
    # Spikes in bursts are left out, since their effects overlap.
    first, second = (own.ticks[_gaps(own.ticks) > alone] + own.lag for own in inputs)
    if min(len(first), len(second)) < FEWEST:
        return None
    partner = _nearest(second, first)
    together = abs(partner - first) <= grid.count(TOGETHER_MS)
    arrivals = np.array([first[together], partner[together]])
    lone = [
        own[abs(_nearest(rival.ticks + rival.lag, own) - own) > alone]
        for own, rival in ((first, other), (second, one))
    ]
    if min(together.sum(), *map(len, lone)) < FEWEST:
        return None
    spikes = arrivals - np.array([[one.lag], [other.lag]])
    start = np.maximum(arrivals.min(axis=0) + grid.count(RESPONSE_MS[0]), spikes.min(axis=0) + 1)
    stop = arrivals.max(axis=0) + grid.count(RESPONSE_MS[1]) + 1
    seen = np.searchsorted(target, stop) - np.searchsorted(target, start)
    # At each tick of each response, the target's rate at that time from a lone arrival.
    ticks = start[:, None] + np.arange((stop - start).max())
    inside = ticks < stop[:, None]
    profiles = np.array(
        [
            grid.correlogram(own - each.lag, target) / len(own)
            for own, each in zip(lone, inputs, strict=True)
        ]
    )
    rates = np.array(
        [
            profile[grid.reach + (ticks - own[:, None])[inside]]
            for profile, own in zip(profiles, spikes, strict=True)
        ]
    )
    before_both = grid.correlogram(spikes.min(axis=0), target)
    lone_noise = rates.sum(axis=1) @ [len(seen) / len(own) for own in lone]
    squares, z, additive = float(seen @ seen), [], []
    for edges in BASELINES_MS:
        span = slice(*(grid.reach + grid.count(edge) for edge in edges))
        base_count = before_both[span].sum() + 0.5
        base = base_count / len(seen) / len(before_both[span])
        usual = profiles[:, span].mean(axis=1, keepdims=True) + 1e-9
        effects, flat = rates - usual, base * inside.sum()
        additive.append(flat + effects.sum())
        multiplied = base * np.prod(rates / usual, axis=0).sum()
        margin = TOLERANCE * abs(effects.sum(axis=1)).sum()
        for (expected, by_base), side in product(
            [(additive[-1], flat), (multiplied,) * 2], (1, -1)
        ):
            bound = max(expected + side * margin, 0)
            clumping = max(squares / max(seen.sum(), 1), 1)
            variance = clumping * (max(seen.sum(), bound) + lone_noise + by_base**2 / base_count)
            z.append((seen.sum() - bound) / np.sqrt(variance))
    later = spikes.max(axis=0)
    weight = (seen.sum() - additive[0]) / len(seen)
    return Joint(max(min(z), -max(z), 0), weight, later, np.median(arrivals.max(axis=0) - later))


def _gaps(ticks: np.ndarray) -> np.ndarray:
    steps = np.diff(ticks, prepend=-np.inf, append=np.inf)
    return np.minimum(steps[1:], steps[:-1])


@njit(cache=True, nogil=True)
def _nearest(ticks: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Both are sorted, so one pass does the work of many searches."""
    found, place, index = np.empty_like(wanted), 0, 0
    while index < len(wanted):
        after = ticks[min(place + 1, len(ticks) - 1)]
        is_passed = (ticks[place] + after < 2 * wanted[index]) & (place + 1 < len(ticks))
        found[index] = ticks[place]
        place, index = place + is_passed, index + 1 - is_passed
    return found
