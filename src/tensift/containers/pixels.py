"""One cell's pixels, and how to bring them into the container's order."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensift.errors import InputError

BIN_BITS = 21  # enough for MAX_BINS, so that a pixel, and a cell's number too, fit in one integer
MAX_COUNT = 2**31 - 1


class Pixels(NamedTuple):
    bin1: NDArray[np.integer]
    bin2: NDArray[np.integer]
    counts: NDArray[np.integer]

    def where(self, keep: NDArray[np.bool_] | slice) -> Pixels:
        return Pixels(self.bin1[keep], self.bin2[keep], self.counts[keep])

    def total(self) -> int:
        return int(self.counts.sum(dtype=np.int64))

    def keys(self) -> NDArray[np.int64]:
        """One integer for each pixel, the same in either triangle, that sorts as pixels do."""
        keys = np.minimum(self.bin1, self.bin2).astype(np.int64)
        keys <<= BIN_BITS
        keys |= np.maximum(self.bin1, self.bin2)
        return keys

    @classmethod
    def from_keys(cls, keys: NDArray[np.int64], counts: NDArray[np.integer]) -> Pixels:
        mask = (1 << BIN_BITS) - 1
        return cls((keys >> BIN_BITS) & mask, keys & mask, counts)

    def tidy(self) -> Pixels:
        """Sorted, in the upper triangle, and with repeats summed."""
        bin1, bin2, _ = self
        same_row, next_row = bin1[1:] == bin1[:-1], bin1[1:] > bin1[:-1]
        if (bin1 <= bin2).all() and (next_row | (same_row & (bin2[1:] > bin2[:-1]))).all():
            return self
        return Pixels.from_keys(*sum_by_key(self.keys(), self.counts))


def sum_by_key(
    keys: NDArray[np.int64], counts: NDArray[np.integer]
) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """The distinct keys in order, and the sum of each one's counts."""
    if not len(keys):
        return keys, counts.astype(np.int32)
    if (counts == 1).all():  # single contacts, whose order need not be followed
        keys = np.sort(keys)
    else:
        order = np.argsort(keys)
        keys, counts = keys[order], counts[order]
    firsts = np.flatnonzero(np.concatenate([[True], keys[1:] != keys[:-1]]))
    sums = np.add.reduceat(counts, firsts, dtype=np.int64)
    if sums.max() > MAX_COUNT:
        raise InputError(
            f"One pair of bins has {sums.max():,} contacts, and the limit is {MAX_COUNT:,}. "
            "Check that the counts are raw counts, or choose a finer --resolution."
        )
    return keys[firsts], sums.astype(np.int32)
