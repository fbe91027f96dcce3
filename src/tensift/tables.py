"""Users' tables, read as the text that they typed.

A table's index holds each row's number as a spreadsheet shows it, for messages. pandas is imported
only to read, since many jobs need nothing but the names of columns.
"""

import csv
import gzip
import io
import re
import zlib
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import numpy as np
from numpy.typing import NDArray

from tensift.errors import InputError, check_known, listing, require_file
from tensift.table_layout import WORKBOOKS, Layout, find_layout

if TYPE_CHECKING:
    import pandas as pd

Aliases = Mapping[str, Sequence[str]]
HeaderTest = Callable[[list[str]], bool]

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "<na>"})  # in lower case
HEAD_LINES = 100
CHUNK_CELLS = 2_000_000
TOTAL = re.compile(r"((grand )?totals?|sum):?|```", re.IGNORECASE)


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """A header less its case, spaces and punctuation: `Start Time` matches `start_time`."""
    return re.sub(r"[\W_]+", "", name.casefold())


def column_named(name: str, columns: Collection[str], owner: object) -> str:
    """The column that a user means, as typed or else by `column_key`."""
    alike = [name] if name in columns else [c for c in columns if column_key(c) == column_key(name)]
    if len(alike) != 1:
        check_known(f"{owner} has no column", [name], columns)
    return alike[0]


def read_table(
    path: Path | str,
    *,
    required: Sequence[str] = (),
    optional: Sequence[str] = (),
    aliases: Aliases | None = None,
    header: bool = True,
) -> pd.DataFrame:
    """Read a delimited (perhaps gzipped), Excel or Parquet table, with every cell as text.

    A column that matches a `required` or `optional` name, or failing that one of its `aliases`, by
    `column_key`, takes that name. Other headers stay as typed, and a blank one becomes `column N`.
    Empty rows and columns go; `attrs` has the `titles` and totals passed over, and the `headers`
    as typed.
    """
    import pandas as pd

    chunks = list(
        read_chunks(path, required=required, optional=optional, aliases=aliases, header=header)
    )
    table = pd.concat(chunks)
    headers = chunks[0].attrs["headers"]
    blank = [name for name in headers if not headers[name] and (table[name] == "").all()]
    table = table.drop(columns=blank)
    table.attrs = chunks[0].attrs
    return table


def read_chunks(
    path: Path | str,
    *,
    required: Sequence[str] = (),
    optional: Sequence[str] = (),
    aliases: Aliases | None = None,
    header: bool = True,
) -> Iterator[pd.DataFrame]:
    """`read_table` in pieces, for tables too long to hold as text."""
    path = require_file(path)

    def is_header(row: list[str]) -> bool:
        wanted = required or optional
        return set(wanted) <= set(match_columns(row, wanted, aliases))

    with reading_errors(path):
        if is_parquet(path):
            names, titles, blocks = _parquet_cells(path)
        else:
            knows = is_header if required or optional else None
            layout = find_layout(_head(path, knows), header=header, is_header=knows)
            names, titles = layout.names or [""] * layout.width, layout.titles
            blocks = _text_cells(path, layout, knows)
        columns = name_columns(path, names, required, optional, aliases)
        rows = 0
        for block in blocks:
            block = _without_total(block, titles)
            block.columns = columns
            block.attrs = {"titles": titles, "headers": dict(zip(columns, names, strict=True))}
            rows += len(block)
            yield block
    if not rows:
        raise InputError(f"{path} has no rows below its header.")


def first_rows(path: Path) -> list[list[str]]:
    """The first rows of a delimited table, from its header, if it has one, on."""
    with reading_errors(path):
        layout = find_layout(_head(require_file(path)), header=True)
    return [layout.names, *layout.sample]


def is_parquet(path: Path) -> bool:
    return path.suffix.lower() in (".parquet", ".pq", ".pqt")


