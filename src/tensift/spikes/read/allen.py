"""Allen Visual Coding sessions, with allensdk's unit filters, areas and names of stimuli."""

import re
from pathlib import Path

import h5py
import numpy as np

from tensift.errors import InputError
from tensift.spikes.read import nwb_tables
from tensift.spikes.read.nwb_tables import ELECTRODES
from tensift.spikes.read.source import Source, TrialTable, Units, as_text

TABLE_SUFFIX = "_presentations"
NUMBERS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
STIMULUS_NAMES = {
    "": "spontaneous",
    "Natural Images": "natural_scenes",
    "Natural_Images_Sequential": "natural_scenes_sequential",
    "Natural_Images_Shuffled": "natural_scenes_shuffled",
    "contrast_response": "drifting_gratings_contrast",
    "drifting_gratings_more_repeats": "drifting_gratings_75_repeats",
    "flash_250ms": "flashes",
    "gabor_20_deg_250ms": "gabors",
    "motion_stimulus": "dot_motion",
    "natural_movie_shuffled": "natural_movie_one_shuffled",
}


def is_session(file: h5py.File) -> bool:
    return "units/peak_channel_id" in file and any(
        f"{ELECTRODES}/{column}" in file for column in ("valid_data", "manual_structure_acronym")
    )


def read_session(file: h5py.File, path: Path) -> Source:
    if "manual_structure_acronym" in file[ELECTRODES]:
        raise InputError(
            f"{path} is an Allen session in the layout from before June 2020. Download it again."
        )
    return Source(_units(file, path), _presentations(file, path))


def _units(file: h5py.File, path: Path) -> Units:
    table, electrodes = file["units"], file[ELECTRODES]
    row_of = {id_: row for row, id_ in enumerate(electrodes["id"][:].tolist())}
    rows = np.array([row_of.get(id_, -1) for id_ in table["peak_channel_id"][:].tolist()], int)
    locations = np.where(rows < 0, "", as_text(electrodes["location"][:])[rows])
    areas = ["" if name == "None" else name.split("-")[0] for name in locations.tolist()]
    probes = as_text(electrodes["group_name"][:])[rows]
    # Written so that a missing metric fails, as in allensdk. A unit counts under its first fault.
    passes = {
        "on no known electrode": rows >= 0,
        "on an invalid electrode": electrodes["valid_data"][:][rows].astype(bool),
        "outside the brain": np.array(areas) != "",
        "quality is not good": as_text(table["quality"][:]) == "good",
        "amplitude cutoff above 0.1": table["amplitude_cutoff"][:] <= 0.1,
        "presence ratio below 0.95": table["presence_ratio"][:] >= 0.95,
        "ISI violations above 0.5": table["isi_violations"][:] <= 0.5,
    }
    across, along = (
        electrodes[f"probe_{way}_position"][:][rows] for way in ("horizontal", "vertical")
    )
    units = nwb_tables.read_units(file, path, order=np.lexsort((across, along, probes)))
    names = as_text(table["id"][:])
    units.areas = dict(zip(names.tolist(), areas, strict=True))
    units.probes = dict(zip(names.tolist(), probes.tolist(), strict=True))
    units.depths = dict(zip(names.tolist(), (-1.0 * along).tolist(), strict=True))
    for fault, passed in reversed(passes.items()):
        units.faults |= dict.fromkeys(names[~passed].tolist(), fault)
    return units


def _presentations(file: h5py.File, path: Path) -> TrialTable | None:
    tables = {
        name.removesuffix(TABLE_SUFFIX): table
        for name, table in file.get("intervals", {}).items()
        if name.endswith(TABLE_SUFFIX)
    }
    if not tables:
        return None
    trials = nwb_tables.read_intervals(tables, path)
    names, rows = np.unique(trials.columns["stimulus"], return_inverse=True)
    trials.columns["stimulus"] = np.array([_stimulus_name(str(name)) for name in names])[rows]
    trials.is_design = True
    return trials


def _stimulus_name(name: str) -> str:
    spelled = re.sub(r"(?<=natural_movie_)\d", lambda digit: NUMBERS[int(digit[0])], name)
    return STIMULUS_NAMES.get(spelled, spelled)
