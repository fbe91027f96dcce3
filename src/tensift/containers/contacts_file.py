"""The file that holds `Contacts` between jobs: plain HDF5, laid out so that it can be mapped."""

import json
from dataclasses import fields
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from tensift.containers.bins import Bins
from tensift.errors import InputError

FORMAT = "tensift contacts 1"
MAPPED = ("bin1", "bin2", "count")


def write_fields(path: Path, contacts: Any) -> None:
    path.unlink(missing_ok=True)  # whoever has the old file mapped keeps it
    with h5py.File(path, "w", alignment_threshold=1, alignment_interval=8) as file:
        file.attrs["format"] = FORMAT
        _write(file, contacts)


def read_fields(path: Path) -> dict[str, Any]:
    try:
        with h5py.File(path) as file:
            if file.attrs.get("format") == FORMAT:
                return _read(file, path) | {"bins": Bins(**_read(file["bins"], path))}
    except OSError as error:
        raise InputError(f"{path} cannot be opened as saved contacts ({error}).") from None
    raise InputError(f"{path} does not hold contacts saved by this version of Tensift.")


def _write(group: h5py.Group, record: Any) -> None:
    """Arrays become datasets, and all other fields one JSON text."""
    plain = {}
    for field in fields(record):
        value = getattr(record, field.name)
        if isinstance(value, np.ndarray):
            group[field.name] = value
        elif isinstance(value, Bins):
            _write(group.create_group(field.name), value)
        else:
            plain[field.name] = value
    group["json"] = json.dumps(plain, default=int)


def _read(group: h5py.Group, path: Path) -> dict[str, Any]:
    plain = json.loads(group["json"][()])
    values = {name: tuple(v) if isinstance(v, list) else v for name, v in plain.items()}
    for name, data in group.items():
        if name in MAPPED and data.size:
            # Copy-on-write, because numba would compile its kernels again for read-only arrays.
            values[name] = np.asarray(
                np.memmap(path, data.dtype, "c", data.id.get_offset(), data.shape)
            )
        elif name not in ("json", "bins"):
            values[name] = data[()]
    return values
