"""A cooler's table of bins. The cells of a study have the same table, which is built once."""

from functools import lru_cache

import h5py
import numpy as np

from tensift.containers.bins import Bins
from tensift.errors import InputError
from tensift.hic.readers.hdf5 import open_column, read_column

MAX_FILE_BINS = 20_000_000


def read_bins(cooler: h5py.Group, owner: str) -> Bins:
    columns = [open_column(cooler, f"bins/{name}") for name in ("chrom", "start", "end")]
    if columns[0].shape[0] > MAX_FILE_BINS:
        raise InputError(
            f"{owner} has {columns[0].shape[0]:,} bins, and the limit is {MAX_FILE_BINS:,}. "
            "Coarsen it first with `cooler coarsen`."
        )
    names = tuple(name.decode() for name in read_column(open_column(cooler, "chroms/name")))
    table = np.array([read_column(column) for column in columns], np.int64)
    assembly = text_attribute(cooler, "genome-assembly")
    bins = _build(names, table.tobytes(), "" if assembly == "unknown" else assembly)
    if bins is None:
        raise InputError(f"{owner} has bins that are empty, out of order or overlapping.")
    return bins


def text_attribute(group: h5py.Group, name: str) -> str:
    value = group.attrs.get(name, "")
    return value.decode() if isinstance(value, bytes) else str(value)


@lru_cache(maxsize=8)
def _build(names: tuple[str, ...], table: bytes, assembly: str) -> Bins | None:
    chrom, start, end = np.frombuffer(table, np.int64).reshape(3, -1).copy()
    is_first = np.diff(chrom, prepend=-1) != 0
    codes = chrom[is_first]
    in_order = is_first[1:] | (start[1:] >= end[:-1])
    valid = len(chrom) and len(set(codes)) == len(codes) and chrom.min() >= 0
    if not (valid and in_order.all() and (start >= 0).all() and (end > start).all()):
        return None
    offsets = np.r_[np.flatnonzero(is_first), len(chrom)]
    width = int((end - start).max())
    place = np.arange(len(chrom)) - np.repeat(offsets[:-1], np.diff(offsets))
    is_fixed = (start == place * width).all() and (is_first[1:] | (start[1:] == end[:-1])).all()
    chroms = tuple(names[code] for code in codes)
    return Bins(chroms, offsets, start, end, resolution=width * bool(is_fixed), assembly=assembly)
