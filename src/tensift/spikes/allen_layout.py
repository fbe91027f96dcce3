"""Writes simulated spikes as an NWB file in the Allen layout, which allensdk can open too."""

import uuid
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from tensift.hdf5 import open_hdf5
from tensift.spikes.read.allen import TABLE_SUFFIX

Columns = Mapping[str, Any]

START = "2020-01-01T00:00:00+00:00"
FIRST_UNIT_ID, FIRST_ELECTRODE_ID, FIRST_PROBE_ID = 950_000_000, 850_000_000, 800_000_000


def write_session(
    path: Path,
    trains: Sequence[np.ndarray],
    units: Columns,
    stimuli: Mapping[str, Columns],
    invalid_times: Columns | None = None,
) -> None:
    """Write unit i, with id `FIRST_UNIT_ID + i`, on an electrode of its own.

    `units` has the columns `location` and `probe`, and any quality metrics that are to be poor.
    Each stimulus, and `invalid_times`, has the columns of an intervals table.
    """
    with open_hdf5(path, "w") as file:
        _mark(file, "NWBFile", nwb_version="2.2.5")
        file["identifier"], file["session_description"] = "1", "Simulated by Tensift"
        file["session_start_time"] = file["timestamps_reference_time"] = START
        file["file_create_date"] = [START]
        for name in (
            "acquisition",
            "analysis",
            "processing",
            "stimulus/presentation",
            "stimulus/templates",
        ):
            file.create_group(name)
        _write_electrodes(file, units)
        _write_units(file, trains, units)
        tables = {
            name + TABLE_SUFFIX: {
                "stimulus_name": [name] * len(columns["start_time"]),
                "stimulus_block": np.full(len(columns["start_time"]), float(index)),
                "stimulus_index": np.full(len(columns["start_time"]), index),
                **columns,
            }
            for index, (name, columns) in enumerate(stimuli.items())
        }
        for name, columns in (
            tables | ({"invalid_times": invalid_times} if invalid_times else {})
        ).items():
            _write_table(file, f"intervals/{name}", "TimeIntervals", 0, columns)


def _write_electrodes(file: h5py.File, units: Columns) -> None:
    probes, owners = np.unique(units["probe"], return_inverse=True)
    groups = []
    for probe_id, probe in enumerate(probes.tolist(), start=FIRST_PROBE_ID):
        device = file.create_group(f"general/devices/{probe}")
        _mark(device, "EcephysProbe", probe_id=probe_id, sampling_rate=30_000.0)
        group = file.create_group(f"general/extracellular_ephys/{probe}")
        details = {"location": "", "has_lfp_data": False, "lfp_sampling_rate": np.nan}
        _mark(group, "EcephysElectrodeGroup", description="", probe_id=probe_id, **details)
        group["device"] = h5py.SoftLink(device.name)
        groups.append(group.ref)
    size = len(owners)
    columns = dict.fromkeys(("x", "y", "z", "imp"), np.full(size, np.nan)) | {
        "location": units["location"],
        "filtering": ["none"] * size,
        "group": np.array(groups, h5py.ref_dtype)[owners],
        "group_name": units["probe"],
        "probe_id": FIRST_PROBE_ID + owners,
        "local_index": np.arange(size),
        "probe_vertical_position": 20 * np.arange(size),
        "probe_horizontal_position": np.zeros(size, int),
        "valid_data": units.get("valid_data", np.ones(size, bool)),
    }
    name = "general/extracellular_ephys/electrodes"
    _write_table(file, name, "DynamicTable", FIRST_ELECTRODE_ID, columns)


def _write_units(file: h5py.File, trains: Sequence[np.ndarray], units: Columns) -> None:
    size = len(trains)
    good = {
        "quality": "good",
        "amplitude_cutoff": 0.01,
        "presence_ratio": 0.99,
        "isi_violations": 0.05,
    }
    columns = {name: units.get(name, [value] * size) for name, value in good.items()} | {
        "peak_channel_id": FIRST_ELECTRODE_ID + np.arange(size),
        "local_index": np.arange(size),
        "cluster_id": np.arange(size),
        "firing_rate": np.full(size, np.nan),
        "spike_times": tuple(trains),
        "spike_amplitudes": tuple(np.broadcast_to(1e-4, len(train)) for train in trains),
        "waveform_mean": (np.zeros((2, 4)),) * size,
    }
    _write_table(file, "units", "Units", FIRST_UNIT_ID, columns)


def _write_table(file: h5py.File, name: str, kind: str, first_id: int, columns: Columns) -> None:
    """A column that is a tuple is ragged: it has any number of values in each row."""
    table = file.create_group(name)
    _mark(table, kind, description="", colnames=list(columns))
    size = len(next(iter(columns.values())))
    _mark(table.create_dataset("id", data=first_id + np.arange(size)), "ElementIdentifiers")
    for column, values in columns.items():
        flat = np.concatenate(values) if isinstance(values, tuple) else np.asarray(values)
        stored = flat.astype(h5py.string_dtype()) if flat.dtype.kind == "U" else flat
        _mark(table.create_dataset(column, data=stored), "VectorData", description="")
        if isinstance(values, tuple):
            ends = np.cumsum([len(row) for row in values], dtype=np.uint64)
            index = table.create_dataset(f"{column}_index", data=ends)
            _mark(index, "VectorIndex", description="", target=table[column].ref)


def _mark(node: h5py.HLObject, kind: str, **attributes: Any) -> None:
    """Give a group or data set its NWB type."""
    namespace = "core" if kind in ("NWBFile", "TimeIntervals", "Units") else "hdmf-common"
    node.attrs.update(
        attributes,
        neurodata_type=kind,
        namespace="ndx-aibs-ecephys" if kind.startswith("Ecephys") else namespace,
        object_id=str(uuid.uuid5(uuid.NAMESPACE_URL, node.name)),
    )
