"""Long columns of pixels, which live in files and take little memory however long they are."""

import mmap
from tempfile import TemporaryFile
from typing import IO

import numpy as np
from numpy.typing import NDArray

MOST_IN_MEMORY = 2**26  # values of one column
PAGE = 2**19  # to read one value, the system may map so many around it


class GrowingColumn:
    """Grows in place, so that no value is held twice, and moves to a temporary file when long."""

    def __init__(self) -> None:
        self._held = bytearray()
        self._file: IO[bytes] | None = None

    def extend(self, values: np.ndarray) -> None:
        data = np.ascontiguousarray(values, np.int32).data
        if self._file:
            self._file.write(data)
            return
        self._held.extend(data)
        if len(self._held) > 4 * MOST_IN_MEMORY:
            self._file = TemporaryFile()  # noqa: SIM115
            self._file.write(self._held)
            self._held.clear()

    def finished(self) -> NDArray[np.int32]:
        if not self._file:
            return np.frombuffer(self._held, np.int32)
        with self._file as file:
            file.flush()
            return np.asarray(np.memmap(file, np.int32, "c"))


def release(column: np.ndarray) -> None:
    """If the column is mapped, give back the pages that were read. They return when needed."""
    owner: object = column
    while isinstance(owner, np.ndarray):
        owner = owner.base
    if isinstance(owner, mmap.mmap):
        owner.madvise(mmap.MADV_DONTNEED)
