"""Finds a delimited table's separator and header from its first lines."""

import csv
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

SEPARATORS = ("\t", ";", ",", "|")
SPACES = r"\s+"
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
SNIFFED_LINES, SNIFFED_LETTERS = 40, 300


@dataclass(frozen=True)
class Layout:
    separator: str
    rows_above: int  # rows before the first row of data
    names: list[str]  # the header's cells; empty without a header
    width: int  # the most cells in any row seen
    titles: list[str]  # the lines that were passed over
    sample: list[list[str]]  # the first rows of data


def find_layout(
    lines: list[str], *, header: bool, is_header: Callable[[list[str]], bool] | None = None
) -> Layout:
    """The header is the first row that `is_header` accepts, or else the first below any titles."""
    known = is_header and _known_header(lines, is_header)
    separator = known[0] if known else _separator(lines)
    rows = _split(lines, separator)
    top = known[1] if known else _first_of_table(rows, separator)
    names = column_names(rows[top], rows[top + 1 :], separator) if header else []
    titles = [" ".join(row).strip() for row in rows[:top] if any(row)]
    return Layout(
        separator, top + header, names, max(map(len, rows[top:])), titles, rows[top + header :]
    )


def _known_header(
    lines: list[str], is_header: Callable[[list[str]], bool]
) -> tuple[str, int] | None:
    """Its separator and place. A comment may speak of the columns, and a name may hold spaces."""
    found = [
        (_is_comment(row), separator == SPACES, place, -len(row), separator)
        for separator in (*SEPARATORS, SPACES)
        for place, row in enumerate(_split(lines, separator))
        if is_header(row)
    ]
    return (min(found)[4], min(found)[2]) if found else None


def _separator(lines: list[str]) -> str:
    from clevercsv import Detector

    rows = [line for line in lines if line.strip() and line[0] != "#"][:SNIFFED_LINES] or lines
    sample = "\n".join(re.sub(" +", " ", line.strip(" \r\n"))[:SNIFFED_LETTERS] for line in rows)
    dialect = Detector().detect(sample, delimiters=[*SEPARATORS, " "])
    found = (dialect.delimiter if dialect else None) or "\t"
    return SPACES if found == " " else found


def _split(lines: list[str], separator: str) -> list[list[str]]:
    if separator == SPACES:
        lines, separator = [line.strip() for line in lines], " "
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return [[cell.strip() for cell in row] for row in rows]


def _extent(row: list[str]) -> int:
    """The number of cells up to the last filled one: spreadsheets pad short rows."""
    return max((place + 1 for place, cell in enumerate(row) if cell), default=0)


def _is_comment(row: list[str]) -> bool:
    return bool(row) and row[0].startswith("#")


def _first_of_table(rows: list[list[str]], separator: str) -> int:
    """Titles are much narrower than the table, or are comments or `key: value` pairs."""
    extents = [_extent(row) for row in rows]
    counts = Counter(_extent(row) for row in rows if any(row) and not _is_comment(row))
    usual = max(counts, key=lambda extent: (counts[extent], extent), default=0)
    for place, (row, extent) in enumerate(zip(rows, extents, strict=True)):
        is_title = (
            2 * extent <= usual
            or (_is_comment(row) and extent != usual)
            or (row[0] == "#" and separator == SPACES)
            or (extent == 2 and row[0].endswith(":"))
            or (extent == 2 < usual and 0 in extents[place + 1 : place + 6])
        )
        if not is_title:
            return place
    return 0


def column_names(header: list[str], below: list[list[str]], separator: str) -> list[str]:
    """The header's cells, each in the place of the column that it names."""
    if separator == SPACES and header[:1] == ["#"]:  # as numpy.savetxt writes a header
        return header[1:]
    # R's write.table gives the row names no header cell. With commas, the same look could come
    # from decimal commas, and R's write.csv does write that cell.
    data = [row for row in below if any(row)]
    lacks_first = all(len(row) == len(header) + 1 for row in data) and any(row[-1] for row in data)
    return ["", *header] if lacks_first and separator in ("\t", SPACES) else header
