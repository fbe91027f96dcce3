"""A folder of Kilosort's or Phy's output."""

import re
from pathlib import Path

import numpy as np

from tensift.errors import InputError, require_file
from tensift.spikes.read.inputs import PHY_LABELS, PHY_TIMES
from tensift.spikes.read.source import NOT_GOOD, Source, check_size, grouped_units
from tensift.tables import as_number, read_table


def read_phy(folder: Path) -> Source:
    samples = _whole_numbers(folder / PHY_TIMES)
    # Before any curation, each template is a cluster.
    candidates = [folder / "spike_clusters.npy", folder / "spike_templates.npy"]
    owners_path = next(filter(Path.exists, candidates), candidates[0])
    clusters = _whole_numbers(owners_path)
    if len(clusters) != len(samples):
        raise InputError(
            f"{folder / PHY_TIMES} has {len(samples):,} spikes, but {owners_path.name} has "
            f"{len(clusters):,}. They must come from one sorting."
        )
    ids = np.unique(clusters)
    units = grouped_units([str(int(id_)) for id_ in ids], np.searchsorted(ids, clusters), samples)
    units.time_unit = "samples"
    units.faults = {
        unit: f"labelled {label}" for unit, label in _labels(folder).items() if label in NOT_GOOD
    }
    return Source(units, sample_rate=_sample_rate(folder / "params.py"))


def _whole_numbers(path: Path) -> np.ndarray:
    require_file(path)
    try:
        values = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError) as error:
        raise InputError(f"{path} is not a whole NumPy file ({error}). Copy it again.") from None
    check_size(values.size, path)
    is_flat = values.ndim > 0 and values.size == max(values.shape)
    is_whole = values.dtype.kind in "iu" or (values.dtype.kind == "f" and (values % 1 == 0).all())
    if not is_flat or not is_whole:
        raise InputError(
            f"{path} must hold one whole number for each spike, as Kilosort writes it, but holds "
            f"{values.dtype} of shape {values.shape}. Give times in seconds as a table."
        )
    return np.asarray(values).ravel()


def _labels(folder: Path) -> dict[str, str]:
    """Kilosort's labels, overruled by those given in Phy."""
    labels: dict[str, str] = {}
    for path in (folder / name for name in PHY_LABELS):
        # Phy leaves a header alone when nothing has been labelled.
        if path.exists() and len(path.read_bytes().strip().splitlines()) > 1:
            aliases = {"cluster_id": ("id",)}
            table = read_table(path, required=["cluster_id"], optional=["group"], aliases=aliases)
            for column in [name for name in ("KSLabel", "group") if name in table]:
                rows = zip(table["cluster_id"], table[column].str.lower(), strict=True)
                labels |= {unit: label for unit, label in rows if label not in ("", "unsorted")}
    return labels


def _sample_rate(path: Path) -> float | None:
    """Parsed, never run. Its Windows paths are often not even valid Python."""
    text = path.read_text(encoding="utf-8-sig", errors="replace") if path.exists() else ""
    line = re.search(r"^\s*sample_rate\s*=([^#\n]*)", text, re.MULTILINE)
    rate = as_number(line[1]) if line else np.nan
    return rate if 0 < rate < np.inf else None
