"""The small tables that go with spikes: presentations, units and invalid times."""

import re
from pathlib import Path

import numpy as np

from tensift.errors import InputError
from tensift.spikes.readers.headers import ALIASES, stated_unit
from tensift.spikes.readers.source import InvalidTime, Trials, check_distinct, unit_names
from tensift.tables import numbers, read_table

TIMES = ("start_time", "stop_time", "duration")


def read_presentations(path: Path) -> Trials:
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
    return Trials(path, start, stop, columns, units.pop())


def read_unit_table(path: Path) -> dict[str, dict[str, str]]:
    """Each listed unit's `area` and `probe`, where the table has them."""
    table = read_table(path, required=["unit_id"], optional=["area", "probe"], aliases=ALIASES)
    if (unnamed := table["unit_id"] == "").any():
        raise InputError(f"{path}, row {table.index[unnamed][0]}: the unit has no id.")
    names = unit_names(table["unit_id"])
    check_distinct(names, path)
    known = [name for name in ("area", "probe") if name in table]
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
