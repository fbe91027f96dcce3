"""Finds the column of a trial table that says when the stimulus came."""

import re

import numpy as np

from tensift.errors import InputError, listing
from tensift.spikes.read.clocks import PER_SECOND
from tensift.spikes.read.source import TrialTable
from tensift.tables import as_number, column_key

# What came on, from the surest sign of a stimulus to the least sure. Names are in lower case.
EVENTS = (
    "stim|visual|image|grating|flash|sound|tone|odou?r|laser|light|pole",
    "target|sample",
    "^onset",
    "cue",
)
BEGINS = re.compile(r"onset|start|begin|time|(\b|stim|target)on\b")
OTHER_EVENTS = re.compile(r"off|stop|\bend|freeze|move|response|reaction|reward|duration|frame")
MOST_ELSEWHERE = 0.1  # share of an event's times that may lie outside their trials


def find_onsets(
    trials: TrialTable, start: np.ndarray, stop: np.ndarray, ticks: float, wanted: str | None
) -> tuple[str, np.ndarray] | None:
    """The column's name, and its times in seconds, which are NaN for trials without the event."""
    if wanted is None:
        names = [name for name in trials.columns if _rank(name) < len(EVENTS)]
    elif column_key(wanted) in ("starttime", "start", "none"):
        return None
    elif not (names := [n for n in trials.columns if column_key(n) == column_key(wanted)]):
        raise InputError(
            f"The trials of {trials.path} have no column '{wanted}' to align to. They have: "
            f"{listing(['start_time', *trials.columns], 20)}."
        )
    for name in sorted(names, key=_rank):
        # A comma that meant thousands would put the times outside their trials.
        cells = np.strings.replace(trials.columns[name], ",", ".").tolist()
        times = np.array(list(map(as_number, cells)))
        times /= PER_SECOND["ms"] if re.search(r"[\W_]ms\W?$", name.lower()) else ticks
        known = np.isfinite(times)
        if not wanted and np.isin(times[known], (0, 1 / ticks)).all():
            continue  # `laser_on` may say whether, and not when
        # Times count from the start of the recording, or from that of their trial.
        for onsets in (times, start + times):
            inside = (start - 1e-3 <= onsets) & (onsets < stop)
            if known.any() and inside[known].mean() >= 1 - MOST_ELSEWHERE:
                return name, np.where(inside, onsets, np.nan)
    if wanted:
        raise InputError(
            f"The column '{wanted}' of {trials.path} does not hold times that lie within their "
            "trials. Give --align a column of times, in the unit of the start times."
        )
    return None


def _rank(name: str) -> int:
    """The place in EVENTS of what the name says began, or one past them."""
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()
    begins = BEGINS.search(words) and not OTHER_EVENTS.search(words)
    ranks = [rank for rank, event in enumerate(EVENTS) if begins and re.search(event, words)]
    return min(ranks, default=len(EVENTS))
