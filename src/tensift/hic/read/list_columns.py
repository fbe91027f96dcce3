"""What the columns of a contact list hold, as their values show it."""

import re
from collections.abc import Mapping
from itertools import combinations
from math import isfinite

from tensift.containers.bins import is_conventional
from tensift.tables import as_number

# Strands and kinds of pair repeat like the names of cells, but are none.
_OF_A_PAIR = re.compile(r"[+.,/ -]*|[UMNRWXDFur]{1,2}|(?i:cis|trans|intra|inter)\w*")
SHORTEST_BIN = 500


def filled_width(rows: list[list[str]]) -> int:
    """Without the empty columns that a separator at the end of each line makes."""
    width = len(rows[0])
    while not any(row[width - 1] for row in rows if len(row) >= width):
        width -= 1
    return width


def ends_by_content(rows: list[list[str]]) -> tuple[int, ...] | None:
    """The places of ENDS: two columns of chromosomes, each before its positions or both first."""
    rows = [row for row in rows if len(row) == len(rows[0])]
    columns = [[row[place] for row in rows] for place in range(filled_width(rows))]
    names = [set(column) - {"", "!", "*"} for column in columns]
    numbers = [[value for value in map(as_number, own) if isfinite(value)] for own in names]
    # Judged by most rows, so that one bad value gets its own message later.
    positions = {
        place
        for place, own in enumerate(columns)
        if 2 * sum(bool(re.fullmatch(r"\d[\d.,' eE+]*", cell)) for cell in own) >= len(rows)
    }
    chroms = [
        place
        for place, own in enumerate(names)
        if own and own.isdisjoint("+-.") and max(numbers[place], default=0) < 1000
    ]

    def merit(ends: tuple[int, ...]) -> tuple[bool, bool, bool]:
        one, other = names[ends[0]], names[ends[2]]
        far = all(max(numbers[place], default=0) >= 1000 for place in ends[1::2])
        return (
            far,
            all(any(map(is_conventional, own - {"0"})) for own in (one, other)),
            not numbers[ends[0]],
        )

    fitting = [
        ends
        for one, other in combinations(chroms, 2)
        for ends in [
            (one, one + 1, other, other + 1) if other > one + 1 else (one, one + 2, other, one + 3)
        ]
        if set(ends[1::2]) <= positions and (names[one] & names[other] or merit(ends)[1])
        if any(merit(ends)[::2]) or len(columns) < 6
    ]
    best = [ends for ends in fitting if merit(ends) == max(map(merit, fitting))]
    return best[0] if len(best) == 1 else None


def _spare(rows: list[list[str]], columns: Mapping[str, int]) -> list[int]:
    return [place for place in range(filled_width(rows)) if place not in columns.values()]


def spare_numbers(rows: list[list[str]], columns: Mapping[str, int]) -> list[int]:
    """The spare columns of numbers, but for the ends of bins, which follow their starts."""
    values, starts = list(map(as_number, rows[0])), (columns["pos1"], columns["pos2"])
    return [
        place
        for place in _spare(rows, columns)
        if isfinite(values[place])
        and not (place - 1 in starts and values[place] >= values[place - 1] + SHORTEST_BIN)
    ]


def spare_words(rows: list[list[str]], columns: Mapping[str, int]) -> list[int]:
    """The spare columns that could name reads or cells: text, or anything before the contact."""
    return [
        place
        for place in _spare(rows, columns)
        if place < columns["chrom1"] or not isfinite(as_number(rows[0][place]))
        if not _OF_A_PAIR.fullmatch(rows[0][place])
    ]


def spare_label(rows: list[list[str]], columns: Mapping[str, int]) -> int | None:
    """The one such column of a narrow list."""
    words = spare_words(rows, columns)
    return words[0] if len(words) == 1 and len(_spare(rows, columns)) <= 2 else None
