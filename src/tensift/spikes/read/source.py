"""What a reader finds in its files, before anything is checked or left out."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tensift.errors import InputError
from tensift.spikes.settings import TimeUnit
from tensift.tables import as_number, column_key

MAX_SPIKES = 1_000_000_000
FOREVER = 1e9  # seconds: the open end of an interval
NOT_GOOD = {"noise", "mua", "multi", "multiunit", "bad", "artifact", "artefact"}
OTHER_LABELS = {"good", "single", "singleunit", "su", "sua", "fair", "excellent", "nonsomatic"}
NO_LABEL = {"", "unsorted", "nan", "none", "na", "unknown", "unlabeled", "unlabelled"}
PHY_NUMBERS: dict[float, str] = {0: "noise", 1: "mua", 2: "good"}  # in phy_annotations


@dataclass
class Units:
    names: list[str]
    counts: NDArray[np.int64]  # of spikes
    # Yields the times of the given units, so that those left out are never loaded.
    fetch: Callable[[Iterable[int]], Iterator[np.ndarray]]
    areas: dict[str, str] = field(default_factory=dict)
    probes: dict[str, str] = field(default_factory=dict)
    depths: dict[str, float] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)  # why a unit fails the quality filters
    time_unit: TimeUnit = "s"


@dataclass
class TrialTable:
    path: Path
    start: NDArray[np.float64]
    stop: NDArray[np.float64] | None
    columns: dict[str, NDArray[np.str_]]  # the stimulus, its parameters and whatever else there is
    time_unit: TimeUnit = "s"
    are_epochs: bool = False  # long stretches of a recording, to be cut into blocks
    is_design: bool = False  # every column is known to be a parameter of the stimulus
    faults: dict[str, NDArray[np.bool_]] = field(default_factory=dict)  # rows to drop, by reason


@dataclass
class InvalidTime:
    start: float
    stop: float
    tags: tuple[str, ...] = ()
    units: frozenset[str] | None = None  # where a file names the units and not their probe


@dataclass
class Source:
    units: Units
    trials: TrialTable | None = None
    invalid_times: list[InvalidTime] = field(default_factory=list)
    sample_rate: float | None = None
    time_resolution: float = 0.0
    notes: list[str] = field(default_factory=list)


def label_faults(names: Sequence[str], columns: Mapping[str, Iterable[object]]) -> dict[str, str]:
    """Why units are not good, from any column of labels. A person's overrule Kilosort's."""
    labels: dict[str, str] = {}
    for column in sorted(columns, key=lambda name: not re.search("ks|kilosort", name.lower())):
        cells = list(map(str, columns[column]))
        words = [column_key(cell) for cell in cells]
        if "phyannotation" in column_key(column):
            words = [
                PHY_NUMBERS.get(as_number(cell), word if word.isalpha() else "")
                for cell, word in zip(cells, words, strict=True)
            ]
        given = [word for word in words if word not in NO_LABEL]
        if 2 * sum(word in NOT_GOOD or word in OTHER_LABELS for word in given) > len(given):
            labels |= {
                name: word for name, word in zip(names, words, strict=True) if word not in NO_LABEL
            }
    return {name: f"labelled {word}" for name, word in labels.items() if word in NOT_GOOD}


def check_size(n_spikes: float, path: Path) -> None:
    if n_spikes > MAX_SPIKES:
        raise InputError(
            f"{path} holds {n_spikes:,.0f} spikes, and the limit is {MAX_SPIKES:,}. Split the "
            "recording, or give fewer units."
        )


def check_distinct(names: Iterable[str], path: Path) -> None:
    for name, count in Counter(names).items():
        if count > 1:
            raise InputError(f"{path} has {count} units with the id '{name}'. Ids must differ.")


def grouped_units(names: Sequence[str], owners: np.ndarray, times: np.ndarray) -> Units:
    """Units from a flat list of spikes, in which spike i belongs to `names[owners[i]]`."""
    # NumPy sorts narrow integers in linear time.
    narrow = owners.astype(np.min_scalar_type(len(names)))
    by_unit = times[np.argsort(narrow, kind="stable")]
    counts = np.bincount(narrow, minlength=len(names))
    trains = np.split(by_unit, np.cumsum(counts)[:-1])
    return Units(list(names), counts, lambda units: (trains[unit] for unit in units))


def as_text(values: ArrayLike) -> NDArray[np.str_]:
    """An array of bytes, text or numbers as text, with each row's values joined."""
    array = np.asarray(values)
    if array.dtype.kind in "OS":
        cells = array.ravel().tolist()
        words = [cell.decode() if isinstance(cell, bytes) else str(cell) for cell in cells]
        array = np.array(words, dtype=str).reshape(array.shape)
    if array.ndim > 1:
        return np.array([" ".join(map(str, row.ravel())) for row in array], dtype=str)
    distinct, places = np.unique(array, return_inverse=True)  # formatting each number is slow
    return np.array([str(value) for value in distinct], dtype=str)[places]


def unit_names(names: Iterable[str]) -> list[str]:
    """Names as typed, but `12.0` is `12` if all look so: MATLAB and NumPy save ids as floats."""
    typed = list(names)
    floats = [float(name) for name in typed if re.fullmatch(r"\d+\.0+|\d\.\d+e\+\d\d", name)]
    are_whole = len(floats) == len(typed) and all(map(float.is_integer, floats))
    return [f"{Decimal(name):.0f}" for name in typed] if are_whole else typed
