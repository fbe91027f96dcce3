"""Rows of ±1 that are ready to fit: those of one stimulus, or of one table."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path

import msgspec
import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class SharedSpikes:
    """Two units to which the spike sorter gave the same spikes."""

    unit: str  # the one with fewer spikes, which the default method leaves out
    partner: str
    share: float  # of `unit`'s spikes


@dataclass(frozen=True)
class UnitRate:
    unit: str
    area: str
    rate: float  # spikes a second during the stimulus


@dataclass(frozen=True, eq=False, kw_only=True)
class Samples:
    """Rows of ±1 (`x`) of the units named in `nodes`, with the `trials` and `strata` for a fit.

    `control` is like `x`, without its interactions. If there is nothing to fit, `skipped` says why.
    """

    name: str  # the stimulus; "" for a table
    x: NDArray[np.int8]  # (rows, nodes) of ±1; in a table, 0 is a missing value
    nodes: tuple[str, ...]
    areas: tuple[str, ...] = ()  # one for each node; none for a table
    trials: NDArray[np.int64] | None = None  # rows with one label may be dependent
    strata: NDArray[np.int64] | None = None  # (rows, factors): one label, one field for each node
    groups: NDArray[np.int64] | None = None  # each row's place in `group_names`
    group_names: tuple[str, ...] = ()  # of which a contrast compares two
    control: NDArray[np.int8] | None = None  # like x, with the spikes moved at random
    # (nodes, nodes): the share of coincidences that spike sorting lost; 1 for two parts of a neuron
    losses: NDArray[np.float16] | None = None
    units_total: int = 0  # before inactive and faulty units were left out
    rows_total: int = 0  # before rows were dropped or thinned
    n_trials: int = 0
    n_conditions: int = 0
    window: tuple[float, float] | None = None  # seconds from onset, in whole bins
    timescale: float = 0.0  # seconds of the windows in which each unit's activity is given, if any
    unit_rates: tuple[UnitRate, ...] = ()  # of the inactive units too
    slow_coupling: tuple[float, ...] = ()  # of each node to the others, as a correlation
    shared_spikes: tuple[SharedSpikes, ...] = ()
    notes: tuple[str, ...] = ()  # sentences for the report
    skipped: str = ""  # why there is nothing to fit, as a sentence

    def select(self, rows: np.ndarray) -> Samples:
        own = {name: getattr(self, name) for name in _CODED + _LABELS}
        return replace(self, **{name: v[rows] for name, v in own.items() if v is not None})


_CODED = ("x", "control")
_LABELS = ("trials", "strata", "groups")
_ARRAYS = (*_CODED, *_LABELS, "losses")
_DESCRIBED = {f.name: f.type for f in fields(Samples) if f.name not in _ARRAYS}


def save_samples(all_samples: Sequence[Samples], path: Path) -> None:
    described = [{name: getattr(samples, name) for name in _DESCRIBED} for samples in all_samples]
    text = msgspec.json.encode(described, enc_hook=lambda value: value.item())
    arrays = {"described": np.frombuffer(text, np.uint8)}
    for index, samples in enumerate(all_samples):
        if not samples.x.all():
            arrays[f"{index}.gaps"] = _packed(samples.x == 0)
        for name in _ARRAYS:
            if (values := getattr(samples, name)) is not None:
                stored = _packed(values > 0) if name in _CODED else values
                arrays[f"{index}.{name}"] = stored
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def load_samples(path: Path) -> list[Samples]:
    all_samples = []
    with np.load(path) as arrays:
        for index, plain in enumerate(msgspec.json.decode(arrays["described"].tobytes())):
            values = {name: msgspec.convert(plain[name], kind) for name, kind in _DESCRIBED.items()}
            for name in _ARRAYS:
                if (key := f"{index}.{name}") in arrays:
                    stored = arrays[key]
                    values[name] = _signs(stored) if name in _CODED else stored
            if (key := f"{index}.gaps") in arrays:
                values["x"] *= _signs(arrays[key]) < 0
            all_samples.append(Samples(**values))
    return all_samples


def _packed(flags: np.ndarray) -> np.ndarray:
    """Node by node, as the fit reads them. A last column counts the bits that pad each node's."""
    padding = np.full((flags.shape[1], 1), -len(flags) % 8, np.uint8)
    return np.hstack([np.packbits(flags.T, axis=1), padding])


def _signs(packed: np.ndarray) -> NDArray[np.int8]:
    n_rows = 8 * (packed.shape[1] - 1) - int(packed[:, -1].max(initial=0))
    signs = np.unpackbits(packed, axis=1, count=n_rows).view(np.int8)
    signs += signs
    signs -= 1
    return signs.T