@contextmanager
def reading_errors(path: Path) -> Iterator[None]:
    """Turn what the parsers raise for a broken table into a message."""
    try:
        yield
    except InputError:
        raise
    except UnicodeDecodeError:
        raise InputError(
            f"{path} is not a table in UTF-8 text. If it comes from a spreadsheet, save it as "
            "'CSV UTF-8'."
        ) from None
    except (OSError, EOFError, ValueError, csv.Error, zlib.error) as error:
        raise InputError(
            f"{path} cannot be read as a table ({str(error).strip()}). Check that it is complete, "
            "and that every row has the same columns."
        ) from None


def match_columns(
    names: Sequence[str], wanted: Iterable[str], aliases: Aliases | None
) -> list[str]:
    """`names`, with the best match for each wanted name renamed to it."""
    renamed = list(names)
    keys = [column_key(name) for name in names]
    for name in wanted:
        if name in renamed:
            continue
        for key in filter(None, map(column_key, (name, *(aliases or {}).get(name, ())))):
            if key in keys:
                renamed = [name if k == key else old for k, old in zip(keys, renamed, strict=True)]
                break
    return renamed


def name_columns(
    path: Path,
    names: Sequence[str],
    required: Sequence[str],
    optional: Sequence[str],
    aliases: Aliases | None,
) -> list[str]:
    """The columns' final names, checked to be distinct and to include the required ones."""
    matched = match_columns(names, [*required, *optional], aliases)
    for name in required:
        if name not in matched:
            others = [other for other in (aliases or {}).get(name, ()) if other != name]
            also = f" (or {listing(others[:4])})" if others else ""
            raise InputError(
                f"{path} has no column '{name}'{also}. Its columns are: "
                f"{listing(filter(None, names))}."
            )
    columns = [name or f"column {place}" for place, name in enumerate(matched, start=1)]
    for name, count in Counter(columns).items():
        if count > 1:
            raise InputError(f"{path} has {count} columns named '{name}'. Rename all but one.")
    return columns


def open_text(path: Path, is_header: HeaderTest | None = None) -> TextIO:
    if path.suffix.lower() in WORKBOOKS:
        return io.StringIO(_sheet(path, is_header))
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    return opener(path, "rt", encoding="utf-8-sig")


def _sheet(path: Path, is_header: HeaderTest | None) -> str:
    """As tab-separated text, a workbook's one sheet with a table, or with the header."""
    from python_calamine import CalamineError, CalamineWorkbook

    def spelled(cell: object) -> str:
        return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)

    try:
        book = CalamineWorkbook.from_path(str(path))
        cells = {
            name: book.get_sheet_by_name(name).to_python(skip_empty_area=False)
            for name in book.sheet_names
        }
    except CalamineError as error:
        raise InputError(f"{path} cannot be read as a workbook ({error}). Save it again.") from None
    sheets = {
        name: [list(map(spelled, row)) for row in rows] for name, rows in cells.items() if rows
    }
    headed = [
        name
        for name, rows in sheets.items()
        if is_header and any(map(is_header, rows[:HEAD_LINES]))
    ]
    names = (
        headed
        or [name for name, rows in sheets.items() if len(rows) > 1 and len(rows[0]) > 1]
        or list(sheets)
    )
    if len(names) > 1:
        raise InputError(
            f"{path} has several tables, in the sheets {listing(names)}. Save one on its own."
        )
    text = io.StringIO()
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(
        sheets[names[0]] if names else []
    )
    return text.getvalue()


def _without_total(block: pd.DataFrame, passed_over: list[str]) -> pd.DataFrame:
    """A spreadsheet's last row may sum up the others, and a pasted table may end in a fence."""
    last = block.iloc[-1].tolist() if len(block) > 1 else []
    place, word = next(((place, cell) for place, cell in enumerate(last) if cell), (0, ""))
    if not TOTAL.fullmatch(word) or (block.iloc[:, place] == word).sum() > 1:
        return block
    passed_over.append(listing(filter(None, last), 4))
    return block.iloc[:-1].copy()


