"""Cells as users choose and describe them in Python: by name, by position, or with pandas."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensift.errors import InputError, listing

Chosen = Iterable[Any] | slice | str | int


def cell_positions(names: Sequence[str], cells: Chosen) -> NDArray[np.int64]:
    """Where the cells stand that names, positions, a slice or a mask choose."""
    everyone = np.arange(len(names))
    if isinstance(cells, slice):
        if isinstance(cells.start, str) or isinstance(cells.stop, str):
            raise InputError("A slice of cells takes positions. Give names as a list.")
        return everyone[cells]
    chosen = [cells] if isinstance(cells, str | int | np.generic) else list(cells)
    if any(isinstance(item, bool | np.bool_) for item in chosen):
        return everyone[_mask(names, cells, chosen)]
    index = {name: position for position, name in enumerate(names)}
    if len(chosen) == len(names) > 2 and all(np.ndim(c) == 0 and c in (0, 1) for c in chosen):
        raise InputError("These cells look like a mask of 0 and 1. Give it as True and False.")
    for place, item in enumerate(chosen):
        if isinstance(item, str) and item in index:
            chosen[place] = index[item]
        elif not (isinstance(item, int | np.integer) and -len(names) <= item < len(names)):
            raise InputError(
                f"There is no cell {item!r}. Give names such as {listing(map(repr, names), 1)}, "
                f"positions below {len(names):,}, a slice, or a mask with no missing value."
            )
    positions = everyone[np.array(chosen, np.int64)]
    return np.sort(positions) if isinstance(cells, set | frozenset) else positions


def for_each_cell(names: Sequence[str], values: Iterable[Any], what: str) -> list[Any]:
    """One value for each cell: by name from a dict or a Series, and else in the order given."""
    import pandas as pd

    if isinstance(values, Mapping | pd.Series):
        by_name = {str(name): value for name, value in values.items()}
        if len(by_name) < len(values):
            raise InputError(f"The index of {what} names a cell twice. Keep one row for each.")
        ordered = [by_name.get(name) for name in names]
        advice = "A dict or Series is matched by cell name; give a list to match by position."
    else:
        ordered, advice = list(values), "Fill them in, or leave those cells out."
        if len(ordered) != len(names):
            raise InputError(f"There are {len(names):,} cells, but {len(ordered):,} in {what}.")
    if lacking := [n for n, value in zip(names, ordered, strict=True) if np.any(pd.isna(value))]:
        raise InputError(f"These cells have no value in {what}: {listing(lacking, 5)}. {advice}")
    return ordered


def _mask(names: Sequence[str], cells: Any, values: list[Any]) -> NDArray[np.bool_]:
    # The index that pandas gives by default names no cell.
    is_named = hasattr(cells, "iloc") and list(cells.index) != list(range(len(values)))
    mask = np.array(for_each_cell(names, cells if is_named else values, "the mask"))
    if mask.dtype != bool:
        raise InputError("A mask of cells must hold only True and False.")
    return mask
