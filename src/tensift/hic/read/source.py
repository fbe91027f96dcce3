"""Checks that every reader of counts makes."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from tensift.containers.bins import Bins
from tensift.containers.contacts import Cell
from tensift.containers.pixels import MAX_COUNT, Pixels
from tensift.containers.rebin import OTHER_CHROMOSOME, BinMap, bin_map, move, without
from tensift.errors import InputError
from tensift.hic.read.genome import Genome
from tensift.hic.read.inputs import InputFile
from tensift.hic.read.regions import Blacklist
from tensift.hic.settings import ReadSettings

Route = tuple[BinMap, NDArray[np.bool_] | None]
MIRRORED = "mirror image in the lower triangle of a full matrix"
TOO_CLOSE = "closer than the minimum distance"
BLACKLISTED = "in a blacklisted region"

# With fewer pixels below the diagonal, a map could be symmetric by chance.
FEWEST_MIRRORED = 20


@dataclass(frozen=True)
class Target:
    """The bins that all cells end on, and the filters on the way."""

    bins: Bins
    settings: ReadSettings
    blacklist: Blacklist | None
    _routes: dict[Bins, Route] = field(default_factory=dict)

    def moved(self, pixels: Pixels, bins: Bins, owner: str, dropped: Counter[str]) -> Pixels:
        """Filter on the file's own bins, which are the finest known, then move to the target's."""
        new_bin, listed = self._route_of(bins, owner)
        if listed is not None:
            either = listed[pixels.bin1] | listed[pixels.bin2]
            pixels = without(pixels, either, dropped, BLACKLISTED)
        if shortest := self.settings.min_distance:
            cis = bins.chrom_of_bin[pixels.bin1] == bins.chrom_of_bin[pixels.bin2]
            span = np.abs(bins.start[pixels.bin2] - bins.start[pixels.bin1])
            pixels = without(pixels, cis & (span < shortest), dropped, TOO_CLOSE)
        return pixels if new_bin is None else move(pixels, new_bin, dropped, OTHER_CHROMOSOME)

    def _route_of(self, bins: Bins, owner: str) -> Route:
        """Where each of a file's bins goes, and which of them are blacklisted."""
        if bins not in self._routes:
            listed = None
            if self.blacklist:
                chrom = np.array([self.bins.find(name) for name in bins.chroms])[bins.chrom_of_bin]
                known = chrom >= 0
                listed = np.zeros(len(bins), np.bool_)
                listed[known] = self.blacklist.covers(
                    chrom[known], bins.start[known], bins.end[known]
                )
            self._routes[bins] = bin_map(bins, self.bins, owner), listed
        return self._routes[bins]


class Source(Protocol):
    """One file. All are asked for their genomes, and checked, before any contact is read."""

    file: InputFile
    dropped: Counter[str]  # contacts that reading left out, by reason
    notes: list[str]  # for the report
    # The cells' names; None stands for the cells of barcodes, which only reading reveals.
    names: list[str | None]

    def keep(self, cells: slice) -> None: ...

    def genomes(self) -> list[Genome]: ...

    def read(self, target: Target) -> Iterator[Cell]: ...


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
