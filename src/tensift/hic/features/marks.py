"""A bin's score as the mean mark of a cell's observed contacts around it.

For compartments, a contact's mark is the reference value of its other end (the score of Dip-C).
For insulation, it is whether a nearby contact crosses the bin's start. Marks are compared with
those of all cells at the same distance, so neither depth nor the distance profile moves a score.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import njit

from tensift.containers.contacts import Contacts
from tensift.hic.features.reference import Reference
from tensift.zits.depths import classes_of, distance_edges
from tensift.zits.likelihood import Array
from tensift.zits.pixels import CisPixels, cis_pixels

BLOCK_ELEMENTS = 2**20

# (3, cells, bins, classes of distance): the contacts, and the sums of their marks and squares.
Tally = Callable[[CisPixels], Array]


class Marks(NamedTuple):
    """(cells, bins)."""

    excess: Array  # the sum of the marks, less that expected at their distances
    contacts: Array


@dataclass(frozen=True, eq=False)
class Marker:
    """Marks the contacts of one chromosome."""

    contacts: Contacts
    chrom: str
    tally: Tally
    pooled: Array  # the tally of all cells: (3, bins, classes)

    @classmethod
    def of(cls, contacts: Contacts, chrom: str, tally: Tally) -> Marker:
        parts = (part.sum(axis=1, dtype=float) for _, part in tallies(contacts, chrom, tally))
        return cls(contacts, chrom, tally, np.asarray(sum(parts)))

    @property
    def by_distance(self) -> Array:
        """(bins, classes) mean marks."""
        return self.pooled[1] / self.pooled[0].clip(1)

    @property
    def mean(self) -> Array:
        return self.pooled[1].sum(axis=1) / self.pooled[0].sum(axis=1).clip(1)

    @property
    def variance(self) -> Array:
        """Of one contact's mark, given its distance."""
        squares = (self.pooled[2] - self.pooled[1] * self.by_distance).sum(axis=1)
        return squares.clip(0) / np.maximum((self.pooled[0] - 1).clip(0).sum(axis=1), 1)

    def marks(self) -> Iterator[tuple[slice, Marks]]:
        expected = self.by_distance.astype(np.float32)
        for cells, (contacts, marked, _) in tallies(self.contacts, self.chrom, self.tally):
            excess = marked.sum(axis=2) - np.einsum("kbc,bc->kb", contacts, expected)
            yield cells, Marks(excess, contacts.sum(axis=2))


def blocks_of(n_cells: int, elements_in_cell: int) -> Iterator[slice]:
    size = max(1, BLOCK_ELEMENTS // max(elements_in_cell, 1))
    return (slice(first, first + size) for first in range(0, n_cells, size))


def tallies(contacts: Contacts, chrom: str, tally: Tally) -> Iterator[tuple[slice, Array]]:
    span = contacts.bins.span(chrom)
    for cells in blocks_of(len(contacts), 16 * (span.stop - span.start)):
        yield cells, tally(cis_pixels(contacts, chrom, np.arange(len(contacts))[cells]))


def compartment_tally(
    contacts: Contacts, reference: Reference, chrom: str, nearest: int = 1
) -> Tally:
    """Of the contacts whose ends are at least `nearest` of the reference's bins apart."""
    local, values = (
        reference.local(contacts.bins, chrom),
        reference.values[reference.bins.span(chrom)],
    )
    classes = classes_of(distance_edges(max(len(values), 2)))

    return lambda pixels: partner_sums(pixels, local, values, classes, nearest)


def partner_sums(
    pixels: CisPixels, local: Array, values: Array, classes: Array, nearest: int = 1
) -> Array:
    """A `Tally` of the partners' `values`, in the bins that `local` names. NaN does not count."""
    sums = np.zeros((3, pixels.n_cells, len(values), classes[-1] + 1), np.float32)
    columns = pixels.cell, pixels.first, pixels.distance, pixels.count
    _add_partners(*columns, local, values, classes, nearest, sums)
    return sums


def insulation_tally(window: int) -> Tally:
    """Of the contacts up to `window` bins long that start or end within it, those that cross."""

    def tally(pixels: CisPixels) -> Array:
        sums = np.zeros((3, pixels.n_cells, pixels.n_bins, window), np.float32)
        _add_crossings(pixels.band(window), sums)
        return sums

    return tally


@njit(cache=True, nogil=True)
def _add_partners(
    cell: Array,
    first: Array,
    distance: Array,
    count: Array,
    local: Array,
    values: Array,
    classes: Array,
    nearest: int,
    sums: Array,
) -> None:
    for t in range(len(cell)):
        i, j = local[first[t]], local[first[t] + distance[t]]
        if j - i >= nearest and not np.isnan(values[i] + values[j]):
            for own, other in ((i, j), (j, i)):
                sums[0, cell[t], own, classes[j - i]] += count[t]
                sums[1, cell[t], own, classes[j - i]] += count[t] * values[other]
                sums[2, cell[t], own, classes[j - i]] += count[t] * values[other] ** 2


@njit(cache=True, nogil=True)
def _add_crossings(band: Array, sums: Array) -> None:
    n_bins, window = band.shape[1], band.shape[2] - 1
    before = np.zeros((n_bins + 1, window + 1))  # contacts that start before each bin
    for k in range(len(band)):
        for i in range(n_bins):
            for d in range(1, window + 1):
                before[i + 1, d] = before[i, d] + band[k, i, d]
        for b in range(n_bins):
            for d in range(1, window + 1):
                sums[0, k, b, d - 1] = (
                    before[min(b + window, n_bins), d] - before[max(b - d - window, 0), d]
                )
                sums[1, k, b, d - 1] = sums[2, k, b, d - 1] = (
                    before[b, d] - before[max(b - d, 0), d]
                )
