"""Finds the files behind a spike input and tells their format, without opening them."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from tensift.errors import InputError, listing, require_file
from tensift.spikes.settings import ReadSettings

Format = Literal["nwb", "phy", "alf", "binned", "table"]

DEFAULT_CACHE = "~/.cache/tensift"
PHY_TIMES = "spike_times.npy"
PHY_FILES = (PHY_TIMES, "spike_clusters.npy", "spike_templates.npy", "params.py")
ALF_TIMES = r"spikes\.times(\.[\w-]+)?\.npy"  # a download has an id before the extension
_ALF_FILES = r"(spikes\.(times|clusters)|clusters\.(channels|depths|acronyms?)|"
_ALF_FILES += r"channels\.brainLocationAcronyms\w*)(\.[\w-]+)?\.npy"
_ALF_TRIALS = "_ibl_trials.table*.pqt"
_LABELS = r"cluster_\w+\.[ct]sv|clusters\.metrics(\.[\w-]+)?\.(pqt|csv)"
# What a table in a folder may be called, by its role.
TABLE_NAMES = {
    "spikes": ("spikes", "spike_times"),
    "presentations": ("presentations", "trials", "events", "stimulus_table"),
    "units": ("units",),
    "invalid_times": ("invalid_times",),
}


@dataclass(frozen=True)
class SpikeFiles:
    format: Format
    spikes: Path  # a folder, for Phy and ALF
    presentations: Path | None = None
    units: Path | None = None
    invalid_times: Path | None = None


def session_id(settings: ReadSettings) -> int | None:
    """The id of the Allen session that the input names, unless it names a file."""
    path = Path(settings.input)
    is_id = re.fullmatch(r"[0-9]{9,10}", path.name) and not path.exists()
    return int(path.name) if is_id else None


def cached_session(session: int, cache: str | Path | None = None) -> Path:
    """Where a session's file is, or will be once downloaded: allensdk's layout, or loose."""
    folder, name = Path(cache or DEFAULT_CACHE).expanduser(), f"session_{session}"
    loose = folder / f"{name}.nwb"
    return loose if loose.exists() else folder / name / loose.name


def wants_download(settings: ReadSettings) -> bool:
    return settings.download and session_id(settings) is not None


def source(settings: ReadSettings) -> Path:
    """The file or Phy folder that holds the spikes."""
    return locate(settings).spikes


def input_files(settings: ReadSettings) -> list[Path]:
    """Every file of the user's that reading opens, but for a session to be downloaded."""
    files = locate(settings)
    if files.format in ("phy", "alf"):
        spikes = [files.spikes / name for name in PHY_FILES if (files.spikes / name).exists()]
        spikes += [*named_like(files.spikes, _ALF_FILES), *label_files(files.spikes)]
    else:
        spikes = [] if wants_download(settings) else [files.spikes]
    return [*spikes, *filter(None, (files.presentations, files.units, files.invalid_times))]


def named_like(folder: Path, pattern: str) -> list[Path]:
    return sorted(file for file in folder.iterdir() if re.fullmatch(pattern, file.name))


def label_files(folder: Path) -> list[Path]:
    """A sorter's tables of clusters. Phy's own labels come last, since they overrule."""
    return sorted(
        named_like(folder, _LABELS),
        key=lambda file: ("group" in file.name, file.stem == "cluster_group", "info" in file.name),
    )


def locate(settings: ReadSettings, exported: Path | None = None) -> SpikeFiles:
    """Find the input's files, or those of the folder that allensdk `exported` it to."""
    path = exported or Path(settings.input)
    if not exported and (session := session_id(settings)):
        found = _session(session, settings)
    elif path.is_dir() or (re.fullmatch(f"{PHY_TIMES}|{ALF_TIMES}", path.name) and path.exists()):
        found = _in_folder(path if path.is_dir() else path.parent)
    else:
        found = _single_file(require_file(path))
    if settings.reader == "allensdk" and found.format != "nwb" and not exported:
        raise InputError(f"The reader 'allensdk' takes an Allen NWB session, which {path} is not.")
    return SpikeFiles(
        found.format,
        found.spikes,
        require_file(settings.presentations) if settings.presentations else found.presentations,
        require_file(settings.units) if settings.units else found.units,
        found.invalid_times,
    )


def _session(session: int, settings: ReadSettings) -> SpikeFiles:
    path = cached_session(session, settings.allen_cache)
    if not path.exists() and not settings.download:
        raise InputError(
            f"Allen session {session} is not at {path}. Name the folder that has it with "
            "--allen-cache, or add --download to fetch it (about 2 GB)."
        )
    return SpikeFiles("nwb", path)


def _single_file(path: Path) -> SpikeFiles:
    suffix = path.suffix.lower()
    if suffix in (".nwb", ".h5", ".hdf5"):
        return SpikeFiles("nwb", path)
    if suffix in (".cool", ".mcool", ".scool", ".pairs"):
        raise InputError(f"{path} holds Hi-C contacts, not spikes. Use `tensift hic`.")
    if suffix in (".npy", ".mat"):
        raise InputError(
            f"{path} is in no format of spikes that Tensift reads. Give an NWB file, a Kilosort or "
            "Phy folder, a table of spike times, or an .npz file with `counts` and `bin_s`."
        )
    return SpikeFiles("binned" if suffix == ".npz" else "table", path)


def _in_folder(folder: Path) -> SpikeFiles:
    files = sorted(file for file in folder.iterdir() if not file.name.startswith("."))
    tables = {role: _table(files, names) for role, names in TABLE_NAMES.items()}
    spikes = tables.pop("spikes")
    if (folder / PHY_TIMES).exists():
        return SpikeFiles("phy", folder, **tables)
    if named_like(folder, ALF_TIMES):
        # IBL keeps the trials in alf/, and the spikes in alf/probe00/ or a folder below that.
        above = (
            file
            for own in (folder, *folder.absolute().parents[:2])
            for file in sorted(own.glob(_ALF_TRIALS))
        )
        tables["presentations"] = tables["presentations"] or next(above, None)
        return SpikeFiles("alf", folder, **tables)
    if spikes:
        return SpikeFiles("table", spikes, **tables)
    for suffix in (".nwb", ".npz"):
        if only := _only([file for file in files if file.suffix.lower() == suffix]):
            return _single_file(require_file(only))
    below = sorted(
        {
            file.parent
            for depth in (1, 2, 3)
            for file in folder.glob("*/" * depth + "spike*times*.npy")
            if re.fullmatch(f"{PHY_TIMES}|{ALF_TIMES}", file.name)
        }
    )
    if len(below) == 1:
        return _in_folder(below[0])
    if below:
        raise InputError(f"{folder} holds several sortings: {listing(below, 5)}. Name one.")
    raise InputError(
        f"The folder {folder} has no {PHY_TIMES} or spikes.times.npy, no table named spikes, and "
        "no "
        ".nwb or .npz file. Name the file that holds the spikes."
    )


def _table(files: list[Path], names: tuple[str, ...]) -> Path | None:
    pattern = rf"({'|'.join(names)})\.((csv|tsv|txt)(\.gz)?|parquet|pq|xlsx|xls|ods)"
    return _only([file for file in files if re.fullmatch(pattern, file.name, re.IGNORECASE)])


def _only(files: list[Path]) -> Path | None:
    if len(files) > 1:
        raise InputError(
            f"{files[0].parent} holds {listing(file.name for file in files)}, and only one of them "
            "can be used. Name the files themselves."
        )
    return files[0] if files else None
