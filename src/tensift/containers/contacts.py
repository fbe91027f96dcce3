"""The contacts of many cells on one set of genomic bins."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np
from numpy.typing import NDArray

from tensift.containers import columns
from tensift.containers.bins import Bins
from tensift.containers.columns import GrowingColumn
from tensift.containers.pixels import Pixels
from tensift.containers.selection import Chosen, cell_positions
from tensift.errors import InputError
from tensift.hdf5 import open_hdf5, read_hdf5

__all__ = ["Bins", "Cell", "Contacts", "Pixels"]

FORMAT = "tensift contacts 1"
MAPPED = ("bin1", "bin2", "count")


class Cell(NamedTuple):
    name: str
    pixels: Pixels
    contacts_read: int


@dataclass(frozen=True, eq=False, repr=False)
class Contacts:
    """The contacts of many cells, as `read_contacts` gives them: `cells` are their names.

    Pixels are of the upper triangle, cis and trans. A cell's are unique, and sorted by their bins.
    """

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
    def from_cells(cls, bins: Bins, cells: Iterable[Cell]) -> Contacts:
        names, sizes, read = [], [0], []
        gathered = GrowingColumn(), GrowingColumn(), GrowingColumn()
        for cell in cells:
            names.append(cell.name)
            sizes.append(len(cell.pixels.counts))
            read.append(cell.contacts_read)
            for column, values in zip(gathered, cell.pixels, strict=True):
                column.extend(values)
        bin1, bin2, count = (column.finished() for column in gathered)
        offsets = np.cumsum(sizes)
        return cls(bins, tuple(names), offsets, bin1, bin2, count, np.array(read, np.int64))

    def with_records_of(self, parts: Sequence[Contacts]) -> Contacts:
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
        yield from map(self._cell, range(len(self)))
        if len(self.count) > columns.MOST_IN_MEMORY // 16:
            self._release()

    def __repr__(self) -> str:
        return (
            f"<Contacts: {len(self):,} cells, {len(self.bins):,} bins, {len(self.count):,} pixels>"
        )

    def pixels(self, cell: int, chrom: str | None = None) -> Pixels:
        """The pixels of the cell at this position: all, or those within one chromosome."""
        self.touch([cell])
        own = slice(self.cell_offsets[cell], self.cell_offsets[cell + 1])
        pixels = Pixels(self.bin1[own], self.bin2[own], self.count[own])
        if chrom is None:
            return pixels
        span = self.bins.span(chrom)
        rows = pixels.where(slice(*np.searchsorted(pixels.bin1, [span.start, span.stop])))
        return rows.where(rows.bin2 < span.stop)

    def touch(self, cells: Sequence[int] | np.ndarray) -> None:
        """Say that these cells are about to be read. Once many have been, the memory is freed."""
        if len(self.count) <= columns.MOST_IN_MEMORY:
            return
        pages = set((self.cell_offsets[cells] // columns.PAGE).tolist())
        each = max(columns.PAGE, len(self.count) / len(self))
        if len(self._touched | pages) * each > columns.MOST_IN_MEMORY / 2:
            self._release()
        self._touched.update(pages)

    def _release(self) -> None:
        self._touched.clear()
        for column in (self.bin1, self.bin2, self.count):
            columns.release(column)

    @cached_property
    def _touched(self) -> set[int]:
        return set()

    def blocks(self, cells: Sequence[int] | np.ndarray | None = None) -> list[np.ndarray]:
        """The positions of these cells, or of all, in shares that are small enough to hold."""
        chosen = np.arange(len(self)) if cells is None else np.asarray(cells, np.int64)
        if len(self.count) <= columns.MOST_IN_MEMORY // 4:
            return [chosen]
        starts = self.cell_offsets[chosen]
        sizes = self.cell_offsets[chosen + 1] - starts
        if len(self.count) > columns.MOST_IN_MEMORY:  # a sample of cells maps the gaps too
            sizes = np.maximum(sizes, abs(np.diff(starts, prepend=0)).clip(max=columns.PAGE))
        share = 4 * np.cumsum(sizes) // columns.MOST_IN_MEMORY
        return np.split(chosen, np.flatnonzero(np.diff(share)) + 1)

    def select(self, cells: Chosen) -> Contacts:
        """Some of the cells. A slice copies no pixel.

        Args:
            cells: Names, positions, a slice or a mask, from NumPy, pandas or a list. A pandas mask
                is matched by its index of names, or by position if its index is 0, 1, 2, …
        Returns:
            Those cells, in the order given.
        """
        own = cell_positions(self.cells, cells).tolist()
        if own and isinstance(cells, slice) and cells.step in (None, 1):
            return self._range(own[0], own[-1] + 1)
        chosen = map(self._cell, own)
        return Contacts.from_cells(self.bins, chosen).with_records_of([self])

    def _cell(self, index: int) -> Cell:
        return Cell(self.cells[index], self.pixels(index), int(self.contacts_read[index]))

    def _range(self, first: int, stop: int) -> Contacts:
        offsets = self.cell_offsets[first : stop + 1]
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
        """Write the cells as plain HDF5, laid out so that `load` can map it.

        Args:
            path: The file to write.
        """
        Path(path).unlink(missing_ok=True)  # whoever has the old file mapped keeps it
        with open_hdf5(Path(path), "w", alignment_threshold=1, alignment_interval=8) as file:
            file.attrs["format"] = FORMAT
            _write(file, self)

    @classmethod
    def load(cls, path: Path | str) -> Contacts:
        """Open saved cells. Pixels are memory-mapped: only those that are used are read.

        Args:
            path: A file that `save` wrote.
        Returns:
            The cells.
        """
        with read_hdf5(path := Path(path), "saved contacts") as file:
            if file.attrs.get("format") != FORMAT:
                raise InputError(f"{path} does not hold contacts saved by this version of Tensift.")
            return cls(**_read(file, path), bins=Bins(**_read(file["bins"], path)))


def _write(group: h5py.Group, record: Any) -> None:
    """Arrays become datasets, and all other fields one JSON text."""
    plain = {}
    for name in (own.name for own in fields(record)):
        value = getattr(record, name)
        if name in MAPPED:
            stored, step = (
                group.create_dataset(name, value.shape, value.dtype),
                columns.MOST_IN_MEMORY,
            )
            for first in range(0, len(value), step):
                stored[first : first + step] = value[first : first + step]
                columns.release(value)
        elif isinstance(value, np.ndarray):
            group[name] = value
        elif isinstance(value, Bins):
            _write(group.create_group(name), value)
        else:
            plain[name] = value
    group["json"] = json.dumps(plain, default=int)


def _read(group: h5py.Group, path: Path) -> dict[str, Any]:
    plain = json.loads(group["json"][()])
    values = {name: tuple(v) if isinstance(v, list) else v for name, v in plain.items()}
    for name, data in group.items():
        if name in MAPPED and data.size:
            # Copy-on-write, because numba would compile its kernels again for read-only arrays.
            values[name] = np.asarray(
                np.memmap(path, data.dtype, "c", data.id.get_offset(), data.shape)
            )
        elif name not in ("json", "bins"):
            values[name] = data[()]
    return values
