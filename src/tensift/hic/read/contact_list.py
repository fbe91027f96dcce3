"""Reads .pairs files and delimited contact lists, of one cell or of many."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from tensift.containers.bins import Bins
from tensift.containers.contacts import Cell
from tensift.containers.pixels import Pixels
from tensift.containers.rebin import OTHER_CHROMOSOME
from tensift.errors import InputError, listing
from tensift.hic.read.genome import DEFAULT_RESOLUTION, Genome, default_resolution
from tensift.hic.read.inputs import InputFile, check_cell_count
from tensift.hic.read.list_layout import recognise, with_barcodes
from tensift.hic.read.list_rows import UNMAPPED, Coder, Rows, read_head, read_rows
from tensift.hic.read.pixel_sums import PixelSums
from tensift.hic.read.source import BLACKLISTED, MIRRORED, TOO_CLOSE, MirrorCheck, Target
from tensift.hic.settings import ReadSettings
from tensift.wording import natural_key

ONE_END_UNMAPPED = "an end is unmapped"
OUTSIDE = "past the end of a chromosome"
DUPLICATE = "duplicate"

# Stray contacts off the genome are dropped. This many, and this share, mean another assembly.
MANY_STRAYS = 20
STRAY_SHARE = 0.001
MAX_SEQUENCES = 100_000
LABEL_LINES = 50_000  # enough for the barcodes of unsorted cells to repeat


class ListSource:
    def __init__(self, file: InputFile, settings: ReadSettings) -> None:
        self.file = file
        self.dropped: Counter[str] = Counter()
        comments, lines, sizes = read_head(file.path)
        self._layout = recognise(file.path, comments, lines, settings)
        if self._layout.spare_label is not None:
            self._layout = with_barcodes(
                file.path, self._layout, read_head(file.path, LABEL_LINES)[1]
            )
        self.notes = list(self._layout.notes)
        self._skip_bytes = sum(sizes[: self._layout.lines_above])
        self._has_sizes = bool(self._layout.lengths or settings.chrom_sizes)
        self._has_barcodes = "cell" in self._layout.columns
        self.names = [None if self._has_barcodes else file.cell_name()]

    def keep(self, cells: slice) -> None:
        self.names = self.names[cells]

    def genomes(self) -> list[Genome]:
        layout = self._layout
        resolution = DEFAULT_RESOLUTION if layout.width and not layout.is_binned else 0
        if layout.bin_width:
            resolution = default_resolution(layout.bin_width)
        reach = {} if self._has_sizes else self._reach()
        owner = str(self.file.path)
        return [Genome(owner, layout.lengths, resolution, reach, assembly=layout.assembly)]

    def read(self, target: Target) -> Iterator[Cell]:
        self._check_bin_width(target.bins)
        barcodes: dict[str, int] = {} if self._has_barcodes else {"": 0}
        mirror = MirrorCheck()
        sums = self._sum_up(target, barcodes, mirror, upper_only=False)
        if mirror.is_full_matrix():
            self.dropped.clear()
            sums = self._sum_up(target, barcodes, mirror, upper_only=True)
        self._check_strays(int(sums.contacts_read.sum()), target.bins)
        for barcode in sorted(barcodes, key=natural_key):
            # A guessed column that names one cell leaves that to the file, as any other list does.
            is_one = self._layout.spare_label is not None and len(barcodes) == 1
            name = self.file.cell_name(barcode if self._has_barcodes and not is_one else None)
            yield Cell(name, *sums.of_cell(barcodes[barcode]))

    def _rows(self, chrom_code: Coder, cell_code: Coder) -> Iterator[Rows]:
        return read_rows(self.file.path, self._layout, self._skip_bytes, chrom_code, cell_code)

    def _reach(self) -> dict[str, int]:
        """The last position on each chromosome, from a pass over the whole file."""
        codes: dict[str, int] = {}
        barcodes: dict[str, int] = {}
        reach = np.zeros(0, np.int64)
        for rows in self._rows(_numbering(codes), _numbering(barcodes)):
            check_cell_count(len(barcodes))
            if len(codes) > MAX_SEQUENCES:
                raise InputError(
                    f"{self.file.path} names over {MAX_SEQUENCES:,} chromosomes. Check --columns."
                )
            reach = np.concatenate([reach, np.ones(len(codes) - len(reach), np.int64)])
            for chrom, position in ((rows.chrom1, rows.pos1), (rows.chrom2, rows.pos2)):
                mapped = chrom != UNMAPPED
                np.maximum.at(reach, chrom[mapped], position[mapped] + 1)
        return dict(zip(codes, reach.tolist(), strict=True))

    def _sum_up(
        self, target: Target, barcodes: dict[str, int], mirror: MirrorCheck, *, upper_only: bool
    ) -> PixelSums:
        bins, dropped, sums = target.bins, self.dropped, PixelSums()

        def on_the_genome() -> Iterator[Rows]:
            for rows in self._rows(bins.find, _numbering(barcodes)):
                check_cell_count(len(barcodes))
                sums.count_as_read(rows.cell, rows.count, len(barcodes))
                rows = _on_the_genome(rows, bins, dropped)
                if self._layout.is_binned:
                    one, other = _genome_positions(rows, bins)
                    mirror.add(Pixels(one, other, rows.count))
                    rows = _without(rows, (one > other) & upper_only, dropped, MIRRORED)
                yield rows

        blocks: Iterable[Rows] = on_the_genome()
        holds_sums = self._layout.is_binned and "count" in self._layout.columns
        if target.settings.drop_duplicates and not holds_sums:
            blocks = _without_duplicates(list(blocks), bins, dropped)
        for rows in blocks:
            rows = self._filtered(rows, target)
            ends = bins.locate(rows.chrom1, rows.pos1), bins.locate(rows.chrom2, rows.pos2)
            sums.add(rows.cell, Pixels(*ends, rows.count))
        return sums

    def _filtered(self, rows: Rows, target: Target) -> Rows:
        dropped = self.dropped
        if target.blacklist:
            width = (
                self._layout.bin_width or (self._layout.is_binned and target.bins.resolution) or 1
            )
            listed = np.zeros(len(rows.count), np.bool_)
            for chrom, position in ((rows.chrom1, rows.pos1), (rows.chrom2, rows.pos2)):
                start = position // width * width
                listed |= target.blacklist.covers(chrom, start, start + width)
            rows = _without(rows, listed, dropped, BLACKLISTED)
        if shortest := target.settings.min_distance:
            close = (rows.chrom1 == rows.chrom2) & (np.abs(rows.pos2 - rows.pos1) < shortest)
            rows = _without(rows, close, dropped, TOO_CLOSE)
        return rows

    def _check_bin_width(self, bins: Bins) -> None:
        width = self._layout.bin_width
        if width and bins.resolution % width:
            raise InputError(
                f"{self.file.path} has bins of {width:,} bp, which do not add up to bins of "
                f"{bins.resolution:,} bp. Give a --resolution that is a multiple of every cell's."
            )

    def _check_strays(self, read: int, bins: Bins) -> None:
        dropped, path = self.dropped, self.file.path
        if dropped[OUTSIDE] >= max(MANY_STRAYS, STRAY_SHARE * read):
            raise InputError(
                f"{path} has {dropped[OUTSIDE]:,} of its {read:,} contacts past the ends of their "
                "chromosomes. The chromosome sizes must be those of the assembly it was mapped to."
            )
        if dropped[OTHER_CHROMOSOME] >= max(MANY_STRAYS, read - dropped[ONE_END_UNMAPPED]):
            raise InputError(
                f"{path} has no contact within the chromosomes {listing(bins.chroms)}. "
                f"Its own are {listing(self._reach())}."
            )


def _numbering(numbers: dict[str, int]) -> Coder:
    return lambda name: numbers.setdefault(name, len(numbers))


def _without(rows: Rows, unwanted: NDArray[np.bool_], dropped: Counter[str], reason: str) -> Rows:
    if not unwanted.any():
        return rows
    dropped[reason] += int(rows.count[unwanted].sum(dtype=np.int64))
    return rows.where(~unwanted)


def _on_the_genome(rows: Rows, bins: Bins, dropped: Counter[str]) -> Rows:
    rows = _without(rows, rows.is_marked_duplicate, dropped, DUPLICATE)
    for code, reason in ((UNMAPPED, ONE_END_UNMAPPED), (-1, OTHER_CHROMOSOME)):
        rows = _without(rows, (rows.chrom1 == code) | (rows.chrom2 == code), dropped, reason)
    lengths = np.diff(bins.genome_offsets)
    outside = (rows.pos1 >= lengths[rows.chrom1]) | (rows.pos2 >= lengths[rows.chrom2])
    return _without(rows, outside | (rows.pos1 < 0) | (rows.pos2 < 0), dropped, OUTSIDE)


def _genome_positions(rows: Rows, bins: Bins) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    offsets = bins.genome_offsets
    return offsets[rows.chrom1] + rows.pos1, offsets[rows.chrom2] + rows.pos2


def _without_duplicates(blocks: list[Rows], bins: Bins, dropped: Counter[str]) -> list[Rows]:
    """One contact for each cell and pair of positions, whichever end comes first."""
    if not blocks:
        return []
    rows = Rows.concatenate(blocks)
    blocks.clear()
    rows = rows.where(rows.count > 0)
    one, other = _genome_positions(rows, bins)
    keys = np.stack([np.minimum(one, other), np.maximum(one, other), rows.cell])
    order = np.lexsort(keys)
    firsts = order[np.diff(keys[:, order], prepend=-1).any(axis=0)]
    dropped[DUPLICATE] += int(rows.count.sum(dtype=np.int64)) - len(firsts)
    return [replace(rows.where(firsts), count=np.ones(len(firsts), np.int32))]
