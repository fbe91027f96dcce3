"""The spikes of one recording, with what was shown during it."""

from dataclasses import dataclass, field, fields
from pathlib import Path

import msgspec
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
    group: NDArray[np.str_]  # what a contrast compares: the stimulus, or a column of the trials

    def __len__(self) -> int:
        return len(self.id)

    def select(self, rows: np.ndarray) -> Presentations:
        return Presentations(**{name: column[rows] for name, column in vars(self).items()})


@dataclass(frozen=True, eq=False)
class Recording:
    """The `units` of one recording, their `areas` and spike times, and its `presentations`."""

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
    dropped_units: dict[str, int] = field(default_factory=dict)
    dropped_presentations: dict[str, int] = field(default_factory=dict)
    time_blocks: bool = False  # the presentations are blocks of time, locked to no event
    depths: dict[str, float] = field(default_factory=dict)  # by unit; larger is deeper

    def spikes_of(self, unit: int) -> NDArray[np.float64]:
        """One unit's spikes.

        Args:
            unit: Its position in `units`.
        Returns:
            Its sorted spike times, in seconds.
        """
        return self.spike_times[self.unit_offsets[unit] : self.unit_offsets[unit + 1]]

    def save(self, path: Path) -> None:
        """Write NumPy arrays one after another, and then the bare spike times."""
        plain = {name: value for name, value in vars(self).items() if name not in _NOT_PLAIN}
        arrays = [*vars(self.presentations).values(), *(getattr(self, name) for name in _ARRAYS)]
        with path.open("wb") as file:
            for array in (np.frombuffer(msgspec.json.encode(plain), np.uint8), *arrays):
                np.save(file, array, allow_pickle=False)
            file.write(bytes(-file.tell() % 8))  # aligns the times
            self.spike_times.astype(np.float64, copy=False).tofile(file)

    @classmethod
    def load(cls, path: Path) -> Recording:
        """The spike times are mapped, not read, so a job pays only for those that it uses."""
        with path.open("rb") as file:
            plain = msgspec.json.decode(np.load(file).tobytes())
            presentations = Presentations(*(np.load(file) for _ in fields(Presentations)))
            arrays = {name: np.load(file) for name in _ARRAYS}
            offset = file.tell() + -file.tell() % 8
        times = np.asarray(np.memmap(path, np.float64, mode="c", offset=offset))
        plain = {name: tuple(v) if isinstance(v, list) else v for name, v in plain.items()}
        return cls(presentations=presentations, spike_times=times, **plain, **arrays)


_ARRAYS = ("unit_offsets", "invalid_times", "invalid_units")
_NOT_PLAIN = (*_ARRAYS, "presentations", "spike_times")
