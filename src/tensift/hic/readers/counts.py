"""Checks that every reader of counts makes."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensift.containers.pixels import MAX_COUNT, Pixels
from tensift.errors import InputError

MIRRORED = "mirror image in the lower triangle of a full matrix"
TOO_CLOSE = "closer than the minimum distance"
BLACKLISTED = "in a blacklisted region"

# With fewer pixels below the diagonal, a map could be symmetric by chance.
FEWEST_MIRRORED = 20


def whole_counts(values: NDArray[Any], owner: str) -> NDArray[np.int32]:
    if not len(values):
        return values.astype(np.int32)
    if not (values.min() >= 0 and values.max() <= MAX_COUNT):  # false for NaN too
        wrong = values[~((values >= 0) & (values <= MAX_COUNT))][0]
        what = "a missing count" if np.isnan(wrong) else f"the count {wrong:g}"
        raise InputError(f"{owner} has {what}. Counts must be from 0 to {MAX_COUNT:,}.")
    counts = values.astype(np.int32, copy=False)
    if values.dtype.kind == "f" and (counts != values).any():
        raise InputError(
            f"{owner} has the fractional count {values[counts != values][0]:g}. A balanced, "
            "normalised or imputed map is not counts: give the raw contacts."
        )
    return counts


class MirrorCheck:
    """Tells a full symmetric matrix, whose triangles must not be summed, from unordered pairs."""

    def __init__(self) -> None:
        self.below = 0
        self.imbalance = 0  # a checksum of the upper triangle, less that of the lower

    def add(self, pixels: Pixels) -> None:
        one, other = pixels.bin1.astype(np.int64), pixels.bin2.astype(np.int64)
        mixed = (one * other + one + other + 1) * 0x2545F4914F6CDD1D  # may wrap around
        signed = (mixed ^ (mixed >> 29)) * pixels.counts * np.sign(other - one)
        self.imbalance = (self.imbalance + int(signed.sum())) % 2**64
        self.below += int(np.count_nonzero(one > other))

    def is_full_matrix(self, fewest: int = FEWEST_MIRRORED) -> bool:
        return self.below >= fewest and not self.imbalance
