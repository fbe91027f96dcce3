"""Each trial's stimulus and condition, from the columns of its table."""

import re
from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.special import chdtr

from tensift.errors import InputError, listing
from tensift.spikes.binning import EDGE_S
from tensift.spikes.read.source import TrialTable
from tensift.spikes.repeats import shuffled_within
from tensift.tables import MISSING, column_key

Columns = dict[str, NDArray[np.str_]]

UNNAMED_STIMULUS = "trials"
CHOOSE = "Choose the columns with --condition."
# Keys of the columns that count or time the trials, and say nothing of what was shown.
# `stimulus_id` and `event` are not among them, since they often do say it.
BOOKKEEPING = re.compile(
    r"((stimulus)?(trial|presentation|repeat|repetition|rep|block|row)|)"
    r"(id|index|idx|number|num|nr|no|inblock|)|stimulusindex|(column|unnamed)\d+"
    r"|duration|tags|timeseries"
)
TIMING = re.compile(r"(times?|latency|^rt)(m?s)?$")
MOST_ALONE = 0.1  # share of the trials that a column may leave without a repeat
FEWEST_REPEATS = 4  # on average, after a column that is not part of the design
FEWEST_JUDGED = 40  # with fewer trials, the spikes cannot rule a column out
PERMUTATIONS, CLEAR_Z = 30, 3.0
SLICES, MOST_UNITS = 4, 100


def label_trials(
    trials: TrialTable,
    rows: np.ndarray,
    chosen: Sequence[str] | None,
    responses: Callable[[np.ndarray], np.ndarray],
) -> tuple[NDArray[np.str_], NDArray[np.int64], list[str]]:
    """The stimulus and condition of `rows`, and notes that say what the conditions are.

    `responses` gives the spike counts of some of `rows`. Conditions are numbered as they first
    occur, so that any format gives the same numbers.
    """
    columns = {name: values[rows] for name, values in trials.columns.items()}
    parameters = _parameters(columns) if chosen is None else _chosen(columns, chosen, trials)
    stimulus = np.full(len(rows), UNNAMED_STIMULUS)
    if "stimulus" in columns and "stimulus" not in parameters:
        stimulus = np.where(columns["stimulus"] == "", stimulus, columns["stimulus"])
    first_alike, described = np.zeros(len(rows), np.int64), []
    rejected: dict[str, dict[str, None]] = {}
    for name in dict.fromkeys(stimulus.tolist()):
        own = np.flatnonzero(stimulus == name)
        varying = {key: values[own] for key, values in parameters.items() if _varies(values[own])}
        if chosen is None and varying and not trials.is_design:
            for key, why in _rejected(varying, responses(own)).items():
                rejected.setdefault(why, {})[key] = None
                del varying[key]
        first_alike[own] = own[_first_alike(list(varying.values()), len(own))]
        if varying:
            described.append(f"{name}, {len(set(first_alike[own])):,} from {listing(varying)}")
    notes = [f"Conditions: {'; '.join(described)}."] if described else []
    notes += [f"{why}: {listing(names)}. {CHOOSE}" for why, names in rejected.items()]
    if chosen is None:
        notes += _notes_on_unused({k: v for k, v in columns.items() if k not in parameters})
    return stimulus, np.unique(first_alike, return_inverse=True)[1], notes


def spike_counts(
    trains: list[np.ndarray], start: np.ndarray, stop: np.ndarray, chosen: np.ndarray
) -> np.ndarray:
    """(chosen trials, features): roots of the busiest units' counts, in slices of a trial."""
    edges = start[chosen, None] + np.linspace(0, np.median((stop - start)[chosen]), SLICES + 1)
    busiest = sorted(trains, key=len)[-MOST_UNITS:]
    counts = [np.diff(np.searchsorted(train, edges - EDGE_S)) for train in busiest]
    return np.sqrt(np.hstack(counts), dtype=np.float32)


def _rejected(columns: Columns, responses: np.ndarray) -> dict[str, str]:
    """The columns that define no condition, with the reason. The likeliest ones are tried first."""
    codes = {name: np.unique(values, return_inverse=True)[1] for name, values in columns.items()}
    cells = np.zeros(len(responses), np.int64)
    designed = {
        name: column_key(name) == "condition" or _is_balanced(values)
        for name, values in columns.items()
    }

    def priority(name: str) -> tuple[bool, bool, float]:
        counts_up = np.count_nonzero(np.diff(codes[name])) == codes[name].max()
        return counts_up, not designed[name], -_effect(responses, cells, codes[name])

    rejected = {}
    for name in sorted(codes, key=priority) if len(codes) > 1 else codes:
        finer = np.unique(cells * len(cells) + codes[name], return_inverse=True)[1]
        repeats = np.bincount(finer)
        if len(repeats) == cells.max() + 1:
            continue  # it follows from the columns before
        too_few = repeats.mean() < FEWEST_REPEATS and not designed[name]
        must_show = len(cells) >= FEWEST_JUDGED and not designed[name]
        if must_show and _effect(responses, cells, finer) <= CLEAR_Z:
            rejected[name] = "Conditions: the spikes do not follow these columns"
        elif cells.any() and (too_few or np.mean(repeats[finer] == 1) > MOST_ALONE):
            rejected[name] = "These columns may matter, but would leave too few repeats"
        else:
            cells = finer
    return rejected


def _is_balanced(values: NDArray[np.str_]) -> bool:
    """A design shows its values more equally often than chance would. Blank trials are apart."""
    names, counts = np.unique(values, return_counts=True)
    counts = counts[~np.isin(np.strings.lower(names), list(MISSING))]
    if len(counts) < 2:
        return False
    return bool(chdtr(len(counts) - 1, counts.var() * len(counts) / counts.mean()) < 0.01)


def _effect(responses: np.ndarray, cells: np.ndarray, finer: np.ndarray) -> float:
    """How much better `finer` labels explain the responses than when shuffled in cells, as a z."""
    rng, trials, sizes = np.random.default_rng(0), np.arange(len(cells)), np.bincount(finer)

    def explained(labels: np.ndarray) -> float:
        sums = csr_array((np.ones(len(labels), np.float32), (labels, trials))) @ scaled
        return float(np.square(sums, dtype=float).sum(axis=1) @ (1 / sizes))

    scaled = (responses - responses.mean(axis=0)) / (responses.std(axis=0) + 1e-3)
    by_chance = [explained(finer[shuffled_within(cells, rng)]) for _ in range(PERMUTATIONS)]
    return float((explained(finer) - np.mean(by_chance)) / (np.std(by_chance) + 1e-3))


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
    return [f"{why}: {listing(names)}. {CHOOSE}" for why, names in unused.items() if names]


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
        size -= int(np.isin(values, [cell for cell in distinct if cell.lower() in MISSING]).sum())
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
