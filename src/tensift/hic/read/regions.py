"""Users' tables about the genome: chromosome sizes and blacklisted regions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensift.containers.bins import Bins, chrom_key, is_conventional
from tensift.errors import InputError, listing
from tensift.hic.read.genome import Genome
from tensift.tables import as_number, match_columns, numbers, read_table

MAX_POSITION = 10**11
_CHROM = ("chr", "chromosome", "name", "seqnames", "sequence", "contig")
_SIZES = {"chrom": _CHROM, "length": ("size", "len", "bp")}
_BED = {"chrom": _CHROM, "start": ("chromStart", "from"), "end": ("chromEnd", "stop", "to")}


def read_chrom_sizes(path: str) -> Genome:
    names, (lengths,), rows = _read_regions(path, _SIZES)
    first: dict[str, tuple[str, int]] = {}
    for name, length, row in zip(names, lengths.tolist(), rows, strict=True):
        if not length:
            raise InputError(f"{path}, row {row}: {name} has a length of 0.")
        if first.setdefault(chrom_key(name), (name, length))[1] != length:
            raise InputError(f"{path}, row {row}, gives {name} a second length.")
    return Genome(path, dict(first.values()))


class Blacklist:
    """The regions of a BED file, on the chromosomes of `bins` laid end to end."""

    def __init__(self, path: str, bins: Bins) -> None:
        names, (start, end), rows = _read_regions(path, _BED)
        if (end < start).any():
            raise InputError(f"{path}, row {rows[np.argmax(end < start)]}, ends before it starts.")
        chrom = np.array([bins.find(name) for name in names])
        if (chrom < 0).all():
            raise InputError(
                f"{path} names none of the contacts' chromosomes, which are {listing(bins.chroms)}."
            )
        self._offsets = bins.genome_offsets
        ends = np.stack([start, end])[:, chrom >= 0]
        chrom = chrom[chrom >= 0]
        # Sorted apart, starts and ends cover the same bases, and overlaps are between neighbours.
        start, end = np.sort(np.minimum(self._offsets[chrom] + ends, self._offsets[chrom + 1]))
        start[1:] = np.maximum(start[1:], end[:-1])
        self._start, self._end = np.r_[0, start], np.r_[0, end]
        self._covered = np.cumsum(self._end - self._start)

    def covers(
        self, chrom: NDArray[np.integer], start: NDArray[np.int64], end: NDArray[np.int64]
    ) -> NDArray[np.bool_]:
        """Whether at least half of each stretch, be it one base or one bin, is blacklisted."""
        first = self._offsets[chrom] + start
        last = np.minimum(self._offsets[chrom] + end, self._offsets[chrom + 1])
        return 2 * (self._covered_before(last) - self._covered_before(first)) >= last - first

    def _covered_before(self, position: NDArray[np.int64]) -> NDArray[np.int64]:
        region = np.searchsorted(self._start, position, side="right") - 1
        return self._covered[region] - np.maximum(self._end[region] - position, 0)


def _read_regions(
    path: str, wanted: Mapping[str, Sequence[str]]
) -> tuple[list[str], list[NDArray[np.int64]], list[int]]:
    """Chromosome names, the other wanted columns and row numbers. The header is optional."""
    table = read_table(path, header=False)
    if table.shape[1] < len(wanted):
        raise InputError(f"{path} must have the columns {listing(wanted)}, in that order.")
    for title in table.attrs["titles"]:
        if is_conventional(title):  # a first row that lacks its numbers looks like a title
            raise InputError(f"{path} gives no {listing(list(wanted)[1:])} for {title}.")
    top = list(table.iloc[0])
    places: Sequence[int] = range(len(wanted))
    if len(table) > 1 and not is_conventional(top[0]) and np.isnan([*map(as_number, top)]).all():
        table, header = table.iloc[1:], match_columns(top, wanted, wanted)
        if set(wanted) <= set(header):
            places = [header.index(name) for name in wanted]
    table = table.iloc[:, list(places)].set_axis(list(wanted), axis=1)
    table = table[~table["chrom"].str.match("#|(total|track|browser)$", case=False)]
    if (table["chrom"] == "").any():
        raise InputError(f"{path}, row {table.index[table['chrom'] == ''][0]}, has no chromosome.")
    positions = [_positions(table, column, path) for column in list(wanted)[1:]]
    return list(table["chrom"]), positions, list(table.index)


def _positions(table: Any, column: str, path: str) -> NDArray[np.int64]:
    values = numbers(table, column, path, whole=True)
    if (wrong := (values < 0) | (values > MAX_POSITION)).any():
        raise InputError(
            f"{path}, row {table.index[wrong][0]}: '{column}' must be from 0 to {MAX_POSITION:,}."
        )
    return values.astype(np.int64)
