"""Spikes that are in memory already: pynapple's and SpikeInterface's objects, or plain arrays."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tensift.errors import InputError
from tensift.spikes.read.side_tables import ALIASES
from tensift.spikes.read.source import Source, Units, as_text, label_faults
from tensift.tables import as_number, match_columns

GIVEN = Path("The given object")  # for messages


def source_of(spikes: Any) -> Source:
    """Objects are known by their methods, so that neither library need be installed."""
    columns: dict[str, Any] = {}
    if hasattr(spikes, "get_unit_spike_train"):
        if spikes.get_num_segments() > 1:
            raise InputError(
                "The sorting has several segments, each on its own clock. Choose one with "
                "select_segment_sorting."
            )
        trains = {
            unit: spikes.get_unit_spike_train(unit, return_times=True)
            for unit in spikes.get_unit_ids()
        }
        columns = {key: spikes.get_property(key) for key in spikes.get_property_keys()}
    elif isinstance(spikes, Mapping) or hasattr(spikes, "to_tsd"):  # as a TsGroup has
        trains = {
            unit: own.times() if hasattr(own, "time_support") else own
            for unit, own in spikes.items()
        }
        columns = dict(getattr(spikes, "metadata", {}))
    else:
        trains = dict(enumerate(spikes)) if np.iterable(spikes) else {}
    times = [_in_seconds(own) for own in trains.values()]
    if not times:
        raise InputError("Give a path, or spike times for each unit: see `help(read_spikes)`.")
    names = list(map(str, trains))
    keys = match_columns(list(columns), ["area", "depth"], ALIASES)
    texts = {
        key: as_text(own).tolist()
        for key, own in zip(keys, columns.values(), strict=True)
        if np.ndim(own) == 1
    }
    units = Units(
        names, np.array(list(map(len, times))), lambda kept: (times[unit] for unit in kept)
    )
    units.areas = dict(zip(names, texts.get("area", ()), strict=False))
    units.depths = dict(zip(names, map(as_number, texts.get("depth", ())), strict=False))
    units.faults = label_faults(names, texts)
    return Source(units)


def _in_seconds(train: Any) -> np.ndarray:
    # Neo's trains have units.
    values = np.asarray(train.rescale("s") if hasattr(train, "rescale") else train)
    if values.ndim != 1 or values.dtype.kind not in "iuf":
        raise InputError(
            f"Each unit needs a flat array of spike times, not {values.dtype} of shape "
            f"{values.shape}."
        )
    return values


def saved_table(table: Any, path: Path) -> Path:
    """A DataFrame or pynapple's intervals as a file, so that one reader checks all tables."""
    frame = table.as_dataframe() if hasattr(table, "as_dataframe") else table
    frame.to_csv(path, sep="\t", index=bool(frame.index.name))
    return path
