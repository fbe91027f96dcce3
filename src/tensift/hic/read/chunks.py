"""Reads a column of an HDF5 file, faster than HDF5 does for coolers' many small chunks."""

from typing import Any, cast

import h5py
import numpy as np
from isal import isal_zlib
from numpy.typing import NDArray

# isal's stubs declare its error as an instance.
UnzipError = cast(type[Exception], isal_zlib.error)

_SHUFFLED_GZIP = [h5py.h5z.FILTER_SHUFFLE, h5py.h5z.FILTER_DEFLATE]


def open_column(group: h5py.Group, name: str) -> h5py.h5d.DatasetID:
    return h5py.h5d.open(group.id, name.encode())


def read_column(column: h5py.h5d.DatasetID) -> NDArray[Any]:
    """The column's values. Whole numbers may come in a narrower type that holds them all."""
    shape, dtype = column.shape, column.dtype
    if dtype.kind in "iu" and dtype.str.startswith("<") and shape[0]:
        planes = _byte_planes(column, shape[0], dtype.itemsize)
        if planes is not None:
            return _numbers(planes, dtype)[: shape[0]]
    values = np.empty(shape, dtype)
    column.read(h5py.h5s.ALL, h5py.h5s.ALL, values)
    return values


def _byte_planes(column: h5py.h5d.DatasetID, rows: int, width: int) -> NDArray[np.uint8] | None:
    """(chunks, bytes of a number, rows of a chunk), if the column is stored as cooler does it."""
    storage = column.get_create_plist()
    if [storage.get_filter(k)[0] for k in range(storage.get_nfilters())] != _SHUFFLED_GZIP:
        return None
    (chunk_rows,) = storage.get_chunk()
    starts = range(0, rows, chunk_rows)
    if column.get_num_chunks() != len(starts):
        return None
    chunks = [column.read_direct_chunk((start,)) for start in starts]
    if any(filters_skipped for filters_skipped, _ in chunks):
        return None
    data = b"".join(
        [isal_zlib.decompress(chunk, bufsize=chunk_rows * width) for _, chunk in chunks]
    )
    return np.frombuffer(data, np.uint8).reshape(len(starts), width, chunk_rows)


def _numbers(planes: NDArray[np.uint8], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Undo the shuffle. Bin numbers and counts are small, so most planes are zero, and skipped."""
    chunks, width, rows = planes.shape
    if width > 2 and not planes[:, 2:].max():
        values = planes[:, 1].astype(np.int32)
        values <<= 8
        values |= planes[:, 0]
        return values.ravel()
    unshuffled = np.empty((chunks, rows, width), np.uint8)
    for byte in range(width):
        unshuffled[:, :, byte] = planes[:, byte]
    return unshuffled.view(dtype.str).ravel()
