"""NWB's dynamic tables through h5py, which reads one column without the rest of the file."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import h5py
import numpy as np
from numpy.typing import NDArray

from tensift.errors import InputError, listing
from tensift.hdf5 import read_hdf5
from tensift.spikes.read.source import InvalidTime, TrialTable, Units, as_text

ELECTRODES = "general/extracellular_ephys/electrodes"


def ragged(table: h5py.Group, column: str) -> list[np.ndarray]:
    """A column that has any number of values in each row."""
    values = table[column][:]
    if f"{column}_index" not in table:
        return list(values[:, None])
    return np.split(values, table[f"{column}_index"][:].astype(np.int64))[:-1]


def tags(table: h5py.Group) -> list[tuple[str, ...]]:
    if "tags" not in table:
        return [()] * len(table["start_time"])
    return [tuple(as_text(row).tolist()) for row in ragged(table, "tags")]


def units_table(file: h5py.File, path: Path) -> h5py.Group:
    """That at the root, or else the one in a processing module."""
    if "units/spike_times" in file:
        return file["units"]
    members = (own for module in file.get("processing", {}).values() for own in module.values())
    found = [own for own in members if isinstance(own, h5py.Group) and "spike_times" in own]
    if not found:
        raise InputError(f"{path} has no units table with spike times: it holds no sorted spikes.")
    if len(found) > 1:
        raise InputError(
            f"{path} has several units tables: {listing(own.name for own in found)}. Load one "
            "with pynwb, and give its trains to `read_spikes`."
        )
    return found[0]


def read_units(file: h5py.File, path: Path, order: np.ndarray | None = None) -> Units:
    """The units table's names and spikes, in the file's order unless another is given."""
    table = units_table(file, path)
    ends, place = table["spike_times_index"][:].astype(np.int64), table["spike_times"].name
    counts, names = np.diff(ends, prepend=0), as_text(table["id"][:])
    if len(ends) != len(names) or (counts < 0).any() or counts.sum() != file[place].size:
        raise InputError(f"{path} is damaged: its index of spike times does not match its units.")
    if order is not None:
        ends, counts, names = ends[order], counts[order], names[order]

    def fetch(units: Iterable[int]) -> Iterator[np.ndarray]:
        with read_hdf5(path, "an NWB file") as reopened:
            times = reopened[place]
            for unit in units:
                yield times[ends[unit] - counts[unit] : ends[unit]]

    return Units(names.tolist(), counts, fetch)


def read_intervals(tables: dict[str, h5py.Group], path: Path) -> TrialTable:
    """Join intervals tables. A table that names no stimulus is one, under its key in `tables`."""
    parts = [plain_columns(table) for table in tables.values()]
    sizes = [len(table["start_time"]) for table in tables.values()]
    for name, part, size in zip(tables, parts, sizes, strict=True):
        if "stimulus" not in part:
            part["stimulus"] = part.pop("stimulus_name", np.full(size, name))
    columns = {
        name: np.concatenate(
            [part.get(name, np.full(size, "")) for part, size in zip(parts, sizes, strict=True)]
        )
        for name in dict.fromkeys(name for part in parts for name in part)
    }
    start, stop = (
        np.concatenate([table[name][:] for table in tables.values()], dtype=np.float64)
        for name in ("start_time", "stop_time")
    )
    return TrialTable(path, start, stop, columns)


def plain_columns(table: h5py.Group) -> dict[str, NDArray[np.str_]]:
    """As text, the columns that have one value in each row, other than references and times."""
    return {
        name: as_text(column[:])
        for name, column in table.items()
        if name not in ("id", "start_time", "stop_time")
        and isinstance(column, h5py.Dataset)
        and f"{name}_index" not in table
        and "target" not in column.attrs  # which marks the index of a ragged column
        and column.ndim <= 2
        and "waveform" not in name
        and column.shape[:1] == table["id" if "id" in table else "start_time"].shape
        and (column.dtype.kind in "biuf" or h5py.check_string_dtype(column.dtype))
    }


def read_invalid_times(file: h5py.File) -> list[InvalidTime]:
    if (table := file.get("intervals/invalid_times")) is None:
        return []
    rows = zip(table["start_time"][:], table["stop_time"][:], tags(table), strict=True)
    return [InvalidTime(*row) for row in rows]
