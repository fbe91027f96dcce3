"""Which presentations of a stimulus are used, and which of them are alike."""

from dataclasses import dataclass, replace

import numpy as np

from tensift.containers.spikes import Recording
from tensift.errors import listing
from tensift.spikes.binning import EDGE_S, whole_bins

FEWEST_TRIALS = 4
FEWEST_BINS = 3  # in a window of given activity
LONGEST_S, LEAST_USED = 10.0, 0.95  # beyond either, presentations are cut into pieces
PIECES_S = (2.0, 1.0, 0.5, 0.25, 0.1, 0.05)
SHORT_SHARE = 0.1  # the automatic window leaves out at most this share of presentations
MOST_INVALID = 0.25  # a unit that is invalid in more of the trials goes, and the trials stay
PAUSE = 10  # a gap of this many usual ones, and of a minute, ends an epoch
PAUSE_S = 60.0
FEWEST_EPOCH_REPEATS = 3
RUN_REPEATS = 25  # a condition's response may change after this many repeats
MOST_UNPOOLED = 0.1  # share of trials that may be lost for having no repeat


@dataclass
class ChosenTrials:
    onsets: np.ndarray
    conditions: np.ndarray
    window: tuple[float, float]
    units: np.ndarray  # those that were recorded in all of these trials
    n_presented: int
    notes: list[str]
    # If presentations were cut into pieces, a label for those that may be dependent.
    stretches: np.ndarray | None = None
    uncut: ChosenTrials | None = None  # the presentations themselves, with their usual length

    def leave_out(self, unwanted: np.ndarray, reason: str) -> None:
        if unwanted.any():
            self.onsets, self.conditions = self.onsets[~unwanted], self.conditions[~unwanted]
            if self.stretches is not None:
                self.stretches = self.stretches[~unwanted]
            what = "presentations" if self.stretches is None else "pieces of presentations"
            self.notes.append(
                f"Left out {unwanted.sum():,} of {self.n_presented:,} {what} that {reason}."
            )


def choose_trials(
    recording: Recording,
    stimulus: str,
    units: np.ndarray,
    window: tuple[float, float] | None,
    bin_s: float,
    may_cut: bool = False,
) -> ChosenTrials:
    """The presentations whose windows are whole, apart from each other, and validly recorded.

    With `may_cut` and no window, long or uneven ones are cut into pieces, to use all their time.
    """
    shown = recording.presentations
    chosen = np.flatnonzero(shown.stimulus == stimulus)
    chosen = chosen[np.argsort(shown.start[chosen], kind="stable")]
    durations = shown.stop[chosen] - shown.start[chosen]
    start, stop = window or (0.0, float(np.quantile(durations, SHORT_SHARE, method="lower")))
    length = whole_bins(stop - start, bin_s) * bin_s
    span = (start, start + length)
    trials = ChosenTrials(
        shown.start[chosen], shown.condition[chosen], span, units, len(chosen), []
    )
    wasteful = not 0 < length <= LONGEST_S or _used(durations, bin_s, length, 1) < LEAST_USED
    if window is None and may_cut and wasteful and durations.max() >= 2 * bin_s:
        trials = _in_pieces(trials, durations, bin_s)
        length = trials.window[1]
    elif window is None:
        trials.leave_out(durations < length - bin_s / 2, f"are shorter than {length:g} s")
    trials.leave_out(
        _overlapping(trials.onsets, length - bin_s / 2),
        "begin within the window of the one before, whose spikes would count twice",
    )
    _avoid_invalid_times(trials, recording)
    return trials