def _head(path: Path, is_header: HeaderTest | None = None) -> list[str]:
    with open_text(path, is_header) as file:
        lines = list(islice(file, HEAD_LINES))
    if not any(line.strip(" \t\n,;") for line in lines):
        raise InputError(f"{path} is empty.")
    if any("\0" in line for line in lines):
        raise InputError(f"{path} is not a table in UTF-8 text: it holds zero bytes.")
    return lines


def _text_cells(path: Path, layout: Layout, is_header: HeaderTest | None) -> Iterator[pd.DataFrame]:
    import pandas as pd

    named = len(layout.names) or layout.width
    with open_text(path, is_header) as file:
        for chunk in pd.read_csv(
            file,
            sep=layout.separator,
            names=range(layout.width + 1),  # the spare column shows rows that are too long
            skiprows=layout.rows_above,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            chunksize=CHUNK_CELLS // layout.width + 1,
        ):
            cells = np.frompyfunc(str.strip, 1, 1)(chunk.to_numpy())
            rows = np.asarray(chunk.index) + layout.rows_above + 1
            filled = cells.astype(bool)
            if (too_long := filled[:, named:].any(axis=1)).any():
                raise InputError(
                    f"{path}, row {rows[too_long][0]}, has more cells than the table has columns "
                    f"({named}). Put quotes around values that hold the separator, such as "
                    "numbers with decimal commas."
                )
            used = filled.any(axis=1)
            yield pd.DataFrame(cells[used, :named], index=rows[used], dtype=object)


def _parquet_cells(path: Path) -> tuple[list[str], list[str], Iterator[pd.DataFrame]]:
    import pandas as pd
    from pyarrow import parquet

    table = parquet.ParquetFile(path).read()
    names = ["" if name.startswith("__index_level_") else name for name in table.column_names]
    text = [
        ["" if cell is None else str(cell) for cell in one.to_pylist()] for one in table.columns
    ]
    rows = np.arange(table.num_rows) + 1
    return names, [], iter([pd.DataFrame(dict(enumerate(text)), index=rows, dtype=object)])


def numbers(
    table: pd.DataFrame, column: str, path: Path | str, *, whole: bool = False, gaps: bool = False
) -> NDArray[np.float64]:
    """A column as finite numbers. With `gaps`, missing values are allowed and become NaN."""
    text = table[column].to_numpy(dtype=object)
    try:
        values = text.astype(np.float64)
    except ValueError:
        values = _typed_numbers(text)
    wrong = ~np.isfinite(values)
    if gaps:
        wrong[wrong] = [cell.lower() not in MISSING for cell in text[wrong]]
    if whole:
        # 1.000 is a thousand to some and one to others.
        grouped = [bool(re.fullmatch(r"[1-9]\d{0,2}\.000", cell)) for cell in text]
        wrong |= (values > np.floor(values)) | grouped
    if wrong.any():
        row, cell = table.index[wrong][0], text[wrong][0]
        advice = " Write it with a decimal point, and no thousands separator." * (
            bool(re.fullmatch(r"-?\d+[.,' ][\d.,' ]+", cell)) and not whole
        )
        raise InputError(
            f"{path}, row {row}: '{column}' must be a plain {'whole ' * whole}number, but is "
            f"{repr(cell) if cell else 'empty'}.{advice}"
        )
    return values


def _typed_numbers(text: NDArray[np.object_]) -> NDArray[np.float64]:
    """NaN where a cell is no number. A comma is decimal if the column cannot mean thousands."""
    commas_are_decimal = not any("." in cell for cell in text) and any(
        re.fullmatch(r"\D?(0,\d+|\d{4,},\d+|\d+,(\d{1,2}|\d{4,}))([eE].*)?", cell) for cell in text
    )
    signs = str.maketrans("−,", "-." if commas_are_decimal else "-,")
    return np.array([as_number(cell.translate(signs)) for cell in text])


def as_number(cell: str) -> float:
    """The number that a cell spells, or NaN."""
    try:
        return float(cell)
    except ValueError:
        return np.nan
