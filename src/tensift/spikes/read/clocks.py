"""Brings times to seconds, and checks that spikes and trials are on one clock."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tensift.errors import InputError
from tensift.spikes.settings import TimeUnit

PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6}
# The busiest unit's median interval lies far inside this range, in seconds, if it is a neuron's.
PLAUSIBLE_INTERVAL = (2e-4, 2.0)
# Silence is a gap in the recording if it lasts this long and would hold this many spikes.
GAP_S, GAP_SPIKES = 1.0, 200
# A recording may reach this far, and this many spikes' worth, beyond its outermost spikes.
MARGIN_S, MARGIN_SPIKES = 0.25, 10


def ticks_per_second(unit: TimeUnit, sample_rate: float | None, path: Path) -> float:
    if unit != "samples":
        return PER_SECOND[unit]
    if sample_rate is None:
        raise InputError(
            f"The times in {path} are sample numbers, and no params.py gives their `sample_rate`. "
            "Set it with --sample-rate."
        )
    return sample_rate


def check_spike_clock(busiest: np.ndarray, path: Path, *, said_seconds: bool) -> None:
    """Refuse times at which no neuron fires. A user's word that they are seconds counts."""
    intervals = np.diff(np.unique(busiest[:10_000]))
    if len(intervals) < 20 or said_seconds:
        return
    typical = np.median(intervals)
    if not PLAUSIBLE_INTERVAL[0] < typical < PLAUSIBLE_INTERVAL[1]:
        raise InputError(
            f"The spike times in {path} seem to be in the wrong unit: the busiest unit's spikes "
            f"would typically be {typical:.3g} s apart. Set --time-unit to ms, us or samples (with "
            "--sample-rate), or to s if they really are seconds."
        )


def recorded_spans(trains: list[np.ndarray]) -> tuple[NDArray[np.float64], float]:
    """The (first spike, last spike) of each stretch between gaps, and the margin to allow them."""
    trains = sorted(filter(len, trains), key=len, reverse=True)
    first, last = min(train[0] for train in trains), max(train[-1] for train in trains)
    interval = (last - first) / sum(map(len, trains))
    shortest = max(GAP_S, GAP_SPIKES * interval)
    starts, stops = np.array([first]), np.array([last])
    for train in trains:
        if not len(starts):
            break
        starts, stops = _silences(starts, stops, train, shortest)
    spans = np.column_stack([[first, *stops], [*starts, last]])
    return spans, max(MARGIN_S, MARGIN_SPIKES * interval)


def _silences(
    starts: np.ndarray, stops: np.ndarray, train: np.ndarray, shortest: float
) -> tuple[np.ndarray, np.ndarray]:
    """What remains of the silences, at least `shortest` long, once `train` has split them."""
    ranges = zip(
        np.searchsorted(train, starts, "right"), np.searchsorted(train, stops), strict=True
    )
    inside = [train[low:high] for low, high in ranges]
    starts, stops = (np.sort(np.concatenate([ends, *inside])) for ends in (starts, stops))
    long = stops - starts >= shortest
    return starts[long], stops[long]


def is_recorded(
    start: np.ndarray, stop: np.ndarray, spans: np.ndarray, margin: float
) -> np.ndarray:
    """Whether each interval lies within one span, give or take the margin."""
    span = np.searchsorted(spans[:, 0] - margin, start, "right") - 1
    return (span >= 0) & (stop <= spans[span, 1] + margin)
