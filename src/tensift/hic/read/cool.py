"""Reads .cool, .mcool and .scool files, and the cooler that a URI names."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache

import h5py
import numpy as np

from tensift.containers.bins import Bins
from tensift.containers.contacts import Cell
from tensift.containers.pixels import Pixels
from tensift.containers.rebin import without
from tensift.errors import InputError, listing
from tensift.hdf5 import read_hdf5
from tensift.hic.read.genome import Genome, choose_width
from tensift.hic.read.inputs import InputFile
from tensift.hic.read.source import (
    FEWEST_MIRRORED,
    MIRRORED,
    MirrorCheck,
    Target,
    whole_counts,
)
from tensift.hic.settings import ReadSettings
from tensift.wording import natural_key

MAX_CELL_PIXELS = 50_000_000
MAX_FILE_BINS = 20_000_000


class CoolerSource:
    def __init__(self, file: InputFile, settings: ReadSettings) -> None:
        self.file, self.notes = file, list[str]()
        self.dropped: Counter[str] = Counter()
        self._resolution = 0  # set where an .mcool leaves the choice to us
        self._bins: list[Bins] = []
        with read_hdf5(self.file.path, "a cooler") as root:
            cells = self._find_cells(root, settings.resolution)
            self._groups = [group for _, group in cells]
            self.names: list[str | None] = [name for name, _ in cells]
            if len(cells) == 1:  # saves opening each of many files once more
                self._bins = self._read_bins(root)

    def keep(self, cells: slice) -> None:
        self.names, self._groups = self.names[cells], self._groups[cells]

    def genomes(self) -> list[Genome]:
        if not self._bins:
            with read_hdf5(self.file.path, "a cooler") as root:
                self._bins = self._read_bins(root)
        first_owner = dict(zip(self._bins[::-1], self._groups[::-1], strict=True))
        genomes = [
            Genome.of_file(self._owner(first_owner[bins]), bins)
            for bins in dict.fromkeys(self._bins)
        ]
        return [replace(one, resolution=self._resolution or one.resolution) for one in genomes]

    def read(self, target: Target) -> Iterator[Cell]:
        with read_hdf5(self.file.path, "a cooler") as root:
            for name, group, bins in zip(self.names, self._groups, self._bins, strict=True):
                cooler, owner = root[group], self._owner(group)
                pixels = _read_pixels(cooler, bins, owner)
                upper = self._unmirrored(pixels, cooler)
                kept = target.moved(upper, bins, owner, self.dropped)
                yield Cell(str(name), kept.tidy(), pixels.total())

    def _owner(self, group: str) -> str:
        return str(self.file.path) if group == "/" else f"{self.file.path}::{group}"

    def _find_cells(self, root: h5py.File, resolution: int | None) -> list[tuple[str, str]]:
        """Each cell's name and HDF5 group."""
        top = root.get(self.file.group or "/")
        if not isinstance(top, h5py.Group):
            raise InputError(
                f"{self.file.path} has no cooler '{self.file.group}'. It has: "
                f"{listing(sorted(_coolers_in(root), key=natural_key))}."
            )
        if "pixels" in top:
            is_a_cell = self.file.group and not self.file.group.startswith("resolutions/")
            name = self.file.group.removeprefix("cells/") if is_a_cell else self.file.cell_name()
            return [(self.file.name or name, top.name)]
        if "resolutions" in top or top.name == "/resolutions" or "max-zoom" in top.attrs:
            level = self._choose_level(top.get("resolutions", top), resolution)
            return [(self.file.cell_name(), level)]
        home = top.get("cells", top)  # the first layout of .scool has its cells at the root
        names = sorted(_coolers_in(home), key=natural_key)
        if not names:
            raise InputError(f"{self.file.path} is an HDF5 file, but holds no cooler.")
        return [(self.file.cell_name(name), f"{home.name.rstrip('/')}/{name}") for name in names]

    def _choose_level(self, levels: h5py.Group, resolution: int | None) -> str:
        # A level with one bin for each chromosome states no width, but its name does.
        groups = {
            int(
                name if levels.name.endswith("resolutions") else level.attrs["bin-size"]
            ): level.name
            for name, level in levels.items()
        }
        width, self._resolution = choose_width(list(groups), resolution, self.file.path)
        return groups[width]

    def _read_bins(self, root: h5py.File) -> list[Bins]:
        # The cells of an .scool link to one table, which is read once.
        known: dict[h5py.h5d.DatasetID, Bins] = {}
        found = []
        for group in self._groups:
            table = _open_column(root, f"{group}/bins/end")
            if table not in known:
                known = {table: read_bins(root[group], self._owner(group))}
            found.append(known[table])
        return found

    def _unmirrored(self, pixels: Pixels, cooler: h5py.Group) -> Pixels:
        below = pixels.bin1 > pixels.bin2
        if not below.any():
            return pixels
        check = MirrorCheck()
        check.add(pixels)
        is_square = text_attribute(cooler, "storage-mode") == "square"
        if check.is_full_matrix(1 if is_square else FEWEST_MIRRORED):
            return without(pixels, below, self.dropped, MIRRORED)
        return pixels


