"""Each trial's stimulus and condition, from the columns of its table."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from tensift.errors import InputError, listing
from tensift.spikes.read.source import TrialTable
from tensift.tables import MISSING, column_key

Columns = dict[str, NDArray[np.str_]]

UNNAMED_STIMULUS = "trials"
# Keys of the columns that count or time the trials, and say nothing of what was shown.
# `stimulus_id` and `event` are not among them, since they often do say it.
BOOKKEEPING = re.compile(
    r"((stimulus)?(trial|presentation|repeat|repetition|rep|block|row)|)"
    r"(id|index|idx|number|num|nr|no|inblock|)|stimulusindex|(column|unnamed)\d+"
    r"|duration|tags|timeseries"
)
TIMING = re.compile(r"(times?|latency|^rt)(m?s)?$")


def label_trials(
    trials: TrialTable, rows: np.ndarray, chosen: Sequence[str] | None
) -> tuple[NDArray[np.str_], NDArray[np.int64], list[str]]:
    """The stimulus and condition of `rows`, and notes that say what the conditions are.

    Conditions are numbered as they first occur, so that any format gives the same numbers.
    """
    columns = {name: values[rows] for name, values in trials.columns.items()}
    parameters = _parameters(columns) if chosen is None else _chosen(columns, chosen, trials)
    stimulus = np.full(len(rows), UNNAMED_STIMULUS)
    if "stimulus" in columns and "stimulus" not in parameters:
        stimulus = np.where(columns["stimulus"] == "", stimulus, columns["stimulus"])
    first_alike, described = np.zeros(len(rows), np.int64), []
    for name in dict.fromkeys(stimulus.tolist()):
        own = np.flatnonzero(stimulus == name)
        varying = {key: values[own] for key, values in parameters.items() if _varies(values[own])}
        first_alike[own] = own[_first_alike(list(varying.values()), len(own))]
        if varying:
            described.append(f"{name}, {len(set(first_alike[own])):,} from {listing(varying)}")
    notes = [f"Conditions: {'; '.join(described)}."] if described else []
    if chosen is None:
        notes += _notes_on_unused({k: v for k, v in columns.items() if k not in parameters})
    return stimulus, np.unique(first_alike, return_inverse=True)[1], notes


def _notes_on_unused(columns: Columns) -> list[str]:
    """A condition that is overlooked makes false couplings, so each doubtful column is named."""
    counting = [
        name
        for name, values in columns.items()
        if name != "stimulus" and _varies(values) and not _is_measurement(name, values)
    ]
    unused = {
        "Conditions: these columns repeat values, but seem only to count or time trials": counting,
        "These columns seldom repeat a value, so they define no condition": [
            name for name in columns if not _is_bookkeeping(name)
        ],
    }
    return [
        f"{why}: {listing(names)}. Choose the columns with --condition."
        for why, names in unused.items()
        if names
    ]


def _varies(values: np.ndarray) -> bool:
    return bool((values != values[0]).any())


def _first_alike(columns: list[np.ndarray], size: int) -> list[int]:
    """For each row, the first row that has the same values."""
    first: dict[tuple[str, ...], int] = {}
    keys = zip(*(column.tolist() for column in columns), strict=True) if columns else [()] * size
    return [first.setdefault(key, row) for row, key in enumerate(keys)]


def _is_bookkeeping(name: str) -> bool:
    return name == "stimulus" or bool(BOOKKEEPING.fullmatch(column_key(name)))


def _parameters(columns: Columns) -> Columns:
    return {
        name: values
        for name, values in columns.items()
        if not _is_bookkeeping(name) and not _is_measurement(name, values)
    }


def _is_measurement(name: str, values: NDArray[np.str_]) -> bool:
    """Identifiers and measurements, such as the time of a response, differ in most trials."""
    distinct = set(values.tolist())
    size = len(values)
    if TIMING.search(column_key(name)):
        size -= np.isin(values, [cell for cell in distinct if cell.lower() in MISSING]).sum()
    return len(distinct) > max(size / 2, 2)


def _chosen(columns: Columns, chosen: Sequence[str], trials: TrialTable) -> Columns:
    by_key = {column_key(name): name for name in columns}
    if "stimulus" in columns:
        by_key.setdefault(column_key("stimulus_name"), "stimulus")
    names = []
    for name in chosen:
        if found := name if name in columns else by_key.get(column_key(name)):
            names.append(found)
        elif name.lower() != "none":
            raise InputError(
                f"The trials of {trials.path} have no column '{name}' to take conditions from. "
                f"They have: {listing(columns) or 'none but their times'}."
            )
    return {name: columns[name] for name in names}
