"""Reads a table of two-valued columns as rows of ±1."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from tensift import tables
from tensift.containers.samples import Samples
from tensift.errors import InputError, listing, suggestion
from tensift.hypergraph.outputs import Tally
from tensift.hypergraph.settings import TableSettings

Value = float | str  # spellings of one number, or of one word in any letter case, are one value

MISSING = tables.MISSING | {"?", "."}
# Spreadsheets' other ways to write -1.
NUMBERS = {"(1)": -1.0, "1-": -1.0}
LOW_WORDS = ("false", "f", "no", "n", "off", "absent", "-")
COMMON_CODES = {0.0, 1.0, -1.0, "true", "false"}


def read_binary_table(settings: TableSettings) -> tuple[Samples, list[Tally]]:
    """The complete rows as ±1, with notes on the coding and on what was left out."""
    path = Path(settings.input)
    header = settings.header == "yes" or (settings.header == "auto" and _has_header(path))
    table = tables.read_table(path, header=header)
    titles = table.attrs["titles"]
    notes = [f"Passed over these lines above the table: {listing(titles)}."] if titles else []
    if not header:
        notes.append("The table has no header, so its columns are named by their place.")
    labels = {}
    if settings.groups:
        labels["groups"], names = pd.factorize(
            table.pop(tables.column_named(settings.groups, list(table), path))
        )
    values = {name: _values(table[name]) for name in table if name not in _ignored(table, settings)}
    left_out = dict.fromkeys(set(table) - set(values), "ignored")
    left_out |= {name: "empty" for name, (distinct, _) in values.items() if not distinct}
    row_names = _row_name_column(values, table)
    if row_names:
        left_out[row_names] = "names of the rows"
        notes.append(f"The column '{row_names}' names the rows.")
    if empty := [name for name, reason in left_out.items() if reason == "empty"]:
        notes.append(f"Left out empty columns: {listing(empty)}.")
    columns = {name: column for name, column in values.items() if name not in left_out}
    _check_two_valued(columns, table, path)
    signs = _signs({name: distinct for name, (distinct, _) in columns.items()}, settings)
    # Code -1, of a missing value, picks the 0 at the end.
    x = np.column_stack(
        [
            np.array([*signs[name].values(), 0], np.int8)[codes]
            for name, (_, codes) in columns.items()
        ]
    )
    complete = np.asarray(x.all(axis=1))
    notes = [*_codings(signs), *notes, *_missing_rows(table, complete, row_names, path)]
    if all(len(coding) == 1 for coding in signs.values()):
        raise InputError(
            f"No column of {path} has two values. An empty cell counts as missing: if it means "
            "'no', fill it in."
        )
    samples = Samples(
        name="",
        x=x[complete],
        nodes=tuple(columns),
        units_total=len(columns),
        rows_total=len(table),
        notes=tuple(notes),
    )
    if labels:
        groups = labels["groups"][complete]
        samples = replace(samples, groups=groups, group_names=tuple(names), strata=groups[:, None])
    reasons = list(left_out.values())
    return samples, [
        Tally("rows", len(samples.x), {"missing value": int((~complete).sum())}),
        Tally("columns", len(columns), {reason: reasons.count(reason) for reason in reasons}),
    ]


def _value(cell: str) -> Value | None:
    word = cell.casefold()
    if word in MISSING:
        return None
    number = tables.as_number(word.replace("−", "-").replace(",", "."))
    return number if np.isfinite(number) else NUMBERS.get(word, word)


def _values(column: pd.Series) -> tuple[list[Value], np.ndarray]:
    """A column's distinct values, and each cell's place among them: -1 if it is missing."""
    codes, spellings = pd.factorize(column)
    places: dict[Value, int] = {}
    meanings = [_value(spelling) for spelling in spellings]
    recoded = [-1 if v is None else places.setdefault(v, len(places)) for v in meanings]
    return list(places), np.array(recoded, np.int32)[codes]


def _has_header(path: Path) -> bool:
    """Whether the first row holds anything but the values of the two-valued columns below it."""
    if tables.is_parquet(path):
        return True
    first, *below = tables.first_rows(path)
    columns = [
        {_value(row[place]) for row in below if place < len(row)} - {None}
        for place in range(len(first))
    ]
    coded = [place for place, seen in enumerate(columns) if 0 < len(seen) <= 2]
    codes = set().union(COMMON_CODES, *(columns[place] for place in coded), [None])
    strange = sum(_value(first[place]) not in codes for place in coded)
    # One strange cell is enough for a header such as 0, 1, 2, but not among repeated values.
    return 2 * strange >= len(coded) or (strange > 0 and len(set(first)) == len(first))


def _ignored(table: pd.DataFrame, settings: TableSettings) -> tuple[str, ...]:
    for name in settings.ignore:
        if name not in table:
            raise InputError(
                f"{settings.input} has no column '{name}' to ignore. {suggestion(name, table)}"
            )
    return settings.ignore


def _row_name_column(
    values: dict[str, tuple[list[Value], np.ndarray]], table: pd.DataFrame
) -> str | None:
    """The first column if most of its values differ, or else one in which all do."""
    for place, name in enumerate(values):
        if len(values[name][0]) > 2:
            distinct = table[name].nunique()
            if distinct == len(table) or (place == 0 and distinct > max(len(table) / 2, 3)):
                return name
    return None


def _check_two_valued(
    columns: dict[str, tuple[list[Value], np.ndarray]], table: pd.DataFrame, path: Path
) -> None:
    for name, (distinct, codes) in columns.items():
        if len(distinct) > 2:
            rarest = np.flatnonzero(codes == np.bincount(codes[codes >= 0]).argmin())[0]
            raise InputError(
                f"{path}: the column '{name}' has {len(distinct):,} values "
                f"({listing(map(_spelled, distinct), 5)}), and may have only two. The rarest is "
                f"'{table[name].iloc[rarest]}', in row {table.index[rarest]}. Correct it, leave "
                "missing values empty, or leave the column out with --ignore."
            )
    if len(columns) < 2:
        raise InputError(f"{path} needs at least two two-valued columns, and has {len(columns)}.")


def _signs(columns: dict[str, list[Value]], settings: TableSettings) -> dict[str, dict[Value, int]]:
    """Each column's values, in their order, with their signs."""
    present = {value for values in columns.values() for value in values}
    chosen = {_value(word) for word in settings.positive or ()}
    if not chosen <= present:
        raise InputError(
            f"{settings.input} does not hold every value of --positive "
            f"({listing(settings.positive or ())}). It holds: "
            f"{listing(sorted(map(_spelled, present)))}."
        )
    signs = {}
    elsewhere: dict[Value, int] = {}
    for name, values in columns.items():
        if len(values) == 2:
            high = max(values, key=lambda v: (v in chosen, v == "+", isinstance(v, str), v))
            if chosen >= set(values):
                raise InputError(f"--positive names both values of the column '{name}'.")
            signs[name] = {value: 1 if value == high else -1 for value in values}
            elsewhere |= signs[name]
    # A constant column follows the other columns' coding.
    return {
        name: signs.get(name)
        or {values[0]: elsewhere.get(values[0], _lone_sign(values[0], chosen))}
        for name, values in columns.items()
    }


