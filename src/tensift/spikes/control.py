"""The control: spikes moved at random, in ways that keep what the model takes as given."""

import numpy as np
from numba import njit

from tensift.parallel import thread_map
from tensift.spikes.binning import spike_signs

MANY_UNITS = 8  # with fewer active in a window, its bins' totals would give their pairs away
MOVES_PER_SPIKE = 20
PRIOR_SPIKES = 0.5
SHARES = 16  # of the trials, each with its own random numbers, so that threads change nothing


def moved_in_windows(
    signs: np.ndarray, groups: np.ndarray, windows: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Signs (units, trials, bins), with each spike moved within its trial and its window.

    That keeps each unit's slow fluctuations. Moves favour the bins in which the unit spikes in the
    other trials of its group, which keeps its response. Where many units are active, spikes only
    trade places, which keeps each bin's total and so any drive that they share.
    """
    responses = np.zeros((groups.max() + 1, signs.shape[2], len(signs)), np.float32)
    for trial, group in enumerate(groups):
        responses[group] += (signs[:, trial] > 0).T
    edges = np.flatnonzero(np.diff(windows, prepend=-1, append=-1))
    moved = np.empty_like(signs)
    shares = np.array_split(np.arange(len(groups)), SHARES)

    def move(share: tuple[np.ndarray, np.random.Generator]) -> None:
        for trial in share[0]:
            spikes = np.ascontiguousarray(signs[:, trial].T > 0)
            _move(spikes, responses[groups[trial]], edges, share[1])
            moved[:, trial] = spike_signs(spikes).T

    list(thread_map(move, zip(shares, rng.spawn(SHARES), strict=True)))
    return moved


@njit(cache=True, nogil=True)
def _move(
    spikes: np.ndarray, response: np.ndarray, edges: np.ndarray, rng: np.random.Generator
) -> None:
    for window in range(len(edges) - 1):
        on = spikes[edges[window] : edges[window + 1]]
        odds = response[edges[window] : edges[window + 1]] - on + PRIOR_SPIKES
        bins, units = np.nonzero(on)
        trading = np.count_nonzero(on.sum(axis=0)) >= MANY_UNITS
        for move in range(MOVES_PER_SPIKE * len(bins)):
            one, other = move % len(bins), int(rng.random() * len(bins))
            unit, old = units[one], bins[one]
            new = bins[other] if trading else int(rng.random() * len(on))
            if on[new, unit] or (trading and on[old, units[other]]):
                continue
            ratio = odds[new, unit] / odds[old, unit]
            if trading:
                ratio *= odds[old, units[other]] / odds[new, units[other]]
            if rng.random() * (1 + ratio) < ratio:
                on[old, unit], on[new, unit], bins[one] = False, True, new
                if trading:
                    on[new, units[other]], on[old, units[other]], bins[other] = False, True, old
