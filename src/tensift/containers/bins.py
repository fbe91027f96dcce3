"""Genomic bins, and what a sequence's name and length say about it, in any species."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from tensift.errors import InputError, listing

MAX_BINS = 2_000_000
_CONVENTIONAL = re.compile(r"(lg|omosome)?_?(\d{1,2}[a-z]?|[ivx]+|[xyzw][lr12]?|m)")
_UNPLACED = re.compile(r"^un|random|_alt|_fix|_hap|decoy")
_HAPLOTYPE = re.compile(r"(?<=[\dxyzw])([_.#(-]+([pab]|[mp]at(ernal)?|h(ap)?[12])\)?|(?<!\d)[ab])$")
_ORGANELLE = re.compile(r"m|c|pt|mito.*|mtdna|chloro.*")
_SHORTEST_CHROMOSOME = 0.1  # as a share of the longest, for those with unconventional names


def chrom_key(name: str) -> str:
    """What the spellings of one chromosome share: `1` and `chr1`, `MT` and `chrM`."""
    key = name.strip().lower().removeprefix("chr")
    return "m" if key == "mt" else key


@dataclass(frozen=True, eq=False)
class Bins:
    """Half-open genomic bins, numbered across the whole genome from 0."""

    chroms: tuple[str, ...]
    chrom_offsets: NDArray[np.int64]  # chromosome c owns bins offsets[c] to offsets[c + 1]
    start: NDArray[np.int64]
    end: NDArray[np.int64]
    # The bins that the model uses; by default, all of them.
    mappable: NDArray[np.bool_] = field(default_factory=lambda: np.ones(0, np.bool_))
    resolution: int = 0  # the width of all bins but a chromosome's last; 0 if widths vary
    assembly: str = ""
    estimated: tuple[str, ...] = ()  # chromosomes whose length is only as far as contacts reach

    def __post_init__(self) -> None:
        if not len(self.mappable):
            object.__setattr__(self, "mappable", np.ones(len(self), np.bool_))

    @classmethod
    def fixed(cls, lengths: Mapping[str, int], resolution: int) -> Bins:
        """Cut chromosomes of these lengths into bins of one width."""
        ends = np.array(list(lengths.values()), np.int64)
        sizes = -(-ends // resolution)
        if sizes.sum() > MAX_BINS:
            raise InputError(
                f"A resolution of {resolution:,} bp makes {sizes.sum():,} bins, and the limit is "
                f"{MAX_BINS:,}. Choose a coarser --resolution."
            )
        offsets = np.cumsum([0, *sizes])
        start = (np.arange(offsets[-1]) - np.repeat(offsets[:-1], sizes)) * resolution
        end = np.minimum(start + resolution, np.repeat(ends, sizes))
        return cls(tuple(lengths), offsets, start, end, resolution=resolution)

    def __len__(self) -> int:
        return len(self.start)

    @cached_property
    def chrom_of_bin(self) -> NDArray[np.int32]:
        return np.repeat(np.arange(len(self.chroms), dtype=np.int32), np.diff(self.chrom_offsets))

    @cached_property
    def lengths(self) -> dict[str, int]:
        return dict(zip(self.chroms, self.end[self.chrom_offsets[1:] - 1].tolist(), strict=True))

    @cached_property
    def genome_offsets(self) -> NDArray[np.int64]:
        """Where each chromosome starts when all are laid end to end, and where the last ends."""
        return np.cumsum([0, *self.lengths.values()])

    @cached_property
    def modelled_chroms(self) -> tuple[str, ...]:
        """The chromosomes that have a pair of mappable bins."""
        usable = np.bincount(self.chrom_of_bin[self.mappable], minlength=len(self.chroms))
        return tuple(chrom for chrom, bins in zip(self.chroms, usable, strict=True) if bins > 1)

    @cached_property
    def _index_by_key(self) -> dict[str, int]:
        return {chrom_key(chrom): index for index, chrom in enumerate(self.chroms)}

    def find(self, chrom: str) -> int:
        """A chromosome's position, however it is spelt, or -1."""
        return self._index_by_key.get(chrom_key(chrom), -1)

    def index(self, chrom: str) -> int:
        """A chromosome's position, however it is spelt."""
        if (index := self.find(chrom)) < 0:
            raise InputError(
                f"There is no chromosome '{chrom}'. Those present are: {listing(self.chroms)}."
            )
        return index

    def span(self, chrom: str) -> slice:
        """The bins of one chromosome."""
        index = self.index(chrom)
        return slice(int(self.chrom_offsets[index]), int(self.chrom_offsets[index + 1]))

    def locate(self, chrom: NDArray[np.integer], position: NDArray[np.int64]) -> NDArray[np.int64]:
        """The bins that hold these 0-based positions, which must lie on their chromosomes."""
        if self.resolution:
            return self.chrom_offsets[chrom] + position // self.resolution
        starts = self.genome_offsets[self.chrom_of_bin] + self.start
        return np.searchsorted(starts, self.genome_offsets[chrom] + position, side="right") - 1

    def same_as(self, other: Bins) -> bool:
        """Whether the same numbers mean the same loci."""
        return (
            list(self._index_by_key) == list(other._index_by_key)
            and np.array_equal(self.start, other.start)
            and np.array_equal(self.end, other.end)
        )


def is_conventional(name: str) -> bool:
    """Whether this is a name such as `7`, `chr2L`, `IV` or `chrX`."""
    return bool(_CONVENTIONAL.fullmatch(_core(name)))


def _core(name: str) -> str:
    """Less any assembly, species or haplotype: `mm39_chrX`, `X(pat)` and `chrX_hap1` are `x`."""
    key = _HAPLOTYPE.sub("", name.strip().lower())
    if _UNPLACED.search(chrom_key(key)):
        return chrom_key(key)
    prefixed = re.fullmatch(r".+?(?:[_.#|:-]*chr|[_#|:-]+)_?(\d{1,2}[a-z]?|[xyzwm]|mt)", key)
    is_scaffold = re.match("scaf|contig|ctg|tig|utg|ptg|node|hic_scaf", key)
    return chrom_key(prefixed[1] if prefixed and not is_scaffold else key)


def modelled_by_default(bins: Bins, *, with_x: bool) -> list[str]:
    """The autosomes. Where there is none, whatever there is."""
    keys = set(map(_core, bins.chroms))
    x_is_ten = bool(keys & {"ix", "xi"})  # as in yeast
    sex = re.compile(r"[yw]\d?" if with_x or x_is_ten else r"[xyzw][lr12]?")
    longest = max(bins.lengths.values())

    def is_autosome(chrom: str) -> bool:
        key = _core(chrom)
        if sex.fullmatch(key) or _ORGANELLE.fullmatch(key) or _UNPLACED.search(key):
            return False
        return is_conventional(chrom) or bins.lengths[chrom] >= _SHORTEST_CHROMOSOME * longest

    return [chrom for chrom in bins.chroms if is_autosome(chrom)] or list(bins.chroms)
