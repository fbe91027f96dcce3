"""Tensift's own tables: written so that a spreadsheet takes no name for a formula, and read."""

import csv
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:  # quoted below, or `inspect.signature` would fail
    import pandas as pd

# Such text gets one more apostrophe in front. A lone sign and a plain number are no formula.
_FORMULA = re.compile(r"'*([=@]|[+-](?![\d.]*([eE][+-]?\d+)?$))")
_NAMES = {
    "cell",
    "nodes",
    "pre",
    "post",
    "unit_id",
    "stimulus",
    "group",
    "group_a",
    "group_b",
    "name",
}


def write_table(path: Path, columns: Mapping[str, Iterable[object]]) -> None:
    """Write columns as tab-separated text. None and NaN are empty; floats keep six digits."""
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(map(_cell, columns))
        writer.writerows(zip(*(map(_cell, column) for column in columns.values()), strict=True))


def _cell(value: object) -> object:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    if isinstance(value, bool | np.bool_):
        return "true" if value else "false"
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else f"{value:.6g}"
    return value


def as_typed(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def _rows(path: Path | str) -> list[list[str]]:
    with Path(path).open(encoding="utf-8", newline="") as file:
        return [list(map(as_typed, row)) for row in csv.reader(file, delimiter="\t")]


def read_own_table(path: Path) -> list[dict[str, str]]:
    """The rows of a table that `write_table` wrote."""
    header, *rows = _rows(path)
    return [dict(zip(header, row, strict=True)) for row in rows]


def read_result(path: Path | str) -> "pd.DataFrame":  # noqa: UP037
    """Read any .tsv file of a result folder, with names as they were typed.

    Args:
        path: The file.
    Returns:
        The table. Names such as `001`, `NA` and `=a` are text, and other columns have their type.
    """
    import pandas as pd

    header, *rows = _rows(path)
    table = pd.DataFrame(rows, columns=header, dtype=object)
    for name in set(header) - _NAMES if rows else ():
        if table[name].isin(["true", "false"]).all():
            table[name] = table[name] == "true"
        elif table[name].str.fullmatch(r"|-?(inf|(0|[1-9]\d*)(\.\d+)?(e[+-]\d\d+)?)").all():
            table[name] = pd.to_numeric(table[name])
    return table
