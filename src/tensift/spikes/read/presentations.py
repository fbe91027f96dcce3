"""Turns a reader's trials into usable presentations, or a recording into blocks of time."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tensift.containers.spikes import Presentations
from tensift.errors import InputError, listing
from tensift.spikes.read import clocks
from tensift.spikes.read.conditions import label_trials, spike_counts
from tensift.spikes.read.onsets import find_onsets
from tensift.spikes.read.source import Source, TrialTable
from tensift.spikes.settings import ReadSettings
from tensift.tables import column_key, column_named

DEFAULT_BLOCK_S = 2.0
MAX_TRIALS = 2_000_000
SHORTEST_TRIAL_S = 0.002
STIMULUS_TAG = "stimulus"  # of an invalid time: the display failed, not a probe
OUTSIDE = "outside the recording, or in a gap of it"


@dataclass
class Usable:
    presentations: Presentations
    dropped: dict[str, int]
    notes: list[str]
    time_blocks: bool = False


def usable_trials(source: Source, trains: list[np.ndarray], settings: ReadSettings) -> Usable:
    spans, margin = clocks.recorded_spans(trains)
    if source.trials is None:
        if settings.condition or settings.align or settings.groups:
            raise InputError(
                "--condition, --align and --groups need trials. List them with --presentations."
            )
        size, (start, stop) = len(spans), spans.T
        name = np.full(size, "recording")
        whole = Presentations(np.arange(size), name, start, stop, np.zeros(size, np.int64), name)
        notes = [f"The recording has {size - 1:,} gap(s) in which no unit spikes."] * (size > 1)
        return _in_blocks(Usable(whole, {}, notes), spans, margin, settings)
    usable = _listed(source, source.trials, trains, spans, margin, settings)
    if settings.block or source.trials.are_epochs:
        return _in_blocks(usable, spans, margin, settings)
    return usable


def _listed(
    source: Source,
    trials: TrialTable,
    trains: list[np.ndarray],
    spans: np.ndarray,
    margin: float,
    settings: ReadSettings,
) -> Usable:
    unit = settings.event_time_unit or trials.time_unit
    ticks = clocks.ticks_per_second(unit, settings.sample_rate or source.sample_rate, trials.path)
    start, stop, notes = _in_seconds(trials, ticks, settings.duration)
    faults = {"no start or stop time": ~np.isfinite(start + stop), "no duration": stop <= start}
    _check_durations((stop - start)[np.isfinite(start + stop)], trials)
    whole = stop if trials.stop is None else np.fmax(stop, trials.stop / ticks)
    if found := find_onsets(trials, start, whole, ticks, settings.align):
        name, onsets = found
        # A stimulus that never has the event, such as a time of rest, keeps its start.
        stimuli = trials.columns.get("stimulus", np.zeros(len(start)))
        faults[f"no time in {name}"] = np.isin(stimuli, stimuli[np.isfinite(onsets)])
        faults[f"no time in {name}"] &= np.isnan(onsets)
        start = np.where(np.isnan(onsets), start, onsets)
        stop = start + settings.duration if settings.duration else stop
        trials = replace(trials, columns={k: v for k, v in trials.columns.items() if k != name})
        notes.append(f"Trials: aligned to the column {name}. Choose another with --align.")
    order = np.argsort(start, kind="stable")
    faults |= {"invalid stimulus": _voided(source, trials, start, stop)} | trials.faults
    if not (source.time_resolution or trials.are_epochs or settings.block):
        faults[OUTSIDE] = ~clocks.is_recorded(start, stop, spans, margin)
        _check_overlap(faults[OUTSIDE] & np.isfinite(start + stop), start, spans, trials)
    faults["listed twice"] = _repeated(trials, start, order)
    kept, dropped = np.ones(len(start), bool), {}
    for reason, faulty in faults.items():
        if count := int((kept & faulty).sum()):
            dropped[reason] = count
            notes.append(f"Left out {count:,} of {len(start):,} presentations: {reason}.")
        kept &= ~faulty
    if not kept.any():
        raise InputError(f"No trial of {trials.path} can be used. {' '.join(notes)}")
    ids = np.flatnonzero(kept[order])
    rows = order[ids]
    responses = partial(spike_counts, trains, start[rows], stop[rows])
    stimulus, condition, described = label_trials(trials, rows, settings.condition, responses)
    group = stimulus
    if settings.groups and column_key(settings.groups) not in ("stimulus", "stimulusname"):
        group = trials.columns[
            column_named(settings.groups, trials.columns, f"The table of trials in {trials.path}")
        ][rows]
    presentations = Presentations(ids, stimulus, start[rows], stop[rows], condition, group)
    return Usable(presentations, dropped, notes + described)


def _in_seconds(
    trials: TrialTable, ticks: float, duration: float | None
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    start = trials.start / ticks
    if duration:
        return start, start + duration, []
    if trials.stop is not None and np.isfinite(trials.stop).any():
        return start, trials.stop / ticks, []
    spacing = np.diff(np.unique(start[np.isfinite(start)]))
    if not len(spacing):
        raise InputError(
            f"{trials.path} has no stop times. Add a column 'stop_time', or set --duration."
        )
    note = (
        f"The events have no stop times, so each is taken to last {spacing.min():.4g} s, the "
        "shortest time between two. Set --duration to change that."
    )
    return start, start + spacing.min(), [note]


def _check_durations(durations: np.ndarray, trials: TrialTable) -> None:
    if len(durations) and (typical := np.median(durations)) < SHORTEST_TRIAL_S:
        raise InputError(
            f"The trials of {trials.path} typically last {typical:.3g} s. Check that they stop "
            "after they start, and set --event-time-unit or --duration if need be."
        )


def _check_overlap(
    outside: np.ndarray, start: np.ndarray, spans: np.ndarray, trials: TrialTable
) -> None:
    if outside.mean() > 0.5:
        raise InputError(
            f"{outside.sum():,} of the {len(start):,} trials of {trials.path} lie {OUTSIDE}: they "
            f"start from {np.nanmin(start):,.1f} to {np.nanmax(start):,.1f} s, and the spikes run "
            f"from {spans.min():,.1f} to {spans.max():,.1f} s. Check that both are on one clock, "
            "and set --event-time-unit or --time-unit if either is not in seconds."
        )


def _voided(source: Source, trials: TrialTable, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
    """allensdk's rule: a presentation that so much as touches the invalid time is void."""
    voided = np.zeros(len(start), bool)
    if "stimulus" in trials.columns:
        voided |= trials.columns["stimulus"] == "invalid_presentation"  # in allensdk's tables
    for invalid in source.invalid_times:
        if STIMULUS_TAG in invalid.tags:
            voided |= (start <= invalid.stop) & (stop >= invalid.start)
    return voided