def _coolers_in(group: h5py.Group) -> Iterator[str]:
    """Paths below `group`: a slash in a cell's name makes a subgroup."""
    for name in group:
        if h5py.h5o.get_info(group.id, name.encode()).type != h5py.h5o.TYPE_GROUP:
            continue
        if group.id.links.exists(f"{name}/pixels".encode()):
            yield name
        else:
            yield from (f"{name}/{below}" for below in _coolers_in(group[name]))


def _open_column(group: h5py.Group, name: str) -> h5py.h5d.DatasetID:
    # h5py's `Dataset` costs more to make than a small cell's column does to read.
    return h5py.h5d.open(group.id, name.encode())


def _read_column(column: h5py.h5d.DatasetID) -> np.ndarray:
    values = np.empty(column.shape, column.dtype)
    column.read(h5py.h5s.ALL, h5py.h5s.ALL, values)
    return values


def _read_pixels(cooler: h5py.Group, bins: Bins, owner: str) -> Pixels:
    # The index would give bin1 sooner, but it is silently wrong where pixels were stored unsorted.
    columns = [_open_column(cooler, f"pixels/{name}") for name in ("bin1_id", "bin2_id", "count")]
    if (size := columns[0].shape[0]) > MAX_CELL_PIXELS:
        raise InputError(
            f"{owner} has {size:,} pixels, and the limit for one cell is {MAX_CELL_PIXELS:,}."
        )
    bin1, bin2, counts = map(_read_column, columns)
    if not len(bin1) == len(bin2) == len(counts):
        raise InputError(f"{owner} is damaged: its pixel columns differ in length.")
    if size and (min(bin1.min(), bin2.min()) < 0 or max(bin1.max(), bin2.max()) >= len(bins)):
        raise InputError(f"{owner} is damaged: it has pixels outside its {len(bins):,} bins.")
    bin1, bin2 = bin1.astype(np.int32, copy=False), bin2.astype(np.int32, copy=False)
    pixels = Pixels(bin1, bin2, whole_counts(counts, owner))
    return pixels if pixels.counts.all() else pixels.where(pixels.counts > 0)


def read_bins(cooler: h5py.Group, owner: str) -> Bins:
    columns = [_open_column(cooler, f"bins/{name}") for name in ("chrom", "start", "end")]
    if columns[0].shape[0] > MAX_FILE_BINS:
        raise InputError(
            f"{owner} has {columns[0].shape[0]:,} bins, and the limit is {MAX_FILE_BINS:,}. "
            "Coarsen it first with `cooler coarsen`."
        )
    names = tuple(name.decode() for name in _read_column(_open_column(cooler, "chroms/name")))
    table = np.array([_read_column(column) for column in columns], np.int64)
    assembly = text_attribute(cooler, "genome-assembly")
    bins = _build(names, table.tobytes(), "" if assembly == "unknown" else assembly)
    if bins is None:
        raise InputError(f"{owner} has bins that are empty, out of order or overlapping.")
    return bins


def text_attribute(group: h5py.Group, name: str) -> str:
    value = group.attrs.get(name, "")
    return value.decode() if isinstance(value, bytes) else str(value)


@lru_cache(maxsize=8)
def _build(names: tuple[str, ...], table: bytes, assembly: str) -> Bins | None:
    chrom, start, end = np.frombuffer(table, np.int64).reshape(3, -1).copy()
    is_first = np.diff(chrom, prepend=-1) != 0
    codes = chrom[is_first]
    in_order = is_first[1:] | (start[1:] >= end[:-1])
    valid = len(chrom) and len(set(codes)) == len(codes) and chrom.min() >= 0
    if not (valid and in_order.all() and (start >= 0).all() and (end > start).all()):
        return None
    offsets = np.r_[np.flatnonzero(is_first), len(chrom)]
    width = int((end - start).max())
    place = np.arange(len(chrom)) - np.repeat(offsets[:-1], np.diff(offsets))
    is_fixed = (start == place * width).all() and (is_first[1:] | (start[1:] == end[:-1])).all()
    chroms = tuple(names[code] for code in codes)
    return Bins(chroms, offsets, start, end, resolution=width * bool(is_fixed), assembly=assembly)