def _used(durations: np.ndarray, bin_s: float, length: float, most: float = np.inf) -> float:
    """The share of the whole bins that lie in pieces of this length, at `most` so many to each."""
    pieces = np.minimum((durations + bin_s / 2) // length, most)
    return pieces.sum() * length / max(((durations + EDGE_S) // bin_s).sum() * bin_s, length)


def _in_pieces(whole: ChosenTrials, durations: np.ndarray, bin_s: float) -> ChosenTrials:
    """A piece is like those at the same time of the condition's other repeats, if it has some."""
    lengths = [max(whole_bins(length, bin_s), FEWEST_BINS) * bin_s for length in PIECES_S]
    length = next((own for own in lengths if _used(durations, bin_s, own) > 0.97), lengths[-1])
    counts = ((durations + bin_s / 2) // length).astype(np.int64)
    parent = np.repeat(np.arange(len(counts)), counts)
    place = np.arange(len(parent)) - np.searchsorted(parent, parent)
    alike = _numbered(place * len(counts) + _numbered(whole.conditions)[parent])
    repeats = np.bincount(alike)[alike]
    # A condition that is shown only a few times keeps its own response for as long as they last.
    shown = np.bincount(_numbered(whole.conditions))[_numbered(whole.conditions)][parent]
    late = repeats < np.clip(shown, 2, FEWEST_TRIALS)
    notes = [
        f"Trials: presentations of {durations.min():.3g} to {durations.max():.3g} s were cut into "
        f"{len(parent):,} pieces of {length:g} s, which hold {len(parent) * length:,.0f} of their "
        f"{durations.sum():,.0f} s. Of those, {late.sum():,} have too few repeats for a response "
        "of their own."
    ]
    onsets = whole.onsets[parent] + place * length
    order = np.argsort(onsets, kind="stable")
    stretches = parent * (counts.max() + 1) + (place * length // PIECES_S[0]).astype(np.int64)
    conditions = np.where(late, -1, alike)[order]
    pieces = ChosenTrials(onsets[order], conditions, (0.0, length), whole.units, len(parent), notes)
    usual = max(whole_bins(float(np.median(durations)), bin_s) * bin_s, length)
    return replace(pieces, stretches=stretches[order], uncut=replace(whole, window=(0.0, usual)))


def _overlapping(onsets: np.ndarray, length: float) -> np.ndarray:
    overlapping = np.zeros(len(onsets), bool)
    free_from = -np.inf
    for index, onset in enumerate(onsets.tolist()):
        if onset < free_from:
            overlapping[index] = True
        else:
            free_from = onset + length
    return overlapping


def _avoid_invalid_times(trials: ChosenTrials, recording: Recording) -> None:
    """A probe that drops out silences its units together, which would look like an interaction."""
    starts, stops = (trials.onsets[:, None] + edge for edge in trials.window)
    touched = (starts < recording.invalid_times[:, 1]) & (stops > recording.invalid_times[:, 0])
    silenced = recording.invalid_units[:, trials.units]
    hit = touched.any(axis=1)
    invalid = touched[hit] @ silenced  # (trials that were hit, units)
    lost = invalid.sum(axis=0)
    # What all units lose cannot be saved by leaving some of them out.
    unreliable = lost - invalid.all(axis=1).sum() > MOST_INVALID * len(hit)
    if unreliable.any() and not unreliable.all():
        names = listing(recording.units[unit] for unit in trials.units[unreliable])
        trials.notes.append(
            f"Left out {unreliable.sum():,} units whose probe has invalid times in more than "
            f"{MOST_INVALID:.0%} of the presentations: {names}."
        )
        trials.units, invalid = trials.units[~unreliable], invalid[:, ~unreliable]
    hit[hit] = invalid.any(axis=1)
    trials.leave_out(hit, "overlap a probe's invalid times")


def like_trials(
    onsets: np.ndarray, conditions: np.ndarray, in_runs: bool
) -> tuple[np.ndarray, list[str]]:
    """A label for each set of repeats of one condition, `in_runs` close in time; and notes."""
    cells, notes = _pooled(conditions)
    if not in_runs:
        return cells, notes
    gaps = np.diff(onsets)
    epochs = np.r_[0, np.cumsum(gaps > max(PAUSE_S, PAUSE * np.median(gaps)))]
    by_epoch = _numbered(cells * len(onsets) + epochs)
    if len(onsets) >= FEWEST_EPOCH_REPEATS * (by_epoch.max() + 1):
        cells = by_epoch
    repeats = np.bincount(cells)
    rank = np.argsort(np.argsort(cells, kind="stable")) - (np.cumsum(repeats) - repeats)[cells]
    runs = rank * np.maximum(repeats // RUN_REPEATS, 1)[cells] // repeats[cells]
    return _numbered(cells * len(onsets) + runs), notes


def drift_blocks(n_trials: int) -> np.ndarray:
    """Blocks of successive trials. More data shows finer drift, so both size and number grow."""
    size = max(5.0, 1.5 * n_trials ** (1 / 3))
    return np.arange(n_trials) * max(1, int(n_trials / size)) // n_trials


def _pooled(conditions: np.ndarray) -> tuple[np.ndarray, list[str]]:
    cells = _numbered(conditions)
    single = np.bincount(cells)[cells] == 1
    if not single.any():
        return cells, []
    if single.mean() <= MOST_UNPOOLED:
        return cells, [f"{single.sum():,} conditions were shown only once, and carry no weight."]
    note = (
        f"{single.sum():,} conditions were shown only once, so they were pooled. Units that prefer "
        "the same of these conditions can appear coupled, and the control cannot show it."
    )
    return _numbered(np.where(single, -1, cells)), [note]


def _numbered(labels: np.ndarray) -> np.ndarray:
    return np.unique(labels, return_inverse=True)[1]


def shuffled_within(groups: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A random order of the trials in which each takes the place of one of its own group."""
    order = np.empty(len(groups), np.int64)
    order[np.argsort(groups, kind="stable")] = np.lexsort((rng.random(len(groups)), groups))
    return order
