"""Works out from a contact list's first lines which columns hold what."""

import csv
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from math import gcd, isfinite, isnan
from pathlib import Path

from tensift.errors import InputError, listing
from tensift.hic.read.list_columns import (
    ends_by_content,
    filled_width,
    spare_label,
    spare_numbers,
    spare_words,
)
from tensift.hic.settings import ReadSettings
from tensift.table_layout import SPACES, column_names, find_layout
from tensift.tables import as_number, column_key, match_columns

DIPC = "dipc"  # as a separator: commas within an end, and a tab between the two
ENDS = ("chrom1", "pos1", "chrom2", "pos2")
# Where ENDS, and then the count, stand in the layouts that have no header.
POSITIONAL = {
    "pairs": (1, 2, 3, 4),
    "schicluster": (1, 2, 5, 6),
    "bandnorm": (0, 1, 2, 3, 4),
    "dipc": (0, 1, 3, 4),
}
LABELS = ("cell", "pair_type")  # taken from a header in any layout
COUNT_FROM_ZERO = ("bandnorm", "dipc", "higashi")
ALIASES = {
    "chrom1": ("chr1", "chromosome1", "chrA", "chromA", "seqnames1"),
    "pos1": ("position1", "posA", "start1", "startA", "bin1", "binA"),
    "chrom2": ("chr2", "chromosome2", "chrB", "chromB", "seqnames2"),
    "pos2": ("position2", "posB", "start2", "startB", "bin2", "binB"),
    "count": ("counts", "contacts", "reads", "n", "value", "freq", "frequency"),
    "cell": ("cell_name", "cell_barcode", "barcode", "cb", "cell_id"),
    "cell_id": (),
    "pair_type": (),
}
# So many distinct loci on a grid do not fall there by chance, nor on a grid twice too coarse.
LOCI_FOR_A_GRID = 12


class NotContactsError(InputError):
    """A text file that is in no known layout."""


@dataclass(frozen=True)
class ListLayout:
    name: str
    lines_above: int  # the lines before the first contact
    separator: str
    width: int  # 0 for a list without contacts
    columns: Mapping[str, int]  # the places of ENDS, and of whichever others of ALIASES there are
    lengths: Mapping[str, int]  # the chromosome sizes that its header states
    assembly: str = ""
    first_position: int = 0
    is_binned: bool = False
    bin_width: int = 0  # 0 unless the first lines leave no doubt
    spare_label: int | None = None  # a column without a header that names either reads or cells
    notes: tuple[str, ...] = ()


def recognise(
    path: Path, comments: list[str], lines: list[str], settings: ReadSettings
) -> ListLayout:
    """The layout of a list that opens with `comments`, and goes on with `lines`."""
    lengths, assembly, declared = _read_comments(path, comments)
    is_pairs = any("pairs format" in comment for comment in comments[:1])
    name: str | None = settings.layout or (
        "pairs" if is_pairs or (declared and ".pairs" in path.name.lower()) else None
    )
    # A .pairs file leaves little to work out, and thousands of files may wait.
    is_tabbed = name == "pairs" and comments and "\t" in "".join(lines[:1])
    separator, above, rows = ("\t", 0, _cells(lines[:6], "\t")) if is_tabbed else _split(lines)
    header = declared
    if rows and all(isnan(as_number(cell)) for cell in rows[0]):
        header, rows, above = column_names(rows[0], rows[1:], separator), rows[1:], above + 1
    rows = [row for row in rows if any(row) and not row[0].startswith("#")]
    if not rows:
        if any(header) and not declared and not _names_both_ends(header):
            raise _unknown_layout(path, header)
        return ListLayout(name or "own", 0, separator, 0, {}, lengths, assembly)
    if separator == DIPC:
        name, header = DIPC, []
    name, columns = _find_columns(path, name, header, rows, settings)
    is_binned, bin_width = _grid(name, columns, rows)
    is_guessed = not (header or settings.columns or settings.layout or is_pairs or name == DIPC)
    notes, label = [], None
    if is_binned and name != "schicluster" and "count" not in columns:
        numbers = [
            place for place in spare_numbers(rows, columns) if header or place > columns["pos2"]
        ]
        if is_guessed and len(numbers) == 1:
            columns["count"] = numbers[0]
        elif numbers:
            notes.append(_on_unnamed_count(path, numbers[0], settings))
    if is_guessed and "cell" not in columns and name != "schicluster":
        label, numbers = spare_label(rows, columns), spare_numbers(rows, columns)
        if (
            passed := sorted({*spare_words(rows, columns), *numbers} - {label})
        ) and name != "pairs":
            notes.append(
                f"The contact lists' columns {listing(place + 1 for place in passed)} were passed "
                "over. Name any of cells with --barcode, and any of counts with --columns."
            )
    first_position = settings.first_position
    if first_position is None:
        first_position = 0 if is_binned or name in COUNT_FROM_ZERO else 1
    return ListLayout(
        name,
        len(comments) + above,
        separator,
        len(rows[0]),
        columns,
        lengths,
        assembly,
        first_position,
        is_binned,
        bin_width,
        label,
        tuple(notes),
    )


