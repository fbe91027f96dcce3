"""From a recording to rows of ±1 for each stimulus, with their strata and a shuffled control."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil
from typing import Any

import numpy as np

from tensift.containers.samples import Samples, SharedSpikes, UnitRate
from tensift.containers.spikes import Recording
from tensift.errors import InputError, check_known, listing
from tensift.ising.settings import MOST_NODES
from tensift.parallel import thread_map
from tensift.progress import track
from tensift.settings import checked, from_keywords, with_settings
from tensift.spikes.binning import bin_spikes, change_signs, smoothed, spike_signs, whole_bins
from tensift.spikes.repeats import (
    FEWEST_BINS,
    FEWEST_TRIALS,
    ChosenTrials,
    choose_trials,
    drift_blocks,
    like_trials,
    shuffled_within,
)
from tensift.spikes.settings import PreprocessSettings
from tensift.spikes.shared_spikes import find_shared_spikes
from tensift.spikes.sorter_losses import lost_coincidences
from tensift.spikes.units import chosen_units

MOST_COUNTS = 2 * 10**9  # trials × bins × units of one stimulus
PAPER_THINNING = 3
STEPS_IN_TRIAL = 10  # between presentations: successive steps share one of their ends
DEPENDENT_S = 0.2  # presentations that follow faster, such as a movie's frames, form one trial


@with_settings(PreprocessSettings)
def preprocess_spikes(recording: Recording, **settings: Any) -> dict[str, Samples]:
    """Bin and code the spikes of each stimulus, as `tensift spikes` does.

    Args:
        recording: The result of `read_spikes`.
        **settings
    Returns:
        The `Samples` of each stimulus, by its name.
    """
    chosen = checked(PreprocessSettings, from_keywords(settings, PreprocessSettings))
    return {samples.name: samples for samples in preprocess(recording, chosen)}


def preprocess(
    recording: Recording, settings: PreprocessSettings, *, control: bool = True
) -> list[Samples]:
    """One `Samples` for each stimulus. One that cannot be analysed says why, in `skipped`."""
    settings = settings.for_counts_in(recording.time_resolution)
    _check_times(recording, settings)
    stimuli = chosen_stimuli(recording, settings.stimulus)
    units = chosen_units(recording, settings.areas)
    shared = find_shared_spikes(recording, units, settings.shared_spikes)
    all_samples = [
        _stimulus_samples(recording, stimulus, units, shared, settings, control)
        for stimulus in track(stimuli, "Binning spikes", len(stimuli))
    ]
    if settings.method == "paper" or settings.shared_spikes > 1:
        return all_samples
    return _with_losses(all_samples, recording, settings)


def _with_losses(
    all_samples: list[Samples], recording: Recording, settings: PreprocessSettings
) -> list[Samples]:
    place = {name: unit for unit, name in enumerate(recording.units)}
    nodes = [np.array([place[name] for name in own.nodes], int) for own in all_samples]
    units = np.unique(np.concatenate(nodes))
    if max(map(len, nodes)) > MOST_NODES:  # the fit will refuse them
        return all_samples
    if (lost := lost_coincidences(recording, units, settings.bin)) is None:
        return all_samples
    places = (np.searchsorted(units, own) for own in nodes)
    return [
        replace(samples, losses=lost[np.ix_(own, own)])
        for samples, own in zip(all_samples, places, strict=True)
    ]


def _check_times(recording: Recording, settings: PreprocessSettings) -> None:
    start, stop = settings.window or (0.0, settings.bin)
    if not np.isfinite([start, stop]).all() or not whole_bins(stop - start, settings.bin):
        raise InputError(
            f"The window from {start:g} to {stop:g} s holds no whole bin of {settings.bin:g} s. "
            "Give both in seconds, with the start before the stop."
        )
    if not (step := recording.time_resolution):
        return
    in_steps = np.array([settings.bin, start]) / step
    if not np.allclose(in_steps, np.round(in_steps), rtol=1e-6, atol=1e-6):
        raise InputError(
            f"The spikes come counted in bins of {step:g} s, so `bin` ({settings.bin:g} s) and the "
            "start of `window` must be multiples of that."
        )
    length = (recording.presentations.stop - recording.presentations.start).min()
    if settings.window and (start < 0 or stop > length + step / 2):
        raise InputError(f"The counts cover 0 to {length:g} s of a trial: keep --window in that.")


def chosen_stimuli(recording: Recording, wanted: tuple[str, ...]) -> list[str]:
    present = list(dict.fromkeys(recording.presentations.stimulus.tolist()))
    check_known("The recording has no stimulus", wanted, present)
    return list(dict.fromkeys(wanted)) or present


def _stimulus_samples(
    recording: Recording,
    stimulus: str,
    units: np.ndarray,
    shared: list[SharedSpikes],
    settings: PreprocessSettings,
    control: bool,
) -> Samples:
    may_cut = settings.method == "default" and settings.sample == "bin"
    trials = choose_trials(recording, stimulus, units, settings.window, settings.bin, may_cut)
    shown = trials.uncut or trials
    empty = Samples(
        name=stimulus,
        x=np.empty((0, 0), np.int8),
        nodes=(),
        units_total=len(units),
        n_trials=len(shown.onsets),
        n_conditions=len(np.unique(shown.conditions)),
        window=shown.window,
        notes=tuple(trials.notes),
    )
    if obstacle := _obstacle(trials, settings):
        return replace(empty, skipped=obstacle)
    counts = bin_spikes(recording, trials.onsets, trials.window, settings.bin, trials.units)
    counts = counts.transpose(2, 0, 1)
    names = [recording.units[unit] for unit in trials.units]
    rates = np.array([unit.mean() for unit in counts]) / settings.bin
    if settings.least_active is None:
        enough, need = rates >= settings.min_rate, f"at {settings.min_rate:g} Hz or more"
    else:
        enough = np.array([np.count_nonzero(u) / u.size for u in counts]) >= settings.least_active
        need = f"in at least {100 * settings.least_active:g}% of the bins"
    active = np.flatnonzero(enough & (rates > 0))
    active_names = {names[unit] for unit in active}
    faults = tuple(fault for fault in shared if fault.unit in active_names)
    if settings.method == "default":
        active = np.setdiff1d(active, np.array([names.index(f.unit) for f in faults], int))
    described = replace(
        empty,
        nodes=tuple(names[unit] for unit in active),
        areas=tuple(recording.areas[unit] for unit in trials.units[active]),
        unit_rates=tuple(
            UnitRate(name, recording.areas[unit], rate)
            for name, unit, rate in zip(names, trials.units, rates.tolist(), strict=True)
        ),
        shared_spikes=faults,
        notes=empty.notes + _fault_notes(faults, settings),
    )
    if len(active) < 2:
        return replace(
            described,
            x=np.empty((0, len(active)), np.int8),
            skipped=f"Too few active units: {len(active)} of {len(units):,} spike {need}. "
            f"Lower --min-{'rate' if settings.least_active is None else 'active'}.",
        )
    return _with_rows(described, counts[active], trials, settings, control)


def _obstacle(trials: ChosenTrials, settings: PreprocessSettings) -> str:
    """Why the stimulus cannot be analysed whatever its spikes, if so."""
    start, stop = trials.window
    n_bins = whole_bins(stop - start, settings.bin)
    if len(trials.onsets) < FEWEST_TRIALS:
        return f"Too few usable presentations: {len(trials.onsets)}, and it takes {FEWEST_TRIALS}."
    if n_bins < 1 + (not settings.codes_spikes and settings.sample == "bin"):
        return f"The window is too short for bins of {settings.bin:g} s. Lower --bin."
    if settings.sample_time is not None and not start <= settings.sample_time < stop:
        return f"--sample-time lies outside the window, which is {start:g} to {stop:g} s."
    if (size := len(trials.onsets) * n_bins * len(trials.units)) > MOST_COUNTS:
        raise InputError(
            f"{len(trials.onsets):,} presentations of {n_bins:,} bins make {size:,} spike counts, "
            f"and the limit is {MOST_COUNTS:,}. Raise --bin, or shorten --window; both are seconds."
        )
    return ""


def _fault_notes(faults: tuple[SharedSpikes, ...], settings: PreprocessSettings) -> tuple[str, ...]:
    if not faults:
        return ()
    pairs = listing(f"{fault.unit} with {fault.partner} ({fault.share:.0%})" for fault in faults)
    outcome = {
        "default": "The first unit of each pair was left out.",
        "paper": "The paper's method keeps them: distrust hyperedges that hold both of a pair.",
    }[settings.method]
    return (f"Some units share spikes, which is a fault of spike sorting: {pairs}. {outcome}",)


def _with_rows(
    samples: Samples,
    counts: np.ndarray,
    trials: ChosenTrials,
    settings: PreprocessSettings,
    with_control: bool,
) -> Samples:
    """Fill in the rows and the control, from counts of shape (units, trials, bins)."""
    thin = settings.thin or _thinning(samples.name, settings)
    windows = _windows(ceil(counts.shape[2] / thin), thin, settings)
    # Windows follow what changes over the recording, and more repeats give more power.
    groups, notes = like_trials(trials.onsets, trials.conditions, in_runs=windows is None)
    rng = np.random.default_rng(settings.random_state)
    shuffles = [shuffled_within(groups, rng) for _ in counts]

    def coded(orders: Sequence[np.ndarray | slice]) -> np.ndarray:
        def code(unit: int) -> np.ndarray:
            return _signs(counts[unit][orders[unit]], trials, settings)

        return np.array(list(thread_map(code, range(len(counts)))))

    signs = coded([slice(None)] * len(counts))
    trial, position = np.divmod(np.arange(signs[0].size), signs.shape[2])
    signs = signs.reshape(len(counts), -1)
    # With windows, the control is made from the rows themselves.
    control = coded(shuffles).reshape(len(counts), -1) if windows is None else signs
    samples = replace(samples, rows_total=len(trial))
    if settings.method == "paper":
        x, shuffled = (rows[:, rows.all(axis=0)][:, ::thin].T for rows in (signs, control))
        skipped = "" if len(x) else "Every row has a unit with a flat rate. Raise --min-active."
        return replace(samples, x=x, control=shuffled if len(shuffled) else None, skipped=skipped)
    # The same bins are kept in every trial, so that each stratum keeps all its repeats.
    kept = (position if settings.sample == "bin" else trial) % thin == 0
    if windows is None or thin > 1:
        signs, control = (spike_signs(rows.compress(kept, axis=1)) for rows in (signs, control))
    labels, strata = _row_labels(trial[kept], position[kept], groups, trials, settings)
    if windows is not None:
        strata[:, 1] = trial[kept] * (windows[-1] + 1) + np.tile(windows, len(groups))
        samples = replace(samples, timescale=len(windows) * thin * settings.bin / (windows[-1] + 1))
    if windows is not None and with_control:
        from tensift.spikes.control import moved_in_windows

        moved = moved_in_windows(signs.reshape(len(signs), -1, len(windows)), groups, windows, rng)
        control = moved.reshape(len(signs), -1)
    return replace(
        samples,
        x=signs.T,
        control=control.T if with_control else None,
        trials=labels,
        strata=strata,
        slow_coupling=_slow_coupling(counts, groups, settings),
        notes=(*samples.notes, *notes),
    )


def _windows(n_bins: int, thin: int, settings: PreprocessSettings) -> np.ndarray | None:
    """For each of a trial's rows, its window of given activity, if there can be any."""
    as_spikes = settings.method == "default" and settings.codes_spikes and settings.sample == "bin"
    if not (settings.timescale and as_spikes):
        return None
    width = max(round(settings.timescale / (thin * settings.bin)), FEWEST_BINS)
    n_windows = max(1, min(round(n_bins / width), n_bins // FEWEST_BINS))
    return np.arange(n_bins) * n_windows // n_bins if n_bins >= FEWEST_BINS else None


def _slow_coupling(
    counts: np.ndarray, groups: np.ndarray, settings: PreprocessSettings
) -> tuple[float, ...]:
    """Each unit's correlation with the sum of the others, in windows and beyond the response."""
    width = (
        max(1, round(settings.timescale / settings.bin)) if settings.timescale else counts.shape[2]
    )
    order, sizes = np.argsort(groups, kind="stable"), np.bincount(groups)

    def excess_of(unit: np.ndarray) -> np.ndarray:
        totals = np.add.reduceat(unit, np.arange(0, unit.shape[1], width), axis=1, dtype=np.float32)
        means = np.add.reduceat(totals[order], np.cumsum(sizes) - sizes) / sizes[:, None]
        return (totals - means.astype(np.float32)[groups]).ravel()

    excess = list(thread_map(excess_of, counts))
    everyone = sum(excess)
    return tuple(
        float(own @ others / (np.linalg.norm(own) * np.linalg.norm(others) + 1e-9))
        for own, others in ((own, everyone - own) for own in excess)
    )


def _signs(counts: np.ndarray, trials: ChosenTrials, settings: PreprocessSettings) -> np.ndarray:
    """One unit's -1, 0 or +1, by trial and position."""
    bins = slice(None) if settings.sample == "bin" else [_fixed_bin(trials, settings)]
    if settings.codes_spikes:
        return spike_signs(counts[:, bins])
    rates = smoothed(counts, settings.smoothing / settings.bin)[:, bins]
    return change_signs(rates, axis=1 if settings.sample == "bin" else 0)


def _fixed_bin(trials: ChosenTrials, settings: PreprocessSettings) -> int:
    start, stop = trials.window
    time = (start + stop) / 2 if settings.sample_time is None else settings.sample_time
    return min(whole_bins(time - start, settings.bin), whole_bins(stop - start, settings.bin) - 1)


def _thinning(stimulus: str, settings: PreprocessSettings) -> int:
    if settings.sample == "presentation":
        return 1
    if settings.method == "paper":
        return 1 if stimulus == "flashes" else PAPER_THINNING
    # Rows that are nearer than the smoother's width add time but hardly any evidence.
    return max(1, round(settings.smoothing / settings.bin)) if not settings.codes_spikes else 1


def _row_labels(
    trial: np.ndarray,
    position: np.ndarray,
    groups: np.ndarray,
    trials: ChosenTrials,
    settings: PreprocessSettings,
) -> tuple[np.ndarray, np.ndarray]:
    """Which rows may be dependent, and which share a field."""
    if settings.sample == "presentation" and not settings.codes_spikes:
        # A row is the step from one presentation to the next, so it depends on both.
        together = max(1, min(STEPS_IN_TRIAL, len(groups) // FEWEST_TRIALS))
        return trial // together, np.column_stack([groups[trial], groups[trial + 1]])
    spacing = max(np.median(np.diff(trials.onsets)), settings.bin)
    together = min(ceil(DEPENDENT_S / spacing), len(groups) // FEWEST_TRIALS)
    response = groups[trial] * (position.max() + 1) + position
    labels = trial // together if trials.stretches is None else trials.stretches[trial]
    return labels, np.column_stack([response, drift_blocks(len(groups))[trial]])
