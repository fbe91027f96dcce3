"""Reads spikes in any format into one checked `Recording`."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from numbers import Integral
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unicodedata import normalize

import numpy as np

from tensift.containers.spikes import Recording
from tensift.errors import InputError, listing
from tensift.settings import checked, from_keywords, with_settings
from tensift.spikes.read import clocks, inputs, objects, side_tables
from tensift.spikes.read.presentations import STIMULUS_TAG, usable_trials
from tensift.spikes.read.source import Source, Units, check_distinct, check_size
from tensift.spikes.settings import ReadSettings
from tensift.tables import as_number


@with_settings(ReadSettings)
def read_spikes(path: Any, **settings: Any) -> Recording:
    """Read a recording's spikes, units and trials.

    Args:
        path: An NWB file, a Kilosort, Phy or ALF folder, a table of spike times or a folder of
            tables, binned counts (.npz), or the id of an Allen session. Or else a pynapple
            `TsGroup`, a SpikeInterface sorting, or a list or dict of each unit's spike times.
            `presentations` and `units` may be DataFrames, and the first an `IntervalSet`.
        **settings
    Returns:
        The `Recording`, ready for `preprocess_spikes`.
    """
    with TemporaryDirectory() as folder:
        for name in ("presentations", "units"):
            if hasattr(table := settings.get(name), "columns"):
                settings[name] = objects.saved_table(table, Path(folder, name))
        return _read_any(path, settings)


def _read_any(path: Any, settings: dict[str, Any]) -> Recording:
    settings = from_keywords(settings, ReadSettings)
    is_path = isinstance(path, str | PathLike | Integral)
    chosen = checked(ReadSettings, settings | {"input": str(path if is_path else objects.GIVEN)})
    if not is_path:
        tables = (Path(own) if own else None for own in (chosen.presentations, chosen.units))
        return _recording(
            inputs.SpikeFiles("table", objects.GIVEN, *tables), chosen, objects.source_of(path)
        )
    if chosen.reader == "allensdk":
        raise InputError("allensdk runs in its own environment: use `tensift spikes` for it.")
    if chosen.download and (session := inputs.session_id(chosen)):
        from tensift.spikes.read.download import fetch_session

        fetch_session(session, chosen.allen_cache)
    return read_recording(chosen)


def read_recording(settings: ReadSettings, exported: Path | None = None) -> Recording:
    """Read the input, or the tables that allensdk `exported` from it."""
    return _recording(inputs.locate(settings, exported), settings, None, exported)


def _recording(
    files: inputs.SpikeFiles,
    settings: ReadSettings,
    given: Source | None,
    exported: Path | None = None,
) -> Recording:
    # The small tables come first, so that their faults are found before the long work.
    trials = side_tables.read_presentations(files.presentations) if files.presentations else None
    listed = side_tables.read_unit_table(files.units) if files.units else None
    source = given or _read_source(files, settings)
    source.trials = trials or source.trials
    if exported and source.trials and not settings.presentations:
        source.trials.is_design = True
    if files.invalid_times:
        source.invalid_times += side_tables.read_invalid_times(files.invalid_times)
    if exported and settings.units:  # the user's table adds to allensdk's areas and probes
        _describe_units(source.units, side_tables.read_unit_table(exported / "units.tsv"), files)
    kept, reasons = _choose_units(source, listed, files, settings.all_units)
    times, offsets, dropped = _load_spikes(source, kept, files.spikes, settings)
    source.notes += [f"Left out {count:,} spikes: {why}." for why, count in (+dropped).items()]
    for unit, reason in reasons.items():
        dropped[f"unit {reason}"] += int(source.units.counts[unit])
    usable = usable_trials(source, np.split(times, offsets[1:-1]), settings)
    names = [source.units.names[unit] for unit in kept]
    invalid_times, invalid_units = _dropouts(source, names)
    areas = tuple(source.units.areas.get(name, "") for name in names)
    source.notes += _lookalikes(areas) + _lookalikes(usable.presentations.stimulus.tolist())
    return Recording(
        units=tuple(names),
        areas=areas,
        unit_offsets=offsets,
        spike_times=times,
        presentations=usable.presentations,
        invalid_times=invalid_times,
        invalid_units=invalid_units,
        time_resolution=source.time_resolution,
        dropped=dict(+dropped),
        notes=(*source.notes, *usable.notes),
        dropped_units=dict(Counter(reasons.values())),
        dropped_presentations=usable.dropped,
        time_blocks=usable.time_blocks,
        depths={
            name: depth
            for name in names
            if np.isfinite(depth := source.units.depths.get(name, np.nan))
        },
    )


def _lookalikes(names: Iterable[str]) -> list[str]:
    """Names stay as typed, but `Gabors` beside `gabors` is more likely a slip than a choice."""
    spellings = defaultdict(list)
    for name in dict.fromkeys(names):
        spellings[normalize("NFKC", name).casefold().rstrip(".")].append(name)
    return [
        f"These names look alike, but are kept apart: {listing(alike)}."
        for alike in spellings.values()
        if len(alike) > 1
    ]


def _read_source(files: inputs.SpikeFiles, settings: ReadSettings) -> Source:
    """Each reader is imported only if used: h5py and pandas are slow to load."""
    if files.format == "nwb":
        from tensift.spikes.read.nwb import read_nwb

        return read_nwb(files.spikes, settings.intervals)
    if settings.intervals:
        raise InputError("--intervals applies only to an NWB file that Tensift reads itself.")
    if files.format in ("phy", "alf"):
        from tensift.spikes.read.phy import read_alf, read_phy

        return (read_phy if files.format == "phy" else read_alf)(files.spikes)
    if files.format == "table":
        from tensift.spikes.read.spike_table import read_spike_table

        return read_spike_table(files.spikes)
    from tensift.spikes.read.binned import read_binned

    for name in ("presentations", "duration", "block", "align", "time_unit", "event_time_unit"):
        if getattr(settings, name):
            raise InputError(
                f"{files.spikes} is already cut into trials and bins, so '{name}' does not apply. "
                "Give each trial's `condition` in the file, and choose times with --window."
            )
    return read_binned(files.spikes, settings.groups)


def _choose_units(
    source: Source,
    listed: dict[str, dict[str, str]] | None,
    files: inputs.SpikeFiles,
    all_units: bool,
) -> tuple[list[int], dict[int, str]]:
    """The units to keep, in the order of the user's table if any, and why each other one goes."""
    units = source.units
    check_distinct(units.names, files.spikes)
    place = {name: unit for unit, name in enumerate(units.names)}
    faults = {} if all_units else dict(units.faults)
    if listed is not None:
        source.notes += _describe_units(units, listed, files)
        faults |= {
            name: row["fault"] for name, row in listed.items() if row["fault"] and not all_units
        }
        faults |= {name: "not in the unit table" for name in place if name not in listed}
    kept = [place[name] for name in listed or place if name in place and name not in faults]
    reasons = {unit: faults[name] for name, unit in place.items() if name in faults}
    if reasons and not kept:
        raise InputError(
            f"No unit of {files.spikes} is left ({listing(Counter(reasons.values()))}). Add "
            "--all-units to keep those that fail the quality filters."
        )
    if labelled := Counter(why for why in reasons.values() if why.startswith("labelled")):
        counts = listing(f"{count:,} {why}" for why, count in labelled.items())
        source.notes.append(f"Left out units: {counts}. --all-units keeps them.")
    return kept, reasons