def _lone_sign(value: Value, chosen: set[Value | None]) -> int:
    is_low = value in LOW_WORDS if isinstance(value, str) else value <= 0
    return -1 if is_low and value not in chosen else 1


def _spelled(value: Value) -> str:
    return value if isinstance(value, str) else f"{value:.15g}"


def _codings(signs: dict[str, dict[Value, int]]) -> list[str]:
    groups = defaultdict(list)
    for name, coding in signs.items():
        if len(coding) == 2:
            high, low = sorted(coding, key=coding.__getitem__, reverse=True)
            groups[f"'{_spelled(high)}' is +1 and '{_spelled(low)}' is −1"].append(name)
    described = "; ".join(
        coding if len(groups) == 1 else f"{coding} in {listing(names)}"
        for coding, names in groups.items()
    )
    return [f"Coding: {described}. This sets the sign of odd orders."] if groups else []


def _missing_rows(
    table: pd.DataFrame, complete: np.ndarray, row_names: str | None, path: Path
) -> list[str]:
    if complete.all():
        return []
    if not complete.any():
        raise InputError(
            f"Every row of {path} has a missing value, and missing values are never guessed. Fill "
            "the cells in, or leave out the columns that have many with --ignore."
        )
    rows = [str(row) for row in table.index[~complete]]
    if row_names:
        names = table[row_names][~complete]
        rows = [f"{row} ({name})" for row, name in zip(rows, names, strict=True)]
    return [
        f"Left out {len(rows):,} of {len(table):,} rows for missing values. By their number in the "
        f"file: {listing(rows, 1000)}."
    ]
