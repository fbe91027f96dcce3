"""A simulated session with the paper's areas, units and stimuli, and planted 4-way hyperedges.

During a stimulus, each of its active units is on or off in successive steps of 30 ms. The states of
a planted group's four units multiply to +1, so any three of them are independent. All else is.
"""

from itertools import cycle

import numpy as np

from tensift.containers.spikes import Presentations, Recording
from tensift.paper.plan import ALLEN

UNITS = {
    "VISp": 93, "CA1": 85, "VISrl": 58, "VISl": 56, "VISam": 49, "VISal": 43, "SUB": 41, "CA3": 33,
    "DG": 32, "VISpm": 17, "LGv": 16, "LP": 9, "LGd": 8, "TH": 4, "ZI": 4, "CA2": 3, "POL": 3,
    "ProS": 1,
}  # fmt: skip
# The areas of each group's units. The paper's leading areas lead here too.
PLANTED = {
    "natural_scenes": (
        "VISp VISp VISp VISl", "VISp VISp VISrl LGd", "VISp VISl VISl VISal", "VISp VISl VISrl CA1",
        "VISp VISrl VISam LP", "VISp VISl CA1 SUB", "VISp VISl VISal LGv",
    ),
    "static_gratings": (
        "SUB SUB SUB CA1", "SUB SUB CA1 CA3", "SUB CA1 DG VISp", "SUB CA1 CA3 VISl",
        "SUB VISp VISp LGv", "CA1 DG VISam LP",
    ),
    "gabors": ("LGv LGv LGv VISp", "LGv LGv VISp VISp", "LGv VISp LP LP"),
    "flashes": ("VISam VISam CA3 CA3", "VISam VISam CA3 VISp", "VISam CA3 CA3 LGv"),
}  # fmt: skip
# Of the 44 units that are active under any stimulus.
ACTIVE = {
    "VISp": 9, "SUB": 6, "VISl": 4, "CA1": 3, "LGv": 5, "VISrl": 2, "VISam": 5, "CA3": 5, "LP": 2,
    "VISal": 1, "DG": 1, "LGd": 1,
}  # fmt: skip
DURATION_S, BIN_S, STEP_BINS = 0.25, 0.01, 3
CHANCE = (0.08, 0.85)  # of a spike in a bin, when off and when on
QUIET_HZ = 0.5
QUICK_PRESENTATIONS = 400


def simulated_session(seed: int | None, quick: bool) -> Recording:
    rng, areas = np.random.default_rng(seed), np.repeat(list(UNITS), list(UNITS.values()))
    pools = {area: np.flatnonzero(areas == area)[:count] for area, count in ACTIVE.items()}
    sizes = [
        min(own.rows_total, QUICK_PRESENTATIONS) if quick else own.rows_total
        for own in ALLEN.values()
    ]
    stimulus = np.repeat(list(ALLEN), sizes)
    start = 1 + 2 * DURATION_S * np.arange(len(stimulus))
    trains = [[rng.uniform(0, start[-1] + 1, rng.poisson(QUIET_HZ * start[-1]))] for _ in areas]
    n_bins = round(DURATION_S / BIN_S)
    for name, published in ALLEN.items():
        groups, onsets = _groups(PLANTED[name], pools), start[stimulus == name]
        members = np.unique(groups)
        others = rng.permutation(np.setdiff1d(np.concatenate([*pools.values()]), members))
        active = np.r_[members, others][: published.units]
        states = {unit: rng.choice([-1, 1], (len(onsets), n_bins)) for unit in active}
        _constrain(states, groups)
        steps = (np.arange(n_bins) + rng.integers(STEP_BINS, size=(len(onsets), 1))) // STEP_BINS
        for unit, state in states.items():
            is_on = np.take_along_axis(state, steps, axis=1) > 0
            trial, place = np.nonzero(rng.random(is_on.shape) < np.where(is_on, *CHANCE[::-1]))
            trains[unit].append(onsets[trial] + (place + rng.random(len(place))) * BIN_S)
    times = [np.sort(np.concatenate(parts)) for parts in trains]
    condition = np.repeat(np.arange(len(sizes)), sizes)
    return Recording(
        units=tuple(map(str, range(len(areas)))),
        areas=tuple(areas.tolist()),
        unit_offsets=np.cumsum([0, *map(len, times)]),
        spike_times=np.concatenate(times),
        presentations=Presentations(
            np.arange(len(start)), stimulus, start, start + DURATION_S, condition, stimulus
        ),
        invalid_times=np.empty((0, 2)),
        invalid_units=np.empty((0, len(areas)), bool),
    )


def _groups(planted: tuple[str, ...], pools: dict[str, np.ndarray]) -> list[list[int]]:
    """Each area's active units take their places in turn."""
    turns = {area: cycle(units.tolist()) for area, units in pools.items()}
    return [[next(turns[area]) for area in group.split()] for group in planted]


def _constrain(states: dict[int, np.ndarray], groups: list[list[int]]) -> None:
    """In each group, one unit that no earlier group holds follows from the three others."""
    earlier: set[int] = set()
    for group in groups:
        last = max(set(group) - earlier)
        states[last] = np.prod([states[unit] for unit in group if unit != last], axis=0)
        earlier.update(group)
