"""Which files the user means: those named, those in a folder, or those in a sample sheet."""

import os
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from tensift.errors import InputError, listing, require_file
from tensift.hic.settings import ReadSettings
from tensift.table_layout import WORKBOOKS
from tensift.wording import natural_key

MAX_CELLS = 1_000_000

COOLER_SUFFIXES = (".cool", ".mcool", ".scool", ".h5", ".hdf5")
TABLE_SUFFIXES = (".txt", ".tsv", ".csv", *WORKBOOKS)
_EXTENSIONS = re.compile(
    r"(\.[ms]?cool|\.hic|\.xlsx|(\.(pairs|con|bg2|bedpe|(all)?validpairs)(\.txt|\.tsv)?|\.txt|"
    r"\.tsv|\.csv)(\.b?gz)?)$",
    re.IGNORECASE,
)

CELL_ALIASES = ("cell_name", "cell_id", "barcode", "cell_barcode", "name", "sample", "sample_id")
PATH_ALIASES = ("file", "file_path", "file_name", "uri")
_PATH_HEADER = re.compile(
    rb'(^|[\t,;| \r\xbf])"?(path|uri|file([ _.-]?(path|name))?)"?[ \xc2\xa0]*([\t,;| \r]|$)',
    re.IGNORECASE | re.MULTILINE,
)
_CONTACT_END = re.compile(rb'\bchr(om)?[1a]"?[\t,; ]+"?(\d|pos|start|bin)', re.IGNORECASE)


@dataclass(frozen=True)
class InputFile:
    path: Path
    group: str = ""  # the part of a cooler URI after ::
    name: str = ""  # from a sample sheet
    columns: dict[str, str] = field(default_factory=dict)  # the sheet's other columns
    may_be_other: bool = False  # a table found in a folder, which need not hold contacts
    is_unlisted: bool = False  # found in a folder, with an ending that says nothing

    @cached_property
    def format(self) -> str:
        """`cooler`, `hic` or `list`: by the file's ending, or failing that by its first bytes."""
        suffix = self.path.suffix.lower()
        if self.group or suffix in COOLER_SUFFIXES:
            return "cooler"
        if _EXTENSIONS.search(self.path.name):
            return "hic" if suffix == ".hic" else "list"
        with self.path.open("rb") as file:
            return {b"\x89HDF": "cooler", b"HIC\0": "hic"}.get(file.read(4), "list")

    def cell_name(self, within: str | None = None) -> str:
        """The name of the file's one cell, or of the cell that it calls `within`."""
        if within is None:
            return self.name or without_extensions(self.path.name)
        return f"{self.name}_{within}" if self.name else within


def without_extensions(name: str) -> str:
    return _EXTENSIONS.sub("", name) or name


def input_files(settings: ReadSettings) -> list[Path]:
    """Every file that reading depends on, each checked to exist."""
    paths = [
        file.path for file in contact_files(settings) if not file.is_unlisted or file.path.is_file()
    ]
    named = [Path(entry) for entry in settings.input if Path(entry).is_file()]  # sample sheets
    tables = [require_file(path) for path in (settings.chrom_sizes, settings.blacklist) if path]
    return list(dict.fromkeys([*paths, *named, *tables]))


def contact_files(settings: ReadSettings) -> list[InputFile]:
    if not settings.input:
        raise InputError("No input is given. Name contact files, a folder or a sample sheet.")
    tables = {Path(path).resolve() for path in (settings.chrom_sizes, settings.blacklist) if path}
    files: list[InputFile] = []
    for entry in settings.input:
        path, group = _split_uri(entry)
        if path.is_dir():
            files += _in_folder(path, tables)
        elif _is_sheet(_checked(path)):
            files += _in_sheet(path)
        else:
            files.append(InputFile(path, group))
    check_cell_count(len(files))
    return files


def check_cell_count(cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(
            f"The input has more than {MAX_CELLS:,} cells, which is the limit. If barcodes tell "
            "them apart, check --barcode, and remove the barcodes of empty droplets first."
        )


def _split_uri(entry: str) -> tuple[Path, str]:
    path, _, group = entry.partition("::")
    return Path(path).expanduser(), group.strip("/")


def _checked(path: Path) -> Path:
    # A list has no header, so a cell without contacts is a file without bytes.
    is_list = path.suffix.lower() in TABLE_SUFFIXES
    return path if is_list and path.is_file() and not path.stat().st_size else require_file(path)


def _in_folder(folder: Path, tables: set[Path]) -> list[InputFile]:
    skipped = {table.name for table in tables if table.parent == folder.resolve()}
    paths = sorted(folder.iterdir(), key=lambda path: natural_key(path.stem))
    files = [
        InputFile(_checked(path), may_be_other=path.suffix.lower() in TABLE_SUFFIXES)
        if _EXTENSIONS.search(path.name) and not path.is_dir()
        else InputFile(path, may_be_other=True, is_unlisted=True)
        for path in paths
        if not (path.name.startswith(".") or path.name in skipped)
    ]
    if not any(file.path.is_file() for file in files):
        raise InputError(
            f"{folder} holds no contact files. Name files in subfolders directly, or in a sample "
            "sheet."
        )
    return files


def _is_sheet(path: Path) -> bool:
    if path.suffix.lower() not in TABLE_SUFFIXES:
        return False
    if path.suffix.lower() in WORKBOOKS:
        from tensift.tables import open_text

        lines = open_text(path).read(2000).encode().splitlines()[:12]
    else:
        with path.open("rb") as file:
            lines = file.read(2000).splitlines()[:12]
    # A title may speak of a file, but a table that has chromosomes for columns is no sheet.
    has_path = any(_PATH_HEADER.search(line) for line in lines if line[:2] not in (b"# ", b"##"))
    return has_path and not any(map(_CONTACT_END.search, lines))


def _in_sheet(sheet: Path) -> list[InputFile]:
    # Here, so that planning a run does not wait for numpy.
    from tensift.tables import match_columns, read_table

    table = read_table(sheet, required=["path"], optional=["cell"], aliases={"path": PATH_ALIASES})
    # A column such as `sample` names the cells, unless several share a value: then it groups them.
    distinct = [name for name in table if name == "cell" or _are_distinct(table[name])]
    renamed = match_columns(distinct, ["cell"], {"cell": CELL_ALIASES})
    table = table.rename(columns=dict(zip(distinct, renamed, strict=True)))
    files = []
    for row, columns in zip(table.index, table.to_dict("records"), strict=True):
        entry, name = columns.pop("path"), columns.pop("cell", "")
        if not entry:
            raise InputError(f"{sheet}, row {row}, has no path. Fill it in, or delete the row.")
        path, group = _split_uri(entry)
        try:
            files.append(InputFile(_checked(sheet.parent / path), group, name, columns))
        except InputError as error:
            raise InputError(f"{sheet}, row {row}: {error}") from None
    uses = Counter((os.path.normpath(file.path), file.group) for file in files)
    if repeated := [path for (path, _), count in uses.items() if count > 1]:
        raise InputError(f"{sheet} lists {listing(repeated, 5)} more than once.")
    return files


def _are_distinct(names: Iterable[str]) -> bool:
    return max(Counter(filter(None, names)).values(), default=1) == 1
