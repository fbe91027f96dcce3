"""Sums the observed contacts of groups of cells into balanced maps of several resolutions."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import count
from operator import add
from pathlib import Path

import numpy as np
from scipy import sparse

from tensift.containers.contacts import Bins, Cell, Contacts, Pixels
from tensift.containers.rebin import cells_on
from tensift.errors import InputError, listing
from tensift.hic.groups.balance import balance, well_covered
from tensift.hic.outputs.coolers import PixelTable, create_mcool, write_cool
from tensift.hic.read.contacts import read_share
from tensift.hic.settings import ReadSettings
from tensift.parallel import thread_map
from tensift.progress import track
from tensift.report.summary import Summary, Table
from tensift.results import read_own_table, write_table
from tensift.wording import base_pairs, counted

INDEX = "groups.tsv"
HALF_COLUMN = "half_count"  # the contacts of every second cell, which show the noise in a group
MAX_GROUPS = 500
CONTACTS_PER_SHARE = 100_000_000  # read at once; they make at most 1.2 GB of pixels
TILE_BINS = 256  # HiGlass wants a level at which the genome fits one tile


@dataclass(frozen=True)
class PooledMap:
    group: str
    file: str
    cells: int
    contacts: int
    resolution: int
    balanced_share: float  # of the finest bins that have a contact
    converged: bool


class _Sum:
    """A running sum of sparse maps, whose cost stays in proportion to what is added."""

    def __init__(self, n_bins: int) -> None:
        self.shape = (n_bins, n_bins)
        self.parts = [Pixels(np.zeros(0, np.int32), np.zeros(0, np.int32), np.zeros(0, np.int64))]
        self.waiting = 0

    def add(self, pixels: Pixels) -> None:
        self.parts.append(pixels)
        self.waiting += len(pixels.counts)
        if self.waiting > max(2**16, 2 * len(self.parts[0].counts)):
            merged = self.matrix().tocoo()
            self.parts, self.waiting = [Pixels(merged.row, merged.col, merged.data)], 0

    def matrix(self) -> sparse.csr_array:
        bin1, bin2, counts = map(np.concatenate, zip(*self.parts, strict=True))
        return sparse.csr_array((counts, (bin1, bin2)), shape=self.shape)


def pool_groups(
    folder: Path,
    contacts: Contacts,
    groups: Sequence[str],
    reading: ReadSettings,
    resolution: int | None,
) -> list[PooledMap]:
    """Write an .mcool for each group, and their index. A cell whose group is "" is left out."""
    sizes = Counter(filter(None, groups))
    if not 0 < len(sizes) <= MAX_GROUPS:
        raise InputError(
            f"The fitted cells fall in {len(sizes):,} groups, but pooling takes 1 to {MAX_GROUPS}. "
            "Give --groups a column that names cell types or the like."
        )
    resolution = resolution or contacts.bins.resolution
    if not resolution:
        raise InputError("Pooled maps need bins of one width. Choose it with --pool-resolution.")
    levels = _zoom_levels(contacts.bins, resolution)
    sums = {group: (_Sum(len(levels[0])), _Sum(len(levels[0]))) for group in sizes}
    places = _halves(contacts, groups)
    cells = (cell for cell in _cells_on(levels[0], contacts, reading) if cell.name in places)
    for cell in track(cells, "pooling", len(places)):
        group, half = places[cell.name]
        sums[group][half].add(cell.pixels)
    files = _file_names(sorted(sizes, key=lambda group: (-sizes[group], len(group), group)))

    halves = {group: [half.matrix() for half in sums.pop(group)] for group in files}
    # One mask for all: a locus that a type has few contacts at is a finding, and not a gap.
    everyone = reduce(add, (half for own in halves.values() for half in own))
    masks = [
        well_covered(_coarsened(everyone, levels[0], bins), bins.chrom_offsets) for bins in levels
    ]

    def write(group: str) -> PooledMap:
        total, share, converged = _write_mcool(
            folder / files[group], halves.pop(group), levels, masks
        )
        return PooledMap(group, files[group], sizes[group], total, resolution, share, converged)

    folder.mkdir()
    maps = list(track(thread_map(write, files), "balancing", len(files)))
    write_table(folder / INDEX, {key: [vars(one)[key] for one in maps] for key in vars(maps[0])})
    return maps


def pooled_files(folder: Path) -> dict[str, Path]:
    """Each group's .mcool, the largest group first."""
    return {row["group"]: folder / row["file"] for row in read_own_table(folder / INDEX)}


