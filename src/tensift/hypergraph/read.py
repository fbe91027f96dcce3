"""Reads a table of two-valued columns as rows of ±1, with 0 for what is missing."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from tensift import tables
from tensift.containers.samples import Samples
from tensift.errors import InputError, listing
from tensift.hypergraph.outputs import Tally
from tensift.hypergraph.settings import TableSettings
from tensift.hypergraph.values import (
    Column,
    codings,
    column_of,
    signs_of,
    spelled,
    tick_boxes,
    value_of,
)
from tensift.ising.settings import NO_COMPLETE_ROW

COMMON_CODES = {0.0, 1.0, -1.0, "true", "false"}
MOST_HEADERS = 3  # rows below the first, as survey tools write them
FEWEST_BELOW = 10


@dataclass(frozen=True)
class BinaryTable:
    samples: Samples
    tallies: list[Tally]
    dropped_rows: dict[str, list[Any]]


def read_binary_table(settings: TableSettings) -> BinaryTable:
    path, missing = Path(settings.input), set(map(value_of, settings.missing))
    table, notes = _read(path, settings, missing)

    def named(*names: str | None) -> list[str]:
        return [tables.column_named(name, list(table), path) for name in names if name]

    roles = {
        "trials": named(settings.trials),
        "groups": named(settings.groups),
        "strata": named(*settings.strata, settings.groups),
    }
    left_out = dict.fromkeys(named(*settings.ignore), "ignored")
    left_out |= {name: "labels of the rows" for names in roles.values() for name in names}
    columns = {name: column_of(table[name], missing) for name in table if name not in left_out}
    left_out |= {name: "empty" for name, own in columns.items() if not own.distinct}
    if row_names := _row_name_column(columns, table):
        left_out[row_names] = "names of the rows"
        notes.append(f"The column '{row_names}' names the rows.")
    if empty := [name for name, reason in left_out.items() if reason == "empty"]:
        notes.append(f"Left out empty columns: {listing(empty)}.")
    columns = {name: column for name, column in columns.items() if name not in left_out}
    _check_two_valued(columns, table, path)
    boxes = tick_boxes(columns, table)
    if len(boxes) == table.shape[1] and not settings.transpose:
        table = _with_unticked_rows(table, path)
        boxes = tick_boxes({name: column_of(table[name], missing) for name in boxes}, table)
    columns |= boxes
    signs = signs_of({name: own.distinct for name, own in columns.items()}, settings)
    if all(len(coding) == 1 for coding in signs.values()):
        raise InputError(f"No column of {path} has two values.")
    # Code -1, of a missing value, picks the 0 at the end.
    x = np.column_stack(
        [np.array([*signs[name].values(), 0], np.int8)[own.codes] for name, own in columns.items()]
    )
    reasons = _reasons_to_drop(x, table[[*roles["trials"], *roles["strata"]]], settings)
    kept = reasons == ""
    labels = {
        role: np.column_stack([pd.factorize(table[name][kept])[0] for name in names])
        for role, names in roles.items()
        if names
    }
    samples = Samples(
        name="",
        x=x[kept],
        nodes=tuple(columns),
        trials=labels["trials"][:, 0] if "trials" in labels else None,
        strata=labels.get("strata"),
        groups=labels["groups"][:, 0] if "groups" in labels else None,
        group_names=tuple(
            value for name in roles["groups"] for value in table[name][kept].unique()
        ),
        units_total=len(columns),
        rows_total=len(table),
        notes=(*codings(signs), *notes, *_notes_on_gaps(x, kept)),
    )
    tallies = [
        Tally("rows", int(kept.sum()), Counter(reasons[~kept].tolist())),
        Tally("columns", len(columns), Counter(left_out.values())),
    ]
    names = table[row_names][~kept].tolist() if row_names else [""] * int((~kept).sum())
    return BinaryTable(
        samples,
        tallies,
        {"row": table.index[~kept].tolist(), "name": names, "reason": reasons[~kept].tolist()},
    )


def _read(path: Path, settings: TableSettings, missing: set[Any]) -> tuple[pd.DataFrame, list[str]]:
    """The cells, with a column for each node."""
    header = settings.header == "yes" or (settings.header == "auto" and _has_header(path, missing))
    table = tables.read_table(path, header=header)
    passed_over = table.attrs["titles"]
    notes = (
        []
        if header or settings.transpose
        else ["The table has no header, so its columns are named by their place."]
    )
    if settings.transpose:
        table = _transposed(table, path, header)
    elif header and (count := _further_headers(table, missing)):
        passed_over += [listing(filter(None, row), 4) for row in table.to_numpy()[:count]]
        table = table.iloc[count:]
    if passed_over:
        notes.insert(
            0, f"Passed over these lines, as titles or totals: {listing(passed_over, 10)}."
        )
    return table, notes


def _has_header(path: Path, missing: set[Any]) -> bool:
    """Whether the first row holds anything but the values of the two-valued columns below it."""
    if tables.is_parquet(path):
        return True
    first, *below = tables.first_rows(path)
    columns = [
        {value_of(row[place]) for row in below if place < len(row)} - {None, *missing}
        for place in range(len(first))
    ]
    coded = [place for place, seen in enumerate(columns) if 0 < len(seen) <= 2]
    codes = set().union(COMMON_CODES, missing, *(columns[place] for place in coded), [None])
    strange = sum(value_of(first[place]) not in codes for place in coded)
    # One strange cell is enough for a header such as 0, 1, 2, but not among repeated values.
    return 2 * strange >= len(coded) or (strange > 0 and len(set(first)) == len(first))


def _further_headers(table: pd.DataFrame, missing: set[Any]) -> int:
    """The first rows that have, in most two-valued columns, text that never comes again."""
    below = [column_of(table[name].iloc[MOST_HEADERS:2000], missing).distinct for name in table]
    coded = [place for place, seen in enumerate(below) if 0 < len(seen) <= 2]
    known = set().union(COMMON_CODES, missing, *(below[place] for place in coded), [None])
    rows = table.iloc[: MOST_HEADERS if len(table) > FEWEST_BELOW else 0, coded].to_numpy()
    are_headers = [
        2 * sum(value_of(cell) not in known for cell in row) > len(coded) for row in rows
    ]
    return [*are_headers, False].index(False)


def _transposed(table: pd.DataFrame, path: Path, header: bool) -> pd.DataFrame:
    cells, names = table.to_numpy(), [f"row {row}" for row in range(1, len(table) + 1)]
    first = set(cells[:, 0]) - {""}
    start = int(2 * len(first - set(cells[:, 1:50].ravel())) > len(table))  # a column of names
    if start:
        names = [typed or name for typed, name in zip(cells[:, 0], names, strict=True)]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{path} has several rows named '{repeated[0]}'. Rename all but one.")
    turned = pd.DataFrame(
        cells[:, start:].T, range(start + 1, table.shape[1] + 1), names, dtype=object
    )
    if header and len(turned) > 2:
        turned.insert(0, "(header)", table.columns[start:], allow_duplicates=True)
    return turned


def _with_unticked_rows(table: pd.DataFrame, path: Path) -> pd.DataFrame:
    """Among tick boxes, a row of nothing but separators has none ticked, and is no empty row."""
    with tables.open_text(path) as file:
        bare = [
            row
            for row, line in enumerate(file, 1)
            if line.strip(" \n") and not line.strip(' \n\t,;|"')
        ]
    within = [row for row in bare if table.index[0] < row < table.index[-1]]
    return table.reindex(table.index.union(within), fill_value="")


def _row_name_column(values: dict[str, Column], table: pd.DataFrame) -> str | None:
    """The first column if most of its values differ, or else one in which all do."""
    for place, name in enumerate(values):
        if len(values[name][0]) > 2:
            distinct = table[name].nunique()
            if distinct == len(table) or (place == 0 and distinct > max(len(table) / 2, 3)):
                return name
    return None


def _check_two_valued(columns: dict[str, Column], table: pd.DataFrame, path: Path) -> None:
    for name, (distinct, codes) in columns.items():
        if len(distinct) > 2:
            rarest = np.flatnonzero(codes == np.bincount(codes[codes >= 0]).argmin())[0]
            raise InputError(
                f"{path}: the column '{name}' has {len(distinct):,} values "
                f"({listing(map(spelled, distinct), 5)}), and may have only two. The rarest is "
                f"'{table[name].iloc[rarest]}', in row {table.index[rarest]}. Correct it, name "
                "it with --missing, or leave the column out with --ignore."
            )
    if len(columns) < 2:
        raise InputError(f"{path} needs at least two two-valued columns, and has {len(columns)}.")


def _reasons_to_drop(x: np.ndarray, labels: pd.DataFrame, settings: TableSettings) -> np.ndarray:
    """For each row; empty if it stays."""
    reasons = np.full(len(x), "", object)
    reasons[(labels == "").any(axis=1).to_numpy()] = "no trial, stratum or group"
    reasons[~(x.all(axis=1) if settings.method == "paper" else x.any(axis=1))] = "missing value"
    if (reasons != "").all():
        cause = NO_COMPLETE_ROW if reasons[0] == "missing value" else "No row has all its labels."
        raise InputError(f"{settings.input}: {cause} Fill the cells in, or leave columns out.")
    return reasons


def _notes_on_gaps(x: np.ndarray, kept: np.ndarray) -> list[str]:
    gaps = int((x[kept] == 0).sum())
    notes = {
        f"Left out {(~kept).sum():,} of {len(x):,} rows: see dropped_rows.tsv.": not kept.all(),
        f"{gaps:,} values ({gaps / x[kept].size:.1%}) are missing. Each costs only the tests that "
        "need it. If being missing depends on the values, weights can be biased.": gaps,
    }
    return [text for text, applies in notes.items() if applies]
