"""The values of a binary table's columns: which spellings are one value, and which value is +1."""

from collections import defaultdict
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from tensift import tables
from tensift.errors import InputError, listing
from tensift.hypergraph.settings import TableSettings

Value = float | str  # spellings of one number, or of one word in any letter case, are one value

MISSING = tables.MISSING | {"?", "."}
# Spreadsheets' other ways to write -1.
NUMBERS = {"(1)": -1.0, "1-": -1.0}
LOW_WORDS = ("false", "f", "no", "n", "off", "absent", "-")
UNTICKED = ""


class Column(NamedTuple):
    distinct: list[Value]
    codes: np.ndarray  # each cell's place among those; -1 if it is missing


def value_of(cell: str) -> Value | None:
    word = cell.casefold()
    if word in MISSING:
        return None
    number = tables.as_number(word.replace("−", "-").replace(",", "."))
    return number if np.isfinite(number) else NUMBERS.get(word, word)


def column_of(cells: pd.Series, missing: Collection[Value | None]) -> Column:
    codes, spellings = pd.factorize(cells)
    places: dict[Value, int] = {}
    meanings = [value_of(spelling) for spelling in spellings]
    recoded = [
        -1 if v is None or v in missing else places.setdefault(v, len(places)) for v in meanings
    ]
    return Column(list(places), np.array(recoded, np.int32)[codes])


def tick_boxes(columns: dict[str, Column], table: pd.DataFrame) -> dict[str, Column]:
    """The columns of one word and blanks, with the blank as a value.

    A word that stands beside both its opposite and blanks elsewhere is a constant with gaps.
    """
    blanks = {
        name: (table[name] == "").to_numpy()
        for name, own in columns.items()
        if (own.codes < 0).any()
    }
    gapped = {
        v
        for name in blanks
        if blanks[name].any() and len(columns[name].distinct) == 2
        for v in columns[name].distinct
    }
    return {
        name: Column([*distinct, UNTICKED], np.where(blank, 1, codes))
        for name, blank in blanks.items()
        for distinct, codes in [columns[name]]
        if blank.any() and len(distinct) == 1 and distinct[0] not in gapped
    }


def signs_of(
    columns: dict[str, list[Value]], settings: TableSettings
) -> dict[str, dict[Value, int]]:
    """Each column's values, in their order, with their signs."""
    present = {value for values in columns.values() for value in values}
    chosen = {value_of(word) for word in settings.positive or ()}
    if not chosen <= present:
        raise InputError(
            f"{settings.input} does not hold every value of --positive "
            f"({listing(settings.positive or ())}). It holds: "
            f"{listing(sorted(map(spelled, present)))}."
        )
    signs = {}
    elsewhere: dict[Value, int] = {}
    for name, values in columns.items():
        if len(values) == 2:
            high = max(
                values, key=lambda v: (v in chosen, v != UNTICKED, v == "+", isinstance(v, str), v)
            )
            if chosen >= set(values):
                raise InputError(f"--positive names both values of the column '{name}'.")
            signs[name] = {value: 1 if value == high else -1 for value in values}
            elsewhere |= {} if UNTICKED in values else signs[name]
    # A constant column follows the other columns' coding.
    return {
        name: signs.get(name)
        or {values[0]: elsewhere.get(values[0], _lone_sign(values[0], chosen))}
        for name, values in columns.items()
    }


def _lone_sign(value: Value, chosen: set[Value | None]) -> int:
    is_low = value in LOW_WORDS if isinstance(value, str) else value <= 0
    return -1 if is_low and value not in chosen else 1


def spelled(value: Value) -> str:
    return value if isinstance(value, str) else f"{value:.15g}"


def codings(signs: dict[str, dict[Value, int]]) -> list[str]:
    groups = defaultdict(list)
    for name, coding in signs.items():
        if len(coding) == 2:
            high, low = sorted(coding, key=coding.__getitem__, reverse=True)
            groups[
                f"'{spelled(high)}' is +1 and "
                f"{repr(spelled(low)) if low != UNTICKED else 'a blank'} is −1"
            ].append(name)
    described = "; ".join(
        coding if len(groups) == 1 else f"{coding} in {listing(names)}"
        for coding, names in groups.items()
    )
    return [f"Coding: {described}. This sets the sign of odd orders."] if groups else []