def _on_unnamed_count(path: Path, place: int, settings: ReadSettings) -> str:
    """A refusal, or a note if the user has chosen the columns."""
    if not settings.columns:
        raise InputError(
            f"{path} is binned, but no column is named 'count'. Name the columns of chrom1, pos1, "
            "chrom2, pos2 and any count with --columns."
        )
    return (
        f"Each row counts as one contact, although the list is binned and column {place + 1} holds "
        "numbers. If those are counts, add it to --columns."
    )


def with_barcodes(path: Path, layout: ListLayout, lines: list[str]) -> ListLayout:
    """Take the spare column for the cells' names, unless its values differ, as reads' do."""
    place, separator = (
        layout.spare_label or 0,
        None if layout.separator == SPACES else layout.separator,
    )
    labels = [row[place] for line in lines if len(row := line.split(separator)) >= layout.width]
    distinct = len(set(labels))
    if distinct > 1 and 2 * distinct > len(labels):
        return layout
    if distinct > 1 and 5 * distinct > len(labels):
        ends = ",".join(
            str(layout.columns[role] + 1) for role in (*ENDS, "count") if role in layout.columns
        )
        raise InputError(
            f"Column {place + 1} of {path} could name cells or reads. Give --barcode {place + 1} "
            f"for cells, or --columns {ends} for reads."
        )
    note = f"Column {place + 1} of the lists was taken to name cells. --columns overrules that."
    return replace(
        layout,
        columns={**layout.columns, "cell": place},
        notes=layout.notes + (note,) * (distinct > 1),
    )


def _read_comments(path: Path, comments: list[str]) -> tuple[dict[str, int], str, list[str]]:
    """Chromosome sizes, the assembly and the columns' names."""
    sizes, assembly, names = [], "", []
    for line in comments:
        key, _, value = line.lstrip("# ").partition(":")
        if key in ("chromsize", "chromosome"):
            sizes.append(value)
        elif key == "genome_assembly" and value.strip() != "unknown":
            assembly = value.strip()
        elif key == "columns":
            names = value.split()
    if comments and not names:
        last = re.split(r"[\s,;]+", comments[-1].strip("# \r\n"))
        names = last if _names_both_ends(last) else []
    try:
        return _lengths(tuple(sizes)), assembly, names
    except ValueError:
        raise InputError(f"{path} has a #chromsize line that is not a name and a length.") from None


@lru_cache(maxsize=8)
def _lengths(sizes: tuple[str, ...]) -> dict[str, int]:
    lengths = {name: int(length) for name, length in map(str.split, sizes)}
    if not all(0 < length < 2**40 for length in lengths.values()):
        raise ValueError
    return lengths


def _split(lines: list[str]) -> tuple[str, int, list[list[str]]]:
    """The separator, the number of title lines, and the cells of the lines below them."""
    if not any(line.strip() for line in lines):
        return "\t", 0, []
    if re.fullmatch(r"[^,\s]+,\d+,[.\d][\t ][^,\s]+,\d+,[.\d]\s*", lines[0]):
        return DIPC, 0, [re.split(r"[,\s]", line.strip()) for line in lines]
    table = find_layout(lines[:16], header=False)
    return table.separator, table.rows_above, _cells(lines[table.rows_above :], table.separator)


def _cells(lines: list[str], separator: str) -> list[list[str]]:
    if separator == SPACES:
        lines, separator = [" ".join(line.split()) for line in lines], " "
    return [
        [cell.strip() for cell in row]
        for line in lines
        for row in csv.reader([line], delimiter=separator)
    ]


