"""The models' view of a container: one chromosome's usable pixels for a group of cells.

Maps are held as bands: element [i, d] is the pair of the chromosome's bins (i, i + d).
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit

from tensift.containers.contacts import Contacts
from tensift.zits.likelihood import Array

Cells = Sequence[int] | Array
ALL_ROWS = slice(None)


@dataclass(frozen=True, eq=False)
class CisPixels:
    n_cells: int
    n_bins: int
    cell: Array  # position in the group
    first: Array  # bin, counted from the chromosome's start
    distance: Array  # in bins
    count: Array

    def band(self, reach: int, rows: slice = ALL_ROWS) -> Array:
        """(cells, bins, reach + 1) counts."""
        start, stop, _ = rows.indices(self.n_bins)
        band = np.zeros((self.n_cells, stop - start, reach + 1), np.float32)
        _fill_band(self.cell, self.first - start, self.distance, self.count, band)
        return band

    def totals(self, class_of_distance: Array) -> Array:
        """(cells, classes) contacts, by classes of distance."""
        totals = np.zeros((self.n_cells, class_of_distance.max() + 1))
        _add_totals(self.cell, self.distance, self.count, class_of_distance, totals)
        return totals

    def usable_totals(self, mappable: Array) -> Array:
        """Each cell's contacts between two different mappable bins."""
        totals = np.zeros(self.n_cells)
        _add_usable(self.cell, self.first, self.distance, self.count, mappable, totals)
        return totals

    def weighted_bands(self, values: Array, weights: Array, reach: int) -> Array:
        """(columns, bins, reach + 1) sums of the pixels' `values`, with each column of weights."""
        sums = np.zeros((self.n_bins, reach + 1, weights.shape[1]), np.float32)
        weights = np.ascontiguousarray(weights, np.float32)
        _add_weighted(
            self.cell, self.first, self.distance, values.astype(np.float32), weights, sums
        )
        return np.ascontiguousarray(np.moveaxis(sums, 2, 0))

    def add_tiles(self, level_starts: Array, tiles: Array) -> None:
        """Add counts to `tiles` (cells, offsets from 1, positions), of 2**level bins a side."""
        _add_tiles(self.cell, self.first, self.distance, self.count, level_starts, tiles)


def cis_pixels(
    contacts: Contacts, chrom: str, cells: Cells | None = None, *, usable: bool = True
) -> CisPixels:
    """A chromosome's pixels. Usable ones join two different mappable bins."""
    span = contacts.bins.span(chrom)
    chosen = np.arange(len(contacts)) if cells is None else np.asarray(cells, np.int64)
    allowed = contacts.bins.mappable[span] | (not usable)
    bin1, bin2, count = map(read_only, (contacts.bin1, contacts.bin2, contacts.count))
    parts, done = [], 0
    for block in contacts.blocks(chosen):
        contacts.touch(block)
        own = contacts.cell_offsets[block], contacts.cell_offsets[block + 1]
        starts, stops = (_lower_bounds(bin1, *own, edge) for edge in (span.start, span.stop))
        columns = np.empty((4, (stops - starts).sum()), np.int32)
        found = _gather(bin1, bin2, count, starts, stops, span.start, allowed, int(usable), columns)
        columns[0, :found] += done
        parts.append(columns[:, :found])
        done += len(block)
    return CisPixels(len(chosen), len(allowed), *(np.hstack(parts) if parts[1:] else parts[0]))


def read_only(column: Array) -> Array:
    # Memory-mapped columns are read-only; one kind of array means one compilation.
    view = np.ascontiguousarray(column, np.int32).view()
    view.flags.writeable = False
    return view


@njit(cache=True, nogil=True)
def _lower_bounds(values: Array, starts: Array, stops: Array, wanted: int) -> Array:
    found = np.empty(len(starts), np.int64)
    for k in range(len(starts)):
        low, high = starts[k], stops[k]
        while low < high:
            middle = (low + high) // 2
            if values[middle] < wanted:
                low = middle + 1
            else:
                high = middle
        found[k] = low
    return found


@njit(cache=True, nogil=True)
def _gather(
    bin1: Array,
    bin2: Array,
    count: Array,
    starts: Array,
    stops: Array,
    origin: int,
    allowed: Array,
    nearest: int,
    columns: Array,
) -> int:
    found = 0
    for k in range(len(starts)):
        for t in range(starts[k], stops[k]):
            i, j = bin1[t] - origin, bin2[t] - origin
            if j < len(allowed) and j - i >= nearest and allowed[i] and allowed[j] and count[t]:
                columns[0, found] = k
                columns[1, found] = i
                columns[2, found] = j - i
                columns[3, found] = count[t]
                found += 1
    return found


@njit(cache=True, nogil=True)
def _fill_band(cell: Array, first: Array, distance: Array, count: Array, band: Array) -> None:
    for t in range(len(cell)):
        if distance[t] < band.shape[2] and 0 <= first[t] < band.shape[1]:
            band[cell[t], first[t], distance[t]] = count[t]


@njit(cache=True, nogil=True)
def _add_totals(cell: Array, distance: Array, count: Array, classes: Array, totals: Array) -> None:
    for t in range(len(cell)):
        totals[cell[t], classes[distance[t]]] += count[t]


@njit(cache=True, nogil=True)
def _add_usable(
    cell: Array, first: Array, distance: Array, count: Array, mappable: Array, totals: Array
) -> None:
    for t in range(len(cell)):
        if distance[t] and mappable[first[t]] and mappable[first[t] + distance[t]]:
            totals[cell[t]] += count[t]


@njit(cache=True, nogil=True)
def _add_weighted(
    cell: Array, first: Array, distance: Array, values: Array, weights: Array, sums: Array
) -> None:
    for t in range(len(cell)):
        if distance[t] < sums.shape[1]:
            i, d, k = np.uint32(first[t]), np.uint32(distance[t]), np.uint32(cell[t])
            value = values[t]
            for column in range(weights.shape[1]):
                sums[i, d, column] += value * weights[k, column]


@njit(cache=True, nogil=True)
def _add_tiles(
    cell: Array, first: Array, distance: Array, count: Array, level_starts: Array, tiles: Array
) -> None:
    for t in range(len(cell)):
        i, j, k, value = first[t], first[t] + distance[t], np.uint32(cell[t]), np.float32(count[t])
        for level in range(len(level_starts)):
            offset = (j >> level) - (i >> level)
            if not offset:
                break
            if offset <= tiles.shape[1]:
                position = np.uint32(level_starts[level] + (i >> level))
                tiles[k, np.uint32(offset - 1), position] += value
