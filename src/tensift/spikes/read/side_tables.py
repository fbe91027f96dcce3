"""The small tables that go with spikes: presentations, units and invalid times."""

import re
from pathlib import Path

import numpy as np

from tensift.errors import InputError
from tensift.spikes.read.source import (
    InvalidTime,
    TrialTable,
    check_distinct,
    label_faults,
    unit_names,
)
from tensift.spikes.settings import TimeUnit
from tensift.tables import column_key, numbers, read_table

UNIT_WORDS: dict[TimeUnit, tuple[str, ...]] = {
    "s": ("s", "sec", "secs", "seconds"),
    "ms": ("ms", "msec", "milliseconds"),
    "us": ("us", "µs", "usec", "microseconds"),
    "samples": ("sample", "samples"),
}


def _timed(*names: str) -> tuple[str, ...]:
    """The names, also with a unit: `time`, `time_ms` and `Time (ms)`."""
    words = [word for spellings in UNIT_WORDS.values() for word in spellings]
    return (*names, *(f"{name} {word}" for name in names for word in words))


ALIASES = {
    "unit_id": ("unit", "cluster_id", "cluster", "neuron", "neuron_id", "cell", "cell_id", "id"),
    "area": (
        "structure_acronym",
        "acronym",
        "ecephys_structure_acronym",
        "brain_area",
        "brain_region",
        "region",
        "location",
    ),
    "probe": ("probe_description", "probe_name"),
    "time": (*_timed("spike_time", "time", "spike_times", "timestamp", "t"), "sample", "samples"),
    "trial": (
        *(f"trial {word}" for word in ("id", "number", "num", "no", "index", "idx")),
        *("trials", "repeat", "repetition", "sweep", "stimulus_presentation_id"),
    ),
    "start_time": _timed(
        "start_time",
        "start",
        "onset",
        "onset_time",
        "event_time",
        "time",
        "trial_start",
        "intervals_0",
    ),
    "stop_time": _timed(
        "stop_time", "stop", "end_time", "end", "offset", "offset_time", "trial_end", "intervals_1"
    ),
    "duration": _timed("duration"),
    "stimulus": ("stimulus_name",),
}


def stated_unit(header: str) -> TimeUnit | None:
    key = column_key(header)
    endings = {column_key(word): unit for unit, words in UNIT_WORDS.items() for word in words}
    found = [ending for ending in endings if key.endswith(ending)]
    return endings[max(found, key=len)] if found else None


DEPTHS = {"probe_vertical_position": -1, "depth": 1}  # the first counts up from the probe's tip
TIMES = ("start_time", "stop_time", "duration")


def read_presentations(path: Path) -> TrialTable:
    table = read_table(path, required=TIMES[:1], optional=(*TIMES[1:], "stimulus"), aliases=ALIASES)
    times = {name: numbers(table, name, path, gaps=True) for name in TIMES[:2] if name in table}
    if "stop_time" not in table and "duration" in table:
        times["duration"] = numbers(table, "duration", path, gaps=True)
    units = {stated_unit(table.attrs["headers"][name]) or "s" for name in times}
    if len(units) > 1:
        headers = " and ".join(f"'{table.attrs['headers'][name]}'" for name in times)
        raise InputError(f"In {path}, {headers} must be in one unit of time, and both say which.")
    start = times["start_time"]
    stop = start + times["duration"] if "duration" in times else times.get("stop_time")
    columns = {name: np.array(table[name].tolist(), str) for name in table if name not in times}
    return TrialTable(path, start, stop, columns, units.pop())


def read_unit_table(path: Path) -> dict[str, dict[str, str]]:
    """Each listed unit's `area`, `probe`, depth and `fault`, where the table has them."""
    optional = ["area", "probe", *DEPTHS]
    table = read_table(path, required=["unit_id"], optional=optional, aliases=ALIASES)
    if (unnamed := table["unit_id"] == "").any():
        raise InputError(f"{path}, row {table.index[unnamed][0]}: the unit has no id.")
    names = unit_names(table["unit_id"])
    check_distinct(names, path)
    faults = label_faults(names, table.drop(columns="unit_id").to_dict("list"))
    table = table.assign(fault=[faults.get(name, "") for name in names])
    known = [name for name in (*optional, "fault") if name in table]
    return {
        unit: dict(zip(known, row, strict=True))
        for unit, row in zip(names, table[known].to_numpy().tolist(), strict=True)
    }


def read_invalid_times(path: Path) -> list[InvalidTime]:
    table = read_table(path, required=TIMES[:2], optional=["tags"], aliases=ALIASES)
    start, stop = (numbers(table, name, path) for name in TIMES[:2])
    tags = table["tags"] if "tags" in table else [""] * len(table)
    # allensdk prints tags as a list, with brackets and quotes.
    words = [tuple(re.findall(r"[^\s,;'\"\[\]]+", cell)) for cell in tags]
    return [InvalidTime(*row) for row in zip(start, stop, words, strict=True)]
