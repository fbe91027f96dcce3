"""The contacts of many cells on one set of genomic bins."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensift.containers.bins import Bins
from tensift.containers.contacts_file import read_fields, write_fields
from tensift.containers.pixels import Pixels
from tensift.errors import InputError

__all__ = ["Bins", "Cell", "Contacts", "Pixels"]


class Cell(NamedTuple):
    name: str
    pixels: Pixels
    contacts_read: int


@dataclass(frozen=True, eq=False, repr=False)
class Contacts:
    """Upper-triangle pixels, cis and trans. A cell's pixels are unique and sorted by their bins."""

    bins: Bins
    cells: tuple[str, ...]
    cell_offsets: NDArray[np.int64]  # cell k owns pixels offsets[k] to offsets[k + 1]
    bin1: NDArray[np.int32]
    bin2: NDArray[np.int32]
    count: NDArray[np.int32]
    contacts_read: NDArray[np.int64]  # for each cell, before anything was dropped
    # These three describe the whole ingest, and stay as they are when cells are selected.
    dropped: dict[str, int] = field(default_factory=dict)  # contacts left out, by reason
    notes: tuple[str, ...] = ()  # sentences for the report
    annotations: dict[str, dict[str, str]] = field(default_factory=dict)  # {column: {cell: text}}

    @classmethod
    def from_cells(cls, bins: Bins, cells: Iterable[Cell]) -> "Contacts":
        """Gather cells as they come. Byte arrays grow in place, so no pixel is held twice."""
        names, sizes, read = [], [0], []
        columns = bytearray(), bytearray(), bytearray()
        for cell in cells:
            names.append(cell.name)
            sizes.append(len(cell.pixels.counts))
            read.append(cell.contacts_read)
            for column, values in zip(columns, cell.pixels, strict=True):
                column.extend(np.ascontiguousarray(values, np.int32).data)
        bin1, bin2, count = (np.frombuffer(column, np.int32) for column in columns)
        offsets = np.cumsum(sizes)
        return cls(bins, tuple(names), offsets, bin1, bin2, count, np.array(read, np.int64))

    def with_records_of(self, parts: Sequence["Contacts"]) -> "Contacts":
        """These cells, with the drops, notes and annotations of the parts that they came from."""
        dropped: Counter[str] = Counter()
        annotations: dict[str, dict[str, str]] = {}
        for part in (*parts, self):
            dropped.update(part.dropped)
            for column, values in part.annotations.items():
                annotations.setdefault(column, {}).update(values)
        notes = tuple(dict.fromkeys(note for part in (*parts, self) for note in part.notes))
        return replace(self, dropped=dict(+dropped), notes=notes, annotations=annotations)

    def __len__(self) -> int:
        return len(self.cells)

    def __iter__(self) -> Iterator[Cell]:
        for index, name in enumerate(self.cells):
            yield Cell(name, self.pixels(index), int(self.contacts_read[index]))

    def __repr__(self) -> str:
        return (
            f"<Contacts: {len(self):,} cells, {len(self.bins):,} bins, {len(self.count):,} pixels>"
        )

    def pixels(self, cell: int, chrom: str | None = None) -> Pixels:
        """The pixels of the cell at this position: all, or those within one chromosome."""
        own = slice(self.cell_offsets[cell], self.cell_offsets[cell + 1])
        pixels = Pixels(self.bin1[own], self.bin2[own], self.count[own])
        if chrom is None:
            return pixels
        span = self.bins.span(chrom)
        rows = pixels.where(slice(*np.searchsorted(pixels.bin1, [span.start, span.stop])))
        return rows.where(rows.bin2 < span.stop)

    def positions(self, cells: Iterable[str | int]) -> list[int]:
        """The positions of cells that are given by name or by position."""
        try:
            everyone = range(len(self))
            return [self._position[c] if isinstance(c, str) else everyone[c] for c in cells]
        except KeyError as error:
            raise InputError(
                f"There is no cell {error}. Names look like '{self.cells[0]}'."
            ) from None

    @cached_property
    def _position(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.cells)}

    def select(self, cells: slice | Iterable[str | int] | NDArray[np.bool_]) -> "Contacts":
        """Some cells, by slice (which copies no pixel), names, positions or mask."""
        if isinstance(cells, slice):
            first, stop, step = cells.indices(len(self))
            return self._range(first, stop) if step == 1 else self.select(range(first, stop, step))
        if isinstance(cells, np.ndarray) and cells.dtype == bool:
            return self.select(np.flatnonzero(cells).tolist())
        chosen = (
            Cell(self.cells[index], self.pixels(index), int(self.contacts_read[index]))
            for index in self.positions(cells)
        )
        return Contacts.from_cells(self.bins, chosen).with_records_of([self])

    def _range(self, first: int, stop: int) -> "Contacts":
        offsets = self.cell_offsets[first : max(first, stop) + 1]
        own = slice(offsets[0], offsets[-1])
        return replace(
            self,
            cells=self.cells[first:stop],
            cell_offsets=offsets - offsets[0],
            bin1=self.bin1[own],
            bin2=self.bin2[own],
            count=self.count[own],
            contacts_read=self.contacts_read[first:stop],
        )

    def total_counts(self) -> NDArray[np.int64]:
        """Each cell's contacts in this container."""
        return np.array([cell.pixels.counts.sum(dtype=np.int64) for cell in self], np.int64)

    def usable_counts(self) -> NDArray[np.int64]:
        """Each cell's contacts between two different mappable bins of one chromosome."""
        bins = self.bins
        # An unmappable bin counts as a chromosome of its own, which no other bin shares.
        group = np.where(bins.mappable, bins.chrom_of_bin, -1 - np.arange(len(bins)))
        usable = np.zeros(len(self), np.int64)
        for index in range(len(self)):
            bin1, bin2, counts = self.pixels(index)
            cis = (group.take(bin1) == group.take(bin2)) & (bin1 != bin2)
            usable[index] = (counts * cis).sum(dtype=np.int64)
        return usable

    def save(self, path: Path | str) -> None:
        write_fields(Path(path), self)

    @classmethod
    def load(cls, path: Path | str) -> "Contacts":
        """Open a saved container. Pixels are memory-mapped: only those that are used are read."""
        return cls(**read_fields(Path(path)))
