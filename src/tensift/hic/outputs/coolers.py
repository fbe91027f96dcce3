"""Writes .scool and .mcool files in cooler's schema (version 3), one map at a time.

cooler's own writer needs all cells at once, reopens the file several times for each, and merges
names that end alike after a slash.
"""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from tensift import __version__
from tensift.containers.bins import Bins
from tensift.hdf5 import open_hdf5

_ORIGIN = {
    "format-url": "https://github.com/open2c/cooler",
    "generated-by": f"tensift-{__version__}",
}
_COOLER = {"format": "HDF5::Cooler", "format-version": 3, "storage-mode": "symmetric-upper"}
_CHUNK = 2**16


@dataclass(frozen=True, eq=False)
class PixelTable:
    """One map's upper triangle, unique and sorted by `bin1`, then `bin2`."""

    bin1: NDArray[np.integer]
    bin2: NDArray[np.integer]
    values: Mapping[str, NDArray[Any]]  # `count`, and any further columns


def hdf5_name(name: str) -> str:
    """Percent-escape what HDF5 paths and cooler URIs would misread; `unquote` undoes it."""
    return re.sub(r"[%/\0]|:(?=:)|^\.(?=\.?$)", lambda m: f"%{ord(m[0]):02X}", name)


@contextmanager
def scool_writer(
    path: Path, bins: Bins, metadata: Mapping[str, Any]
) -> Iterator[Callable[[str, PixelTable], None]]:
    """A function that adds a named map. Successive maps with one `bin1` object share positions."""
    with open_hdf5(path, "w") as file:
        _write_bins(file, bins)
        info = _describe(bins)
        chroms, shared_bins = file["chroms"], dict(file["bins"])
        cells = file.create_group("cells")
        # Copying a group is far quicker than setting its attributes one by one.
        blank = file.create_group(None)
        blank.attrs.update(info | _COOLER)
        utf8 = h5py.h5p.create(h5py.h5p.LINK_CREATE)
        utf8.set_char_encoding(h5py.h5t.CSET_UTF8)
        previous: tuple[NDArray[np.integer], h5py.Group] | None = None

        def add(name: str, pixels: PixelTable) -> None:
            nonlocal previous
            h5py.h5o.copy(blank.id, b".", cells.id, (key := hdf5_name(name)).encode(), lcpl=utf8)
            cell = cells[key]
            cell["chroms"] = chroms
            # Its own group, so that weights that the user adds to one cell stay with that cell.
            cell.create_group("bins").update(shared_bins)
            if previous and pixels.bin1 is previous[0]:
                _share_positions(cell, previous[1])
            else:
                _write_positions(cell, bins, pixels)
                previous = pixels.bin1, cell
            _write_values(cell, pixels, {**metadata, "name": name})

        yield add
        file.attrs.update(
            info
            | {"format": "HDF5::SCOOL", "format-version": 1, "ncells": len(cells)}
            | {"metadata": json.dumps(metadata)}
        )


def merge_scools(parts: list[Path], path: Path) -> None:
    """Join files with the same bins and different cells, without unpacking their pixels."""
    with open_hdf5(path, "w") as file:
        cells = file.create_group("cells")
        for number, source in enumerate(parts):
            with open_hdf5(source) as part:
                # Only within one copy does HDF5 keep what the cells share as shared.
                file.copy(part["/"], "part")
                if number == 0:
                    file.attrs.update(part.attrs)
                    file["chroms"], file["bins"] = file["part/chroms"], file["part/bins"]
            cells.update(file["part/cells"])
            del file["part"]
        file.attrs["ncells"] = len(cells)


def write_cool(
    group: h5py.Group,
    bins: Bins,
    pixels: PixelTable,
    weight: NDArray[np.float64],
    balancing: Mapping[str, Any],
) -> None:
    """Write one balanced map into a group: a file's root, or a level of an .mcool."""
    _write_bins(group, bins)
    group["bins"].create_dataset("weight", data=weight).attrs.update(balancing)
    _write_positions(group, bins, pixels)
    _write_values(group, pixels, {})
    group.attrs.update(_describe(bins) | _COOLER)


def create_mcool(path: Path) -> h5py.File:
    """An open file, whose levels go in `resolutions/<bin size>`."""
    file = open_hdf5(path, "w")
    file.attrs.update({"format": "HDF5::MCOOL", "format-version": 2})
    return file


def _write_bins(group: h5py.Group, bins: Bins) -> None:
    group["chroms/name"] = np.array([name.encode() for name in bins.chroms])
    group["chroms/length"] = list(bins.lengths.values())
    ids = bins.chrom_of_bin
    # An enum's names must fit in 64 kB of header; the schema allows plain ids for more.
    if sum(len(name.encode()) + 12 for name in bins.chroms) < 60_000:
        enum = h5py.enum_dtype({name: i for i, name in enumerate(bins.chroms)}, basetype=np.int32)
        group.create_dataset("bins/chrom", data=ids, dtype=enum)
    else:
        group.create_dataset("bins/chrom", data=ids).attrs["enum_path"] = "/chroms/name"
    _write_column(group, "bins/start", bins.start)
    _write_column(group, "bins/end", bins.end)


def _describe(bins: Bins) -> dict[str, Any]:
    return _ORIGIN | {
        "bin-type": "fixed" if bins.resolution else "variable",
        "bin-size": bins.resolution or "null",
        "nchroms": len(bins.chroms),
        "nbins": len(bins),
        "genome-assembly": bins.assembly or "unknown",
    }


def _write_positions(group: h5py.Group, bins: Bins, pixels: PixelTable) -> None:
    rows = np.arange(len(bins) + 1, dtype=pixels.bin1.dtype)
    _write_column(group, "pixels/bin1_id", pixels.bin1.astype(np.int32, copy=False))
    _write_column(group, "pixels/bin2_id", pixels.bin2.astype(np.int32, copy=False))
    _write_column(group, "indexes/bin1_offset", np.searchsorted(pixels.bin1, rows))
    group["indexes/chrom_offset"] = bins.chrom_offsets


def _share_positions(group: h5py.Group, template: h5py.Group) -> None:
    for name in ("pixels/bin1_id", "pixels/bin2_id", "indexes"):
        group[name] = template[name]


def _write_values(group: h5py.Group, pixels: PixelTable, metadata: Mapping[str, Any]) -> None:
    for name, column in pixels.values.items():
        _write_column(group, f"pixels/{name}", column)
    count = pixels.values["count"]
    total = count.sum(dtype=np.promote_types(count.dtype, np.int64))
    group.attrs.update({"nnz": len(count), "sum": total, "metadata": json.dumps(metadata)})


def _write_column(group: h5py.Group, name: str, column: NDArray[Any]) -> None:
    # Fitted values barely shrink, and a small column takes less room than its chunk index.
    if column.dtype.kind == "f" or column.nbytes < 4096:
        group[name] = column
    else:
        chunks = (min(len(column), _CHUNK),)
        group.create_dataset(name, data=column, chunks=chunks, compression=1, shuffle=True)
