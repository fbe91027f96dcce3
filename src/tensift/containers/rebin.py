"""Moves contacts to other bins: coarser ones, or the same chromosomes in another order."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from tensift.containers.bins import Bins, chrom_key
from tensift.containers.contacts import Cell, Contacts
from tensift.containers.pixels import Pixels
from tensift.errors import InputError, listing

OTHER_CHROMOSOME = "on a sequence that is not among the chromosomes"
# Uneven bins this many times narrower than the new ones go where their middle is.
FRAGMENTS_PER_BIN = 10

BinMap = NDArray[np.int32] | None  # each bin's new number, -1 if it has none; None if none moves


def rebin(contacts: Contacts, bins: Bins) -> Contacts:
    """The same cells on `bins`. Contacts on chromosomes that `bins` lacks are dropped."""
    dropped: Counter[str] = Counter()
    moved = Contacts.from_cells(bins, cells_on(contacts, bins, dropped))
    moved.dropped.update(dropped)
    return moved.with_records_of([contacts])


def cells_on(
    contacts: Contacts, bins: Bins, dropped: Counter[str], reason: str = OTHER_CHROMOSOME
) -> Iterator[Cell]:
    if not len(contacts):
        return
    new_bin = bin_map(contacts.bins, bins, f"Cell '{contacts.cells[0]}'")
    for cell in contacts:
        if new_bin is not None:
            cell = cell._replace(pixels=move(cell.pixels, new_bin, dropped, reason).tidy())
        yield cell


def move(pixels: Pixels, new_bin: NDArray[np.int32], dropped: Counter[str], reason: str) -> Pixels:
    moved = Pixels(new_bin.take(pixels.bin1), new_bin.take(pixels.bin2), pixels.counts)
    return without(moved, (moved.bin1 < 0) | (moved.bin2 < 0), dropped, reason)


def without(
    pixels: Pixels, unwanted: NDArray[np.bool_], dropped: Counter[str], reason: str
) -> Pixels:
    """The other pixels. The unwanted ones are added to `dropped`."""
    if not unwanted.any():
        return pixels
    dropped[reason] += pixels.where(unwanted).total()
    return pixels.where(~unwanted)


def bin_map(old: Bins, new: Bins, owner: str) -> BinMap:
    """Where each old bin goes. `owner` names the cell or file whose bins they are."""
    if old.same_as(new):
        return None
    chrom = _matching_chroms(old, new, owner)[old.chrom_of_bin]
    shared = np.flatnonzero(chrom >= 0)
    chrom, start, end = chrom[shared], old.start[shared], old.end[shared]
    # An estimated length may fall short of the true one, or overshoot it within the last bin.
    length = np.diff(new.genome_offsets)[chrom]
    first = new.locate(chrom, np.minimum(start, length - 1))
    last = new.locate(chrom, np.minimum(end, length) - 1)
    if are_fragments(old, new.resolution):
        first = new.locate(chrom, np.minimum((start + end) // 2, length - 1))
    elif (first != last).any():
        raise InputError(
            f"{owner} has {_described(old)}, which do not add up to {_described(new)}. Give a "
            "--resolution that is a multiple of every cell's, or bin the cells again alike."
        )
    new_bin = np.full(len(old), -1, np.int32)
    new_bin[shared] = np.where(start < length, first, -1)
    return new_bin


def are_fragments(bins: Bins, resolution: int) -> bool:
    return not bins.resolution and FRAGMENTS_PER_BIN * np.mean(bins.end - bins.start) <= resolution


def lengths_conflict(chrom: str, one: int, other: int) -> bool:
    # Releases of one assembly differ in their mitochondrion, as hg19 and GRCh37 do.
    return one != other and chrom_key(chrom) != "m"


def _matching_chroms(old: Bins, new: Bins, owner: str) -> NDArray[np.int64]:
    found = np.array([new.find(chrom) for chrom in old.chroms], np.int64)
    if (found < 0).all():
        raise InputError(
            f"{owner} has none of the chromosomes {listing(new.chroms, 5)}. "
            f"Its own are {listing(old.chroms)}."
        )
    estimated = {chrom_key(chrom) for chrom in (*old.estimated, *new.estimated)}
    for (chrom, length), index in zip(old.lengths.items(), found, strict=True):
        if index >= 0 and chrom_key(chrom) not in estimated:
            expected = new.lengths[new.chroms[index]]
            if lengths_conflict(chrom, length, expected):
                raise InputError(
                    f"{owner} is from another assembly: its {chrom} has {length:,} bp, "
                    f"not {expected:,}. Map all cells to one assembly."
                )
    return found


def _described(bins: Bins) -> str:
    if bins.resolution:
        return f"bins of {bins.resolution:,} bp"
    return f"{len(bins):,} bins of varying width"