def summarise_pooling(maps: list[PooledMap], ungrouped: int) -> Summary:
    resolution = base_pairs(maps[0].resolution)
    rows = [
        [one.group, one.file, f"{one.cells:,}", f"{one.contacts:,}", f"{one.balanced_share:.0%}"]
        for one in maps
    ]
    summary = Summary(
        "",
        findings=[f"The folder pooled holds {counted(len(maps), 'pooled map')} at {resolution}."],
        check_tables=[
            Table("Pooled maps", ["Group", "File", "Cells", "Contacts", "Bins balanced"], rows)
        ],
        methods=f"The observed contacts of each group's cells were summed at {resolution} and "
        "balanced within chromosomes by iterative correction, without the first two diagonals, "
        "and with the same bins masked in all groups.",
    )
    if thin := [one.group for one in maps if one.balanced_share < 0.5 or not one.converged]:
        summary.cautions.append(
            f"At {resolution}, the pooled maps of {listing(thin, 10)} are too sparse to balance "
            "everywhere. Use a coarser level of their files, or a wider --pool-resolution."
        )
    if ungrouped:
        summary.checks.append(
            "In no pooled map, as doublets, of low quality or without a group: "
            f"{counted(ungrouped, 'cell')}."
        )
    return summary


def check_resolution(contacts: Contacts, reading: ReadSettings, resolution: int) -> None:
    """Refuse a resolution that the input cannot give, by trying it on one cell."""
    next(_cells_on(_zoom_levels(contacts.bins, resolution)[0], contacts, reading, len(contacts)))


def _cells_on(
    bins: Bins, contacts: Contacts, reading: ReadSettings, fewest_parts: int = 1
) -> Iterator[Cell]:
    """The fitted cells if their bins nest in these, or else the input's, read again in shares."""
    if contacts.bins.resolution and bins.resolution % contacts.bins.resolution == 0:
        yield from cells_on(contacts, bins, Counter())
        return
    finer = replace(reading, resolution=bins.resolution)
    parts = fewest_parts + int(contacts.contacts_read.sum()) // CONTACTS_PER_SHARE
    try:
        for part in range(parts):
            yield from cells_on(read_share(finer, part, parts), bins, Counter())
    except InputError as error:
        raise InputError(f"Cannot pool at --pool-resolution {bins.resolution}: {error}") from None


def _halves(contacts: Contacts, groups: Sequence[str]) -> dict[str, tuple[str, int]]:
    """Each cell's group and half. Cells alternate by depth, so that halves are about as deep."""
    turns = {group: count() for group in groups}
    return {
        contacts.cells[k]: (groups[k], next(turns[groups[k]]) % 2)
        for k in np.argsort(-contacts.usable_counts(), kind="stable")
        if groups[k]
    }


def _zoom_levels(genome: Bins, finest: int) -> list[Bins]:
    """The same chromosomes, in bins of the finest size times 1, 2, 5, 10, 20 and so on."""
    sizes = [finest]
    while sizes[-1] * TILE_BINS < genome.genome_offsets[-1]:
        decade, step = divmod(len(sizes), 3)
        sizes.append(finest * (1, 2, 5)[step] * 10**decade)
    levels = (Bins.fixed(genome.lengths, size) for size in sizes)
    return [replace(bins, assembly=genome.assembly, estimated=genome.estimated) for bins in levels]


def _file_names(groups: Iterable[str]) -> Mapping[str, str]:
    """Names that any file system takes, and tells apart even if it ignores letter case."""
    names, taken = {}, set()
    for group in groups:
        stem = re.sub(r"[^\w+-]+", "_", group, flags=re.ASCII)[:80].strip("_-") or "group"
        options = (stem if number == 1 else f"{stem}_{number}" for number in count(1))
        name = next(option for option in options if option.lower() not in taken)
        taken.add(name.lower())
        names[group] = f"{name}.mcool"
    return names


def _write_mcool(
    path: Path, halves: list[sparse.csr_array], levels: list[Bins], masks: list[np.ndarray]
) -> tuple[int, float, bool]:
    """Returns the finest level's contacts, its share of balanced bins, and whether it converged."""
    reports = []
    with create_mcool(path) as file:
        for bins, covered in zip(levels, masks, strict=True):
            half, rest = (_coarsened(matrix, levels[0], bins) for matrix in halves)
            whole = half + rest
            weight, balancing = balance(whole, bins.chrom_offsets, covered)
            pixels = whole.tocoo()
            # Added to the whole, the half gets the whole's pixels, zeros included.
            values = {"count": whole.data, HALF_COLUMN: (whole + half).data - whole.data}
            level = file.create_group(f"resolutions/{bins.resolution}")
            write_cool(level, bins, PixelTable(pixels.row, pixels.col, values), weight, balancing)
            seen = np.count_nonzero(whole.sum(axis=0) + whole.sum(axis=1))
            share = np.isfinite(weight).sum() / max(seen, 1)
            reports.append((int(whole.sum()), float(share), balancing["converged"]))
    return reports[0]


def _coarsened(matrix: sparse.csr_array, source: Bins, bins: Bins) -> sparse.csr_array:
    target = bins.locate(source.chrom_of_bin, source.start)
    merge = sparse.csr_array((np.ones(len(source), np.int64), (np.arange(len(source)), target)))
    return (merge.T.tocsr() @ (matrix @ merge)).sorted_indices()