def _describe_units(
    units: Units, listed: dict[str, dict[str, str]], files: inputs.SpikeFiles
) -> list[str]:
    """Take areas, probes and depths from the user's table, and note the units that are absent."""
    present = set(units.names)
    absent = [name for name in listed if name not in present]
    if len(absent) == len(listed):
        raise InputError(
            f"No unit of {files.units} ({listing(listed, 3)}) is in {files.spikes} "
            f"({listing(units.names, 3)}). The ids must be spelled alike."
        )
    units.areas |= {name: row["area"] for name, row in listed.items() if row.get("area")}
    units.probes |= {name: row["probe"] for name, row in listed.items() if row.get("probe")}
    for column, sign in side_tables.DEPTHS.items():
        units.depths |= {
            name: sign * as_number(row[column]) for name, row in listed.items() if row.get(column)
        }
    return [f"These listed units have no spikes: {listing(absent)}."] if absent else []


def _load_spikes(
    source: Source, kept: list[int], path: Path, settings: ReadSettings
) -> tuple[np.ndarray, np.ndarray, Counter[str]]:
    """The kept units' valid times, sorted and in seconds; their offsets; and what was dropped."""
    units = source.units
    rate = settings.sample_rate or source.sample_rate
    ticks = clocks.ticks_per_second(settings.time_unit or units.time_unit, rate, path)
    # Sorters mark unplaced spikes with -1, but if trials are negative, spikes may be too.
    earliest = -np.inf if source.trials and (source.trials.start < 0).any() else 0.0
    check_size(int(units.counts[kept].sum()), path)
    times, offsets, dropped = np.empty(units.counts[kept].sum()), [0], Counter[str]()
    for train in units.fetch(kept):
        if len(train) and not (earliest <= train[0] <= train[-1] < np.inf and _is_sorted(train)):
            finite = train[np.isfinite(train)]
            valid = np.sort(finite[finite >= earliest])
            dropped["no time"] += len(train) - len(finite)
            dropped["negative time"] += len(finite) - len(valid)
            train = valid
        np.divide(train, ticks, out=times[offsets[-1] :][: len(train)], dtype=np.float64)
        offsets.append(offsets[-1] + len(train))
    if not offsets[-1]:
        raise InputError(f"{path} holds no spikes with valid times.")
    if not source.time_resolution:
        busiest = np.diff(offsets).argmax()
        train = times[offsets[busiest] : offsets[busiest + 1]]
        clocks.check_spike_clock(train, path, said_seconds=settings.time_unit == "s")
    return times[: offsets[-1]], np.array(offsets), dropped


def _is_sorted(train: np.ndarray) -> bool:
    return bool((train[1:] >= train[:-1]).all())


def _dropouts(source: Source, names: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """The invalid times that silence some of these units, and which: all, if no probe is named."""
    probes = np.array([source.units.probes.get(name, "") for name in names])
    known = set(source.units.probes.values())
    times, silenced = [], []
    for invalid in source.invalid_times:
        tags = set(invalid.tags)
        # Allen's tags start with the kind of thing that failed, which may be a probe with no units.
        names_probe = bool(tags & known or (known and "EcephysProbe" in tags))
        if invalid.units is not None:
            mask = np.array([name in invalid.units for name in names])
        elif "all_probes" in tags or not (names_probe or STIMULUS_TAG in tags):
            mask = np.ones(len(names), bool)
        else:
            mask = np.isin(probes, invalid.tags)
        if mask.any():
            times.append((invalid.start, invalid.stop))
            silenced.append(mask)
    return np.reshape(times, (-1, 2)), np.array(silenced, bool).reshape(-1, len(names))
