"""The user's own columns for each cell, joined by name."""

from collections.abc import Sequence
from typing import Any

from tensift.containers.contacts import Contacts
from tensift.errors import InputError, listing
from tensift.hic.read.inputs import CELL_ALIASES, without_extensions
from tensift.hic.settings import MetadataSettings
from tensift.results import as_typed
from tensift.tables import match_columns, read_table
from tensift.wording import counted

Columns = dict[str, dict[str, str]]  # {column: {cell: text}}


def cell_metadata(contacts: Contacts, settings: MetadataSettings) -> Columns:
    """The columns of the sample sheet and of the `cells` table, which wins where both have one."""
    columns = dict(contacts.annotations)
    if settings.cells:
        columns |= _read_columns(settings.cells, contacts.cells)
    if settings.batch:
        columns = _with_column(columns, settings.batch, "--batch")
        if lacking := [cell for cell in contacts.cells if not columns[settings.batch].get(cell)]:
            raise InputError(
                f"Column '{settings.batch}' gives no batch for {counted(len(lacking), 'cell')}: "
                f"{listing(lacking, 5)}. Add them to {settings.cells or 'the sample sheet'}."
            )
    if settings.groups and (settings.groups != "cluster" or "cluster" in columns):
        columns = _with_column(columns, settings.groups, "--groups")
    if settings.sample:
        columns = _with_column(columns, settings.sample, "--sample")
    if settings.contrast and settings.groups in columns:
        values = set(map(columns[settings.groups].get, contacts.cells)) - {None, ""}
        contrasted(settings.contrast, sorted(map(str, values)))
    return columns


def contrasted(typed: Sequence[str], groups: Sequence[str]) -> tuple[int, int]:
    """The positions of the two groups that the user names. A cluster's number will do."""

    def position(name: str) -> int:
        alike = [
            own
            for own in groups
            if own.casefold().removeprefix("cluster_") == name.casefold().removeprefix("cluster_")
        ]
        if name not in groups and len(alike) != 1:
            raise InputError(f"--contrast names '{name}', but the groups are: {listing(groups)}.")
        return groups.index(name if name in groups else alike[0])

    one, other = map(position, typed)
    if one == other:
        raise InputError(f"--contrast needs two different groups, from: {listing(groups)}.")
    return one, other


def _read_columns(path: str, cells: Sequence[str]) -> Columns:
    table = read_table(path, optional=["cell"], aliases={"cell": CELL_ALIASES})
    table = table.rename(
        columns={name: typed for name, typed in table.attrs["headers"].items() if typed}
    ).map(as_typed)
    key = _name_column(table, cells, path)
    names = _as_cells(list(table[key]), cells)
    first_rows: dict[str, int] = {}
    for row, name in zip(table.index, names, strict=True):
        first = first_rows.setdefault(name, row)
        if name and first != row and list(table.loc[row]) != list(table.loc[first]):
            raise InputError(f"{path} lists the cell '{name}' twice, in rows {first} and {row}.")
    return {
        column: {name: text for name, text in zip(names, table[column], strict=True) if name}
        for column in table.columns
        if column != key
    }


def _name_column(table: Any, cells: Sequence[str], path: str) -> str:
    """The column that names the most cells, and of equals the one whose header says so."""
    headed = match_columns(list(table.columns), ["cell"], {"cell": CELL_ALIASES})
    declared = table.columns[headed.index("cell")] if "cell" in headed else None
    wanted = set(cells)
    found = {c: len(wanted.intersection(_as_cells(list(table[c]), cells))) for c in table.columns}
    # Numbers in some other column, such as row numbers, may equal cells' names by chance.
    if declared is not None and (found[declared] or all(map(str.isdecimal, cells))):
        best = declared
    else:
        best = max(found, key=found.__getitem__)
    if not found[best]:
        shown = best if declared is None else declared
        raise InputError(
            f"{path} names none of the cells. Its column '{shown}' has {listing(table[shown], 3)}, "
            f"but the cells are named {listing(cells, 3)}. It needs a header, and a column `cell`."
        )
    if best in wanted:
        raise InputError(f"{path} has no header. Add one, and call the names' column `cell`.")
    return best


def _as_cells(names: list[str], cells: Sequence[str]) -> list[str]:
    """Names as the cells have them: either side may have kept a file's extensions."""
    exact, taken = set(cells), set(names)
    by_stem: dict[str, list[str]] = {}
    for cell in exact - taken:
        by_stem.setdefault(without_extensions(cell), []).append(cell)
    matches = ([] if name in exact else by_stem.get(without_extensions(name), []) for name in names)
    return [
        match[0] if len(match) == 1 else name for name, match in zip(names, matches, strict=True)
    ]


def _with_column(columns: Columns, name: str, option: str) -> Columns:
    """The columns, with the one that `name` means under exactly that name."""
    if not columns:
        raise InputError(f"{option} {name} names a column, so give a table of cells with --cells.")
    names = match_columns(list(columns), [name], None)
    if names.count(name) != 1:
        raise InputError(f"{option}: there is no column '{name}'. There are: {listing(columns)}.")
    return dict(zip(names, columns.values(), strict=True))
