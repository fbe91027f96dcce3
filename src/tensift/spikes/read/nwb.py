"""Any NWB file that has a units table."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import h5py
import numpy as np

from tensift.errors import InputError, listing
from tensift.hdf5 import read_hdf5
from tensift.spikes.read import allen, nwb_tables
from tensift.spikes.read.nwb_tables import ELECTRODES, ragged
from tensift.spikes.read.source import (
    FOREVER,
    InvalidTime,
    Source,
    TrialTable,
    as_text,
    label_faults,
)
from tensift.tables import as_number, column_key

AREA_COLUMNS = r"location|(brain)?(area|region|structure)(acronym)?|acronym|brainlocationacronym.*"


def read_nwb(path: Path, intervals: Sequence[str] | None = None) -> Source:
    with read_hdf5(path, "an NWB file") as file:
        source = allen.read_session(file, path) if allen.is_session(file) else _read(file, path)
        if intervals or source.trials is None:
            source.trials = _trials(file, path, intervals)
        source.invalid_times += nwb_tables.read_invalid_times(file)
    return source


def _read(file: h5py.File, path: Path) -> Source:
    table = nwb_tables.units_table(file, path)
    units, columns = nwb_tables.read_units(file, path), nwb_tables.plain_columns(table)
    units.areas = dict(zip(units.names, _areas(file, table, columns), strict=True))
    units.faults = label_faults(units.names, columns)
    units.depths = dict(zip(units.names, map(as_number, columns.get("depth", ())), strict=False))
    return Source(units, invalid_times=_unobserved(table, units.names))


def _areas(file: h5py.File, table: h5py.Group, columns: dict[str, np.ndarray]) -> list[str]:
    """From the units' own column, or else their first electrode, or else its group."""
    areas = np.full(len(table["id"]), "")
    if own := [name for name in columns if re.fullmatch(AREA_COLUMNS, column_key(name))]:
        areas = columns["location" if "location" in own else own[0]]
    elif "electrodes" in table:
        locations = as_text(file[ELECTRODES]["location"][:])
        areas = as_text(
            [locations[row[0]] if len(row) else "" for row in ragged(table, "electrodes")]
        )
    elif "electrode_group" in table:
        areas = as_text([file[group].attrs["location"] for group in table["electrode_group"][:]])
    return ["" if area.lower() in ("none", "unknown", "nan") else area for area in areas.tolist()]


def _unobserved(table: h5py.Group, names: list[str]) -> list[InvalidTime]:
    """The times outside each unit's `obs_intervals`, when its silence means nothing."""
    if "obs_intervals" not in table:
        return []
    gaps = defaultdict(set)
    for name, observed in zip(names, ragged(table, "obs_intervals"), strict=True):
        if len(observed):
            starts, stops = observed[np.argsort(observed[:, 0])].T
            for gap in zip(
                [-FOREVER, *np.maximum.accumulate(stops)], [*starts, FOREVER], strict=True
            ):
                if gap[0] < gap[1]:
                    gaps[gap].add(name)
    return [InvalidTime(*gap, units=frozenset(units)) for gap, units in gaps.items()]


def _trials(file: h5py.File, path: Path, wanted: Sequence[str] | None) -> TrialTable | None:
    tables = {
        name: table
        for name, table in file.get("intervals", {}).items()
        if name != "invalid_times" and len(table["start_time"])
    }
    if unknown := [name for name in wanted or () if name not in tables]:
        raise InputError(
            f"{path} has no intervals table '{unknown[0]}'. It has: {listing(tables) or 'none'}."
        )
    if not wanted:
        others = [name for name in tables if name != "epochs"]
        wanted = ["trials"] if "trials" in tables else others or list(tables)
    if not wanted:
        return None
    trials = nwb_tables.read_intervals({name: tables[name] for name in wanted}, path)
    if list(wanted) == ["epochs"]:
        names = ["+".join(row) or "epochs" for row in nwb_tables.tags(tables["epochs"])]
        trials.columns["stimulus"], trials.are_epochs = np.array(names), True
    return trials