def _find_columns(
    path: Path, name: str | None, header: list[str], rows: list[list[str]], settings: ReadSettings
) -> tuple[str, dict[str, int]]:
    width = len(rows[0])
    named = {role: place for role, place in _named_places(tuple(header)).items() if place < width}
    labels = {role: place for role, place in named.items() if role in LABELS}
    if settings.columns:
        name, columns = name or "own", _own_columns(path, settings.columns, header, width)
        columns |= labels
    elif set(ENDS) <= set(named):
        is_higashi = {"cellid", "cellname"} & set(map(column_key, header))
        name, columns = name or ("higashi" if is_higashi else "own"), named
    else:
        ends = POSITIONAL.get(name or "") or ends_by_content(rows)
        if ends is None or max(ends[:4]) >= filled_width(rows):
            raise _unknown_layout(path, rows[0])
        known = {POSITIONAL[own][:4]: own for own in POSITIONAL if own != DIPC}
        name = name or known.get(ends, "own")
        has_count = (
            filled_width(rows) == 5 and ends == (0, 1, 2, 3) and isfinite(as_number(rows[0][4]))
        )
        places = zip((*ENDS, "count"), (*ends, 4) if has_count else ends, strict=False)
        columns = {role: place for role, place in places if place < filled_width(rows)}
        columns |= labels
    if settings.barcode is not None:
        columns["cell"] = _place(path, settings.barcode, header, width)
        columns.pop("cell_id", None)
        if columns.get("count") == columns["cell"] and not settings.columns:
            del columns["count"]
    # A list of cis contacts may have one column for the chromosome of both ends.
    if len(set(columns.values())) < len(columns) - (columns["chrom1"] == columns["chrom2"]):
        raise InputError(f"{path}: one column is given two roles. Check --columns and --barcode.")
    return name, columns


def _names_both_ends(header: list[str]) -> bool:
    return set(ENDS) <= set(_named_places(tuple(header)))


@lru_cache(maxsize=8)
def _named_places(header: tuple[str, ...]) -> dict[str, int]:
    names = match_columns(header, ALIASES, ALIASES)
    return {role: names.index(role) for role in ALIASES if role in names}


def _own_columns(
    path: Path, columns: Sequence[str | int], header: list[str], width: int
) -> dict[str, int]:
    if len(columns) not in (4, 5):
        raise InputError("--columns takes four or five columns: chrom1,pos1,chrom2,pos2[,count].")
    places = [_place(path, column, header, width) for column in columns]
    return dict(zip((*ENDS, "count"), places, strict=False))


def _place(path: Path, column: str | int, header: list[str], width: int) -> int:
    name = str(column)
    if name.isdecimal() and 1 <= int(name) <= width:
        return int(name) - 1
    names = match_columns(header[:width], [name], None)
    if name not in names:
        known = f", named {listing(header[:width])}" if header else ""
        raise NotContactsError(
            f"{path} has no column '{name}'. Its columns are numbered 1 to {width}{known}."
        )
    return names.index(name)


def _unknown_layout(path: Path, row: list[str]) -> NotContactsError:
    return NotContactsError(
        f"{path} is not a contact list in a known layout. Its first row is: {listing(row, 12)}. "
        "If it holds contacts, name the columns of chrom1, pos1, chrom2, pos2 and any count, "
        "such as --columns 2,3,5,6, and that of any cell names with --barcode."
    )


def _grid(name: str, columns: Mapping[str, int], rows: list[list[str]]) -> tuple[bool, int]:
    """Whether positions stand for bins, and the bins' width if it is certain."""
    if name in ("pairs", DIPC):
        return False, 0
    ends = [(columns["chrom1"], columns["pos1"]), (columns["chrom2"], columns["pos2"])]
    loci = {(row[c], row[p]) for row in rows if len(row) == len(rows[0]) for c, p in ends}
    positions = [int(value) for _, text in loci if isfinite(value := as_number(text))]
    step = gcd(*(position - positions[0] for position in positions))
    if step % 500:
        return False, 0
    is_certain = step > 0 and len(positions) >= LOCI_FOR_A_GRID
    return is_certain or "count" in columns or (step > 0 and len(positions) > 3), step * is_certain
