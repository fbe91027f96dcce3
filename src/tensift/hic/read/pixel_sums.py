"""Sums a stream of binned contacts, whose cells may come in any order."""

import numpy as np
from numpy.typing import NDArray

from tensift.containers.pixels import BIN_BITS, Pixels, sum_by_key

CELL_SHIFT = 2 * BIN_BITS
RUN_PIXELS = 8_000_000
PIECE_PIXELS = 200_000  # sorts of this size stay in the processor's cache

Run = tuple[NDArray[np.int64], NDArray[np.int32]]  # distinct keys in order, and their counts


class PixelSums:
    """Holds a few sorted runs, so that no sort needs memory for the whole file."""

    def __init__(self) -> None:
        self.contacts_read = np.zeros(1, np.int64)
        self._runs: list[Run] = []
        self._recent: list[Run] = []

    def count_as_read(self, cell: NDArray[np.int64], count: NDArray[np.int32], cells: int) -> None:
        if cells <= 1:
            self.contacts_read += count.sum(dtype=np.int64)
            return
        more = np.bincount(cell, count, minlength=cells).astype(np.int64)
        more[: len(self.contacts_read)] += self.contacts_read
        self.contacts_read = more

    def add(self, cell: NDArray[np.int64], pixels: Pixels) -> None:
        self._recent.append(sum_by_key(pixels.keys() | cell << CELL_SHIFT, pixels.counts))
        if sum(len(keys) for keys, _ in self._recent) > RUN_PIXELS:
            self._close_run()

    def of_cell(self, cell: int) -> tuple[Pixels, int]:
        """The cell's pixels, and its contacts before any was dropped."""
        self._close_run()
        bounds = np.array([cell, cell + 1]) << CELL_SHIFT
        pixels = Pixels.from_keys(*_merged_between(self._runs, bounds))
        return pixels.where(pixels.counts > 0), int(self.contacts_read[cell])

    def _close_run(self) -> None:
        if self._recent:
            self._runs.append(_merged(self._recent))
            self._recent = []


def _merged(runs: list[Run]) -> Run:
    if len(runs) == 1:
        return runs[0]
    sample = np.sort(np.concatenate([keys[::100] for keys, _ in runs]))
    edges = np.r_[0, sample[:: PIECE_PIXELS // 100], np.iinfo(np.int64).max]
    return _joined([_merged_between(runs, edges[k : k + 2]) for k in range(len(edges) - 1)])


def _merged_between(runs: list[Run], bounds: NDArray[np.int64]) -> Run:
    """The runs' keys from the first bound up to the second, as one run."""
    pieces = []
    for keys, counts in runs:
        own = slice(*keys.searchsorted(bounds))
        pieces.append((keys[own], counts[own]))
    return pieces[0] if len(pieces) == 1 else sum_by_key(*_joined(pieces))


def _joined(runs: list[Run]) -> Run:
    keys, counts = zip(*runs, (np.zeros(0, np.int64), np.zeros(0, np.int32)), strict=True)
    return np.concatenate(keys), np.concatenate(counts)
