"""The spikes of one recording, with what was shown during it."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Presentations:
    """Usable trials, in the order recorded."""

    id: NDArray[np.int64]
    stimulus: NDArray[np.str_]
    start: NDArray[np.float64]  # seconds
    stop: NDArray[np.float64]
    condition: NDArray[np.int64]  # one code for each combination of a stimulus's parameters


@dataclass(frozen=True, eq=False)
class Recording:
    """Sorted spike times of each unit, in seconds."""

    units: tuple[str, ...]
    areas: tuple[str, ...]  # "" where unknown
    unit_offsets: NDArray[np.int64]  # unit u owns spikes offsets[u] to offsets[u + 1]
    spike_times: NDArray[np.float64]
    presentations: Presentations
    invalid_times: NDArray[np.float64]  # (intervals, 2): start and stop of a probe's dropout
    invalid_units: NDArray[np.bool_]  # (intervals, units): the units that each dropout silences
    # Binned input puts spikes at the centres of bins this wide; 0 means exact times.
    time_resolution: float = 0.0
    dropped: dict[str, int] = field(default_factory=dict)  # spikes left out, by reason
    notes: tuple[str, ...] = ()  # sentences for the report
