"""Counts of shape (trials, bins, units) in an .npz file."""

import zipfile
import zlib
from pathlib import Path

import numpy as np

from tensift.errors import InputError, listing
from tensift.spikes.read.source import (
    Source,
    TrialTable,
    as_text,
    check_size,
    grouped_units,
    unit_names,
)

MAX_BYTES = 8 * 2**30
BUSY_TRIAL = 30  # where trials usually have more spikes than this, an empty one was not recorded
KEYS = ("counts", "bin_s", "bin_edges", "area", "unit_id", "condition", "stimulus")


def read_binned(path: Path, groups: str | None = None) -> Source:
    """Lay the trials end to end, a trial's length apart, with each spike at its bin's centre."""
    arrays, others = _load(path, (*KEYS, groups) if groups else KEYS)
    counts = _checked_counts(arrays["counts"], path)
    n_trials, n_bins, n_units = counts.shape
    bin_s, first_edge = _bins(arrays, n_bins, path)
    filled = np.flatnonzero(counts)
    slot, owners = np.divmod(np.repeat(filled, counts.ravel()[filled].astype(np.int64)), n_units)
    trial = slot // n_bins
    labels: dict[str, np.ndarray] = {
        key: _labels(arrays[key], key, n_units if key in ("area", "unit_id") else n_trials, path)
        for key in arrays
        if key not in ("counts", "bin_s", "bin_edges")
    }
    names = unit_names(labels.pop("unit_id", as_text(np.arange(n_units))).tolist())
    units = grouped_units(names, owners, (slot + trial * n_bins + 0.5) * bin_s)
    if "area" in labels:
        units.areas = dict(zip(names, labels.pop("area").tolist(), strict=True))
    start = np.arange(n_trials) * 2 * n_bins * bin_s
    totals = np.bincount(trial, minlength=n_trials)
    faults = {"no unit has a spike": (totals == 0) & (np.median(totals) > BUSY_TRIAL)}
    trials = TrialTable(path, start, start + n_bins * bin_s, labels, faults=faults)
    notes = []
    if first_edge:
        notes.append(f"Times count from the first bin's edge, at {first_edge:g} s in the file.")
    if others:
        notes.append(f"These arrays were not read: {listing(others)}. Known are: {listing(KEYS)}.")
    return Source(units, trials, time_resolution=bin_s, notes=notes)


def _load(path: Path, keys: tuple[str, ...]) -> tuple[dict[str, np.ndarray], list[str]]:
    """The known arrays, and the names of the others, which may be misspelt ones."""
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{path} unpacks to more than the limit of 8 GiB. Use wider bins.")
        with np.load(path) as file:
            if "counts" not in file or not {"bin_s", "bin_edges"} & set(file):
                raise InputError(
                    f"{path} needs the arrays `counts` and `bin_s` or `bin_edges`. It has: "
                    f"{listing(file) or 'none'}."
                )
            known = {key: np.asarray(file[key]) for key in keys if key in file}
            return known, [key for key in file if key not in keys]
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError) as error:
        is_pickled = "allow_pickle" in str(error)
        advice = (
            "Save names with .astype(str)" if is_pickled else "If it was cut short, copy it again"
        )
        raise InputError(
            f"{path} is not a whole .npz of plain arrays ({error}). {advice}."
        ) from None


def _checked_counts(counts: np.ndarray, path: Path) -> np.ndarray:
    if counts.ndim != 3 or not counts.size or counts.dtype.kind not in "biuf":
        raise InputError(
            f"In {path}, `counts` must be numbers of shape (trials, bins, units), but is "
            f"{counts.dtype} of shape {counts.shape}."
        )
    if counts.dtype.kind in "if":
        wrong = counts < 0
        if counts.dtype.kind == "f":
            wrong |= ~np.isfinite(counts) | (counts != np.floor(counts))
        if wrong.any():
            place = np.unravel_index(wrong.argmax(), counts.shape)
            raise InputError(
                f"In {path}, counts[{listing(place)}] is {counts[place]}. Counts must be whole and "
                "not negative: give spike counts, not rates."
            )
    check_size(counts.sum(dtype=np.float64), path)
    return counts


def _bins(arrays: dict[str, np.ndarray], n_bins: int, path: Path) -> tuple[float, float]:
    """The bins' width and first edge, in seconds."""
    key = "bin_edges" if "bin_edges" in arrays else "bin_s"
    values, size = arrays[key].ravel(), n_bins + 1 if key == "bin_edges" else 1
    if values.dtype.kind not in "iuf" or len(values) != size:
        raise InputError(
            f"In {path}, `{key}` must hold {size} number(s), since `counts` (trials, bins, units) "
            f"has {n_bins} bins. It holds {len(values)} of type {values.dtype}."
        )
    edges = values.astype(np.float64) if key == "bin_edges" else np.array([0.0, values[0]])
    # Rounding undoes the error of single precision, which would misplace late bins.
    width = float(f"{(edges[-1] - edges[0]) / (len(edges) - 1):.6g}")
    if not 0 < width < 1 or not np.allclose(np.diff(edges), width, rtol=1e-2, atol=0):
        raise InputError(
            f"In {path}, `{key}` must give bins of one width, in seconds and under 1 s. They are "
            f"{np.diff(edges).min():g} to {np.diff(edges).max():g} wide."
        )
    return width, edges[0]


def _labels(values: np.ndarray, key: str, size: int, path: Path) -> np.ndarray:
    if values.size == 1:
        values = np.repeat(values, size)
    if values.size == size:
        values = values.ravel()
    if len(values) != size:
        raise InputError(
            f"In {path}, `{key}` has {len(values)} values where {size} are needed. `counts` must "
            "have the shape (trials, bins, units)."
        )
    return as_text(values)
