"""Works out from a contact list's first lines which columns hold what."""

import csv
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from math import gcd, isfinite, isnan
from pathlib import Path

from tensift.containers.bins import is_conventional
from tensift.errors import InputError, listing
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


def recognise(
    path: Path, comments: list[str], lines: list[str], settings: ReadSettings
) -> ListLayout:
    """The layout of a list that opens with `comments`, and goes on with `lines`."""
    lengths, assembly, declared = _read_comments(path, comments)
    is_pairs = ".pairs" in path.name.lower() or any("pairs format" in c for c in comments[:1])
    name: str | None = settings.layout or ("pairs" if is_pairs else None)
    # A .pairs file leaves little to work out, and thousands of files may wait.
    separator, above, rows = _split(lines[:6] if name == "pairs" and comments else lines)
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
    if is_binned and name != "schicluster" and not settings.columns:
        _check_for_unnamed_count(path, columns, rows)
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
    below = lines[table.rows_above :]
    if table.separator == SPACES:
        rows = csv.reader((" ".join(line.split()) for line in below), delimiter=" ")
    else:
        rows = csv.reader(below, delimiter=table.separator)
    return table.separator, table.rows_above, [[cell.strip() for cell in row] for row in rows]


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
        name = name or _guess(rows)
        if name not in POSITIONAL or max(POSITIONAL[name][:4]) >= _filled_width(rows):
            raise _unknown_layout(path, rows[0])
        places = zip((*ENDS, "count"), POSITIONAL[name], strict=False)
        columns = {role: place for role, place in places if place < _filled_width(rows)}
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


def _filled_width(rows: list[list[str]]) -> int:
    """Without the empty columns that a separator at the end of each line makes."""
    width = len(rows[0])
    while not any(row[width - 1] for row in rows if len(row) >= width):
        width -= 1
    return width


def _guess(rows: list[list[str]]) -> str | None:
    """The one layout that the rows fit. Further columns could be counts or barcodes: no guess."""
    rows = [row for row in rows if len(row) == len(rows[0])]
    width = _filled_width(rows)
    has_strands = width >= 7 and all(row[5] in "+-." and row[6] in "+-." for row in rows)
    possible = {"bandnorm": width in (4, 5), "pairs": has_strands, "schicluster": width in (7, 8)}
    fitting = [name for name in possible if possible[name] and _fits(rows, *POSITIONAL[name][:4])]
    return fitting[0] if len(fitting) == 1 else None


def _fits(rows: list[list[str]], chrom1: int, pos1: int, chrom2: int, pos2: int) -> bool:
    """Judged by most rows, so that one bad value gets its own message later."""
    one, other = {row[chrom1] for row in rows}, {row[chrom2] for row in rows}
    if any(name in "+-" or as_number(name) >= 1000 for name in one | other if name):
        return False
    numeric = sum(row[pos1][:1].isdigit() and row[pos2][:1].isdigit() for row in rows)
    are_chroms = bool(one & other) or any(map(is_conventional, one)) * any(
        map(is_conventional, other)
    )
    return 2 * numeric >= len(rows) and bool(are_chroms)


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
    return is_certain or "count" in columns, step * is_certain


def _check_for_unnamed_count(path: Path, columns: Mapping[str, int], rows: list[list[str]]) -> None:
    spare = [cell for place, cell in enumerate(rows[0]) if place not in columns.values()]
    if "count" not in columns and any(isfinite(as_number(cell)) for cell in spare):
        raise InputError(
            f"{path} is binned, but no column is named 'count'. Name the columns of chrom1, pos1, "
            "chrom2, pos2 and any count with --columns."
        )