def _repeated(trials: TrialTable, start: np.ndarray, order: np.ndarray) -> np.ndarray:
    """Later copies of a trial, which would count its spikes as new evidence."""
    if "stimulus" in trials.columns:
        order = np.lexsort((trials.columns["stimulus"], start))
    same = start[order][1:] == start[order][:-1]
    if "stimulus" in trials.columns:
        same &= trials.columns["stimulus"][order][1:] == trials.columns["stimulus"][order][:-1]
    repeated = np.zeros(len(start), bool)
    repeated[order[1:]] = same
    return repeated


def _in_blocks(usable: Usable, spans: np.ndarray, margin: float, settings: ReadSettings) -> Usable:
    """Cut each presentation into whole blocks, which the record then counts in its place.

    A stimulus that is always shorter than a block keeps its presentations.
    """
    whole, length = usable.presentations, settings.block or DEFAULT_BLOCK_S
    counts = np.floor((whole.stop - whole.start) / length + 1e-9)
    if not 0 < counts.sum() <= MAX_TRIALS:
        raise InputError(
            f"{settings.input} gives {counts.sum():,.0f} blocks of {length:g} s, and 1 to "
            f"{MAX_TRIALS:,} are needed. Set another --block, or check the unit of its times."
        )
    is_cut = np.isin(whole.stimulus, whole.stimulus[counts > 0])
    parents = np.repeat(np.arange(len(whole)), np.where(is_cut, counts, 1).astype(np.int64))
    start = (
        whole.start[parents]
        + (np.arange(len(parents)) - np.searchsorted(parents, parents)) * length
    )
    stop = np.where(is_cut[parents], start + length, whole.stop[parents])
    blocks = replace(whole.select(parents), start=start, stop=stop)
    order = np.argsort(start, kind="stable")
    blocks = replace(blocks.select(order), id=np.arange(len(order)))
    recorded = clocks.is_recorded(blocks.start, blocks.stop, spans, margin)
    if not recorded.any():
        raise InputError(f"Every block of time in {settings.input} lies {OUTSIDE}.")
    lost = {"shorter than a block": is_cut & (counts == 0), OUTSIDE: ~recorded}
    dropped = usable.dropped | {why: int(own.sum()) for why, own in lost.items() if own.any()}
    kept_whole = listing(dict.fromkeys(whole.stimulus[~is_cut].tolist()))
    note = (
        f"The recording is analysed in {recorded.sum():,} blocks of {length:g} s, not in trials. "
        "Any response to a stimulus or to behaviour stays in the data, and can look like coupling."
    ) + (f" These stimuli are shorter, and keep their trials: {kept_whole}." if kept_whole else "")
    return Usable(blocks.select(recorded), dropped, [*usable.notes, note], time_blocks=True)
