"""A sorter's folder: Kilosort's or Phy's output, or IBL's ALF files."""

import re
from pathlib import Path

import numpy as np

from tensift.errors import InputError, require_file
from tensift.spikes.read.inputs import ALF_TIMES, PHY_TIMES, label_files, named_like
from tensift.spikes.read.source import (
    Source,
    Units,
    as_text,
    check_size,
    grouped_units,
    label_faults,
    unit_names,
)
from tensift.tables import as_number, read_table


def read_phy(folder: Path) -> Source:
    # Before any curation, each template is a cluster.
    candidates = [folder / "spike_clusters.npy", folder / "spike_templates.npy"]
    units = _units(
        folder / PHY_TIMES, next(filter(Path.exists, candidates), candidates[0]), in_samples=True
    )
    return Source(units, sample_rate=_sample_rate(folder / "params.py"))


def read_alf(folder: Path) -> Source:
    def file_of(name: str) -> Path:
        return next(iter(named_like(folder, rf"{name}\w*(\.[\w-]+)?\.npy")), folder / f"{name}.npy")

    def values(name: str) -> list[str]:
        """Row i describes cluster or channel i."""
        return as_text(_array(file_of(name))).tolist() if file_of(name).exists() else []

    units = _units(named_like(folder, ALF_TIMES)[0], file_of("spikes.clusters"), in_samples=False)
    of_channel = dict(enumerate(values("channels.brainLocationAcronyms")))
    areas = values("clusters.acronym") or [
        of_channel.get(int(float(own)), "") for own in values("clusters.channels")
    ]
    units.areas = {str(cluster): area for cluster, area in enumerate(areas)}
    # ALF's depths count up from the probe's tip.
    units.depths |= {
        str(cluster): -float(own) for cluster, own in enumerate(values("clusters.depths"))
    }
    return Source(units)


def _units(times_path: Path, owners_path: Path, *, in_samples: bool) -> Units:
    times, clusters = (
        _of_each_spike(times_path, whole=in_samples),
        _of_each_spike(owners_path, whole=True),
    )
    if len(clusters) != len(times):
        raise InputError(
            f"{times_path} has {len(times):,} spikes, but {owners_path.name} has "
            f"{len(clusters):,}. They must come from one sorting."
        )
    ids = np.unique(clusters)
    units = grouped_units([str(int(id_)) for id_ in ids], np.searchsorted(ids, clusters), times)
    units.time_unit = "samples" if in_samples else "s"
    units.faults = label_faults(units.names, _cluster_columns(times_path.parent, units.names))
    return units


def _array(path: Path) -> np.ndarray:
    require_file(path)
    try:
        return np.lib.format.open_memmap(path, mode="r")
    except (ValueError, EOFError) as error:
        raise InputError(
            f"{path} is not a whole NumPy file of plain values ({error}). Copy or save it again."
        ) from None


def _of_each_spike(path: Path, *, whole: bool) -> np.ndarray:
    values = _array(path)
    check_size(values.size, path)
    is_flat = values.ndim > 0 and values.size == max(values.shape)
    fits = values.dtype.kind in "iu" or (
        values.dtype.kind == "f" and not (whole and (values % 1 != 0).any())
    )
    if not is_flat or not fits:
        raise InputError(
            f"{path} must hold one {'whole ' * whole}number for each spike, as sorters write it, "
            "but holds "
            f"{values.dtype} of shape {values.shape}. Give times in seconds as a table."
        )
    return np.asarray(values).ravel()


def _cluster_columns(folder: Path, names: list[str]) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {}
    for place, path in enumerate(label_files(folder)):
        # Phy leaves a header alone when nothing has been labelled.
        if len(path.read_bytes().strip().splitlines()) > 1:
            table = read_table(path, optional=["cluster_id"], aliases={"cluster_id": ("id",)})
            table.index = unit_names(
                table.pop("cluster_id" if "cluster_id" in table else table.columns[0])
            )
            table = table[~table.index.duplicated(keep="last")].reindex(names, fill_value="")
            columns |= {f"{name} {place}": table[name].tolist() for name in table}
    return columns


def _sample_rate(path: Path) -> float | None:
    """Parsed, never run. Its Windows paths are often not even valid Python."""
    text = path.read_text(encoding="utf-8-sig", errors="replace") if path.exists() else ""
    line = re.search(r"^\s*sample_rate\s*=([^#\n]*)", text, re.MULTILINE)
    rate = as_number(line[1]) if line else np.nan
    return rate if 0 < rate < np.inf else None
