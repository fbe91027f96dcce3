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

    def __len__(self) -> int:
        return len(self.id)

    def select(self, rows: np.ndarray) -> "Presentations":
        return Presentations(**{name: column[rows] for name, column in vars(self).items()})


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
    dropped_units: dict[str, int] = field(default_factory=dict)
    dropped_presentations: dict[str, int] = field(default_factory=dict)
    time_blocks: bool = False  # the presentations are blocks of time, locked to no event

    def spikes_of(self, unit: int) -> NDArray[np.float64]:
        return self.spike_times[self.unit_offsets[unit] : self.unit_offsets[unit + 1]]

    def save(self, path: Path) -> None:
        """Write NumPy arrays one after another: the checksums of an .npz would triple the time."""
        arrays = {name: getattr(self, name) for name in _ARRAYS}
        plain = {k: v for k, v in vars(self).items() if k not in (*arrays, "presentations")}
        with path.open("wb") as file:
            np.save(file, np.frombuffer(msgspec.json.encode(plain), dtype=np.uint8))
            for array in (*vars(self.presentations).values(), *arrays.values()):
                np.save(file, array, allow_pickle=False)

    @classmethod
    def load(cls, path: Path) -> "Recording":
        with path.open("rb") as file:
            plain = msgspec.json.decode(np.load(file).tobytes())
            presentations = Presentations(*(np.load(file) for _ in fields(Presentations)))
            arrays = {name: np.load(file) for name in _ARRAYS}
        plain = {k: tuple(v) if isinstance(v, list) else v for k, v in plain.items()}
        return cls(presentations=presentations, **plain, **arrays)


_ARRAYS = ("unit_offsets", "invalid_times", "invalid_units", "spike_times")
