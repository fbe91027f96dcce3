"""Turns the text of a contact list into arrays, a block at a time."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, fields
from io import BytesIO, TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
from isal import igzip, isal_zlib
from numpy.typing import NDArray
from pyarrow import csv

from tensift.errors import InputError
from tensift.hic.read.list_layout import DIPC, ListLayout, NotContactsError
from tensift.hic.read.regions import MAX_POSITION
from tensift.hic.read.source import whole_counts
from tensift.table_layout import SPACES, WORKBOOKS
from tensift.tables import open_text

HEAD_LINES = 60
BLOCK_BYTES = 4 << 20
UNMAPPED_NAMES = ("!", "*")
UNMAPPED = -2  # as a chromosome's number; -1 is one that is not known

_TEXT = pa.dictionary(pa.int32(), pa.string())
_NUMBERS = ("pos1", "pos2", "count")  # read as floats, since R writes a million as 1e+06

Coder = Callable[[str], int]


@dataclass(frozen=True)
class Rows:
    """Contacts, with 0-based positions."""

    cell: NDArray[np.int64]
    chrom1: NDArray[np.int64]
    pos1: NDArray[np.int64]
    chrom2: NDArray[np.int64]
    pos2: NDArray[np.int64]
    count: NDArray[np.int32]
    is_marked_duplicate: NDArray[np.bool_]

    def where(self, keep: NDArray[Any]) -> Rows:
        return Rows(*(getattr(self, column.name)[keep] for column in fields(self)))

    @classmethod
    def concatenate(cls, blocks: list[Rows]) -> Rows:
        return cls(*(np.concatenate([getattr(b, c.name) for b in blocks]) for c in fields(cls)))


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    opener: Any = igzip.open if path.suffix.lower() in (".gz", ".bgz") else open
    try:
        is_workbook = path.suffix.lower() in WORKBOOKS
        with (
            BytesIO(open_text(path).read().encode()) if is_workbook else opener(path, "rb") as file
        ):
            yield file
    except UnicodeDecodeError:
        raise NotContactsError(
            f"{path} is neither a cooler nor a contact list in UTF-8 text. A gzipped file's name "
            "must end in .gz; convert a .bam with pairtools."
        ) from None
    except (OSError, EOFError, isal_zlib.error) as error:  # type: ignore[misc]
        raise InputError(
            f"{path} is cut short or damaged ({error}). Copy or make it again."
        ) from None


def read_head(path: Path, count: int = HEAD_LINES) -> tuple[list[str], list[str], list[int]]:
    """The opening comment lines, the next few lines, and the size in bytes of each of these."""
    with _opened(path) as file:
        text = TextIOWrapper(file, encoding="utf-8", newline="")
        lines = iter(lambda: text.readline(1 << 20), "")
        head = []
        for line in lines:
            head.append(line)
            if line.strip() and not line.lstrip("\ufeff").startswith("#"):
                comments = len(head) - 1
                break
        else:
            comments = len(head)
        head += islice(lines, count)
    if any("\0" in line for line in head):
        raise NotContactsError(f"{path} is neither a cooler nor a contact list in UTF-8 text.")
    sizes = [len(line.encode()) for line in head]
    head[:1] = [line.lstrip("\ufeff") for line in head[:1]]
    return head[:comments], head[comments:], sizes


def read_rows(
    path: Path, layout: ListLayout, skip_bytes: int, chrom_code: Coder, cell_code: Coder
) -> Iterator[Rows]:
    """The coders give each distinct name its number."""
    if not layout.width:
        return
    cell_ids: dict[int, int] = {}
    with _opened(path) as file:
        file.read(skip_bytes)
        while block := file.read(BLOCK_BYTES) + file.readline():
            for batch in _parse(block, layout, path).to_batches():
                columns = dict(zip(batch.schema.names, batch.columns, strict=True))
                if layout.columns["chrom1"] == layout.columns["chrom2"]:
                    columns["chrom1"] = columns["chrom2"]
                yield _as_rows(columns, layout, path, chrom_code, cell_code, cell_ids)


def _parse(block: bytes, layout: ListLayout, path: Path) -> pa.Table:
    separator = layout.separator
    if separator in (DIPC, SPACES):
        block, separator = (
            _single_spaced(block.replace(b",", b" ") if separator == DIPC else block),
            " ",
        )
    names = [str(place) for place in range(layout.width)]
    for role, place in layout.columns.items():
        names[place] = role
    roles = [role for role in layout.columns if role in names]
    uneven: list[str] = []

    def on_uneven_row(row: Any) -> str:
        if row.text.startswith("#") or not row.text.strip(" \t\x1a" + separator):
            return "skip"
        uneven.append(row.text)
        return "error"

    try:
        return csv.read_csv(
            pa.py_buffer(block),
            csv.ReadOptions(column_names=names, use_threads=False, block_size=len(block) + 1),
            csv.ParseOptions(
                delimiter=separator,
                quote_char=layout.name != "pairs" and '"',  # base qualities may hold a quote
                invalid_row_handler=on_uneven_row,
            ),
            csv.ConvertOptions(
                include_columns=roles,
                column_types={r: pa.float64() if r in _NUMBERS else _TEXT for r in roles},
                null_values=[""],
            ),
        )
    except pa.ArrowInvalid as error:
        raise InputError(f"{path} {_fault(str(error), uneven, layout)}") from None


def _fault(error: str, uneven: list[str], layout: ListLayout) -> str:
    if uneven:
        return (
            f"has a row without the {layout.width} columns of its first: {uneven[0][:200]!r}. "
            "Is the file cut short?"
        )
    if value := re.search(r"column #(\d+).*invalid value ('.*')", error):
        return (
            f"has {value[2]} in column {int(value[1]) + 1}, where a position or a count belongs. "
            "Write plain whole numbers, and check --layout or --columns."
        )
    return f"cannot be read as a contact list in UTF-8 text ({error})."


def _single_spaced(block: bytes) -> bytes:
    block = block.replace(b"\t", b" ").replace(b"\r", b"\n")
    while b"  " in block:
        block = block.replace(b"  ", b" ")
    return block.replace(b" \n", b"\n").replace(b"\n ", b"\n").strip(b" ") or b"\n"


def _as_rows(
    columns: dict[str, pa.Array],
    layout: ListLayout,
    path: Path,
    chrom_code: Coder,
    cell_code: Coder,
    cell_ids: dict[int, int],
) -> Rows:
    columns = _without_empty_rows(columns)
    size = len(columns["pos1"])

    def chroms(role: str) -> NDArray[np.int64]:
        def code(name: str) -> int:
            return UNMAPPED if name in UNMAPPED_NAMES else chrom_code(name)

        return _coded(columns[role], code, f"{path} has a row without a chromosome.")

    def positions(role: str) -> NDArray[np.int64]:
        values = _floats(columns[role])
        with np.errstate(invalid="ignore"):
            whole = values.astype(np.int64)
        if (wrong := (whole != values) | (whole > MAX_POSITION)).any():
            found = "a missing position" if np.isnan(values[wrong][0]) else values[wrong][0]
            raise InputError(f"{path} has {found} where a position, a whole number, belongs.")
        if layout.first_position:
            whole -= whole > 0  # some tools write 0 although they count from 1
        # A bin may be given by its middle, which for the last can lie past the chromosome's end.
        return whole - whole % layout.bin_width if layout.bin_width else whole

    cell, count = np.zeros(size, np.int64), np.ones(size, np.int32)
    is_duplicate = np.zeros(size, np.bool_)
    if "cell" in columns:
        cell = _coded(columns["cell"], cell_code, f"{path} has a row without a cell's name.")
    if "cell_id" in columns:
        _check_one_id_each(cell, columns["cell_id"], cell_ids, path)
    if "count" in columns:
        count = whole_counts(_floats(columns["count"]), str(path))
    if "pair_type" in columns:
        is_duplicate = _coded(columns["pair_type"], "DD".__eq__, "") > 0
    ends = chroms("chrom1"), positions("pos1"), chroms("chrom2"), positions("pos2")
    return Rows(cell, *ends, count, is_duplicate)


def _without_empty_rows(columns: dict[str, pa.Array]) -> dict[str, pa.Array]:
    """Spreadsheets save an empty row as a row of separators."""
    if not columns["pos1"].null_count:
        return columns
    filled = ~(np.isnan(_floats(columns["pos1"])) & np.isnan(_floats(columns["pos2"])))
    filled |= _coded(columns["chrom2"], bool, "") > 0
    kept = {role: column.filter(pa.array(filled)) for role, column in columns.items()}
    return {
        role: column if role in _NUMBERS else column.dictionary_decode().dictionary_encode()
        for role, column in kept.items()
    }


def _floats(column: pa.Array) -> NDArray[np.float64]:
    # `to_numpy` would import pandas, which takes longer than most files do.
    return np.asarray(np.from_dlpack(column.fill_null(np.nan) if column.null_count else column))


def _coded(column: pa.Array, code: Coder, if_empty: str) -> NDArray[np.int64]:
    names = [name.strip() for name in column.dictionary.to_pylist()]
    if if_empty and "" in names:
        raise InputError(if_empty)
    codes = np.array([code(name) for name in names], np.int64)
    return codes.take(np.asarray(np.from_dlpack(column.indices)))


def _check_one_id_each(
    cell: NDArray[np.int64], ids: pa.Array, known: dict[int, int], path: Path
) -> None:
    """Higashi tells cells apart by `cell_id`, so two that share a name must not be merged."""
    own = _coded(ids, hash, "")
    changes = np.flatnonzero((np.diff(cell, prepend=-1) != 0) | (np.diff(own, prepend=0) != 0))
    for name, number in set(zip(cell[changes].tolist(), own[changes].tolist(), strict=True)):
        if known.setdefault(name, number) != number:
            raise InputError(
                f"{path} gives one cell name to several values of cell_id. To tell the cells "
                "apart by that column, add --barcode cell_id."
            )
