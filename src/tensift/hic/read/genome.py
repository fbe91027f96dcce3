"""One set of bins for cells whose files each describe the genome in their own way."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from tensift.containers.bins import Bins, chrom_key, is_conventional
from tensift.containers.rebin import are_fragments, lengths_conflict
from tensift.errors import InputError, listing
from tensift.wording import natural_key

DEFAULT_RESOLUTION = 1_000_000
FINEST_KEPT = 100_000  # single cells are too sparse for finer bins, unless the user asks


@dataclass(frozen=True)
class Genome:
    """What one file, or one group of cells, says about the genome."""

    owner: str  # for messages
    lengths: Mapping[str, int]
    resolution: int = 0  # the one that it would be read at; 0 for no preference
    reach: Mapping[str, int] = field(default_factory=dict)  # least lengths, where none is stated
    uneven_bins: Bins | None = None  # bins of varying width that are worth keeping
    assembly: str = ""

    @classmethod
    def of_file(cls, owner: str, bins: Bins) -> Genome:
        uneven = not (bins.resolution or are_fragments(bins, DEFAULT_RESOLUTION))
        resolution = default_resolution(bins.resolution or 1)
        return cls(owner, bins.lengths, resolution, {}, bins if uneven else None, bins.assembly)

    @classmethod
    def of_cells(cls, owner: str, bins: Bins) -> Genome:
        """The genome of cells that were read already."""
        reach = {chrom: int(bins.start[bins.span(chrom)][-1]) + 1 for chrom in bins.estimated}
        lengths = {chrom: length for chrom, length in bins.lengths.items() if chrom not in reach}
        uneven = None if bins.resolution else bins
        return cls(owner, lengths, bins.resolution, reach, uneven, bins.assembly)


def default_resolution(width: int) -> int:
    """The input's own bin width if it is coarse enough, or else its multiple nearest to 1 Mb."""
    return width if width >= FINEST_KEPT else width * round(DEFAULT_RESOLUTION / width)


def choose_width(widths: list[int], resolution: int | None, path: Path) -> tuple[int, int]:
    """The coarsest of a file's levels that can make the resolution, and that, if we chose it."""
    wanted = resolution or DEFAULT_RESOLUTION
    if divisors := [width for width in widths if wanted % width == 0]:
        return max(divisors), wanted if len(widths) > 1 else 0
    if resolution:
        raise InputError(
            f"{path} has bins of {listing(sorted(widths))} bp, and --resolution {resolution} is a "
            "multiple of none of them."
        )
    return min(widths, key=lambda width: abs(math.log(width / wanted))), 0


def common_bins(genomes: Sequence[Genome], resolution: int | None, sizes: Genome | None) -> Bins:
    """Bins for all of `genomes`. `sizes`, the user's table, limits and orders the chromosomes."""
    stated = _stated_lengths([sizes, *genomes] if sizes else genomes)
    uneven = next((genome.uneven_bins for genome in genomes if genome.uneven_bins), None)
    if uneven and not resolution:
        return uneven
    resolution = resolution or max(g.resolution for g in genomes) or DEFAULT_RESOLUTION
    reach = _reach_beyond(stated, genomes)
    estimated = {chrom: -(-end // resolution) * resolution for chrom, end in reach.items()}
    lengths = sizes.lengths if sizes else {s.name: s.length for s in stated.values()} | estimated
    assembly = next((genome.assembly for genome in genomes if genome.assembly), "")
    return replace(Bins.fixed(lengths, resolution), assembly=assembly, estimated=tuple(estimated))


@dataclass(frozen=True)
class _Stated:
    name: str
    length: int
    owner: str


def _stated_lengths(genomes: Iterable[Genome]) -> dict[str, _Stated]:
    """Every chromosome, in the order first met, checked to have one length."""
    stated: dict[str, _Stated] = {}
    seen = set()
    for genome in genomes:
        if not genome.lengths or id(genome.lengths) in seen:  # files with one header share it
            continue
        seen.add(id(genome.lengths))
        _check_overlap(genome.owner, genome.lengths, stated)
        for name, length in genome.lengths.items():
            first = stated.setdefault(chrom_key(name), _Stated(name, length, genome.owner))
            if lengths_conflict(name, length, first.length):
                raise InputError(
                    f"{genome.owner} and {first.owner} are from different assemblies: {name} has "
                    f"{length:,} bp in one and {first.length:,} in the other."
                )
    return stated


def _check_overlap(owner: str, chroms: Mapping[str, int], stated: dict[str, _Stated]) -> None:
    """A cell may lack chromosomes, but not all: then it is another genome, or named otherwise."""
    if len(stated) > 1 and stated.keys().isdisjoint(map(chrom_key, chroms)):
        raise InputError(
            f"{owner} has no chromosome in common with {next(iter(stated.values())).owner}: "
            f"one has {listing(chroms, 5)}, and the other "
            f"{listing((chrom.name for chrom in stated.values()), 5)}."
        )


def _reach_beyond(stated: dict[str, _Stated], genomes: Iterable[Genome]) -> dict[str, int]:
    """How far contacts reach on each chromosome whose length no file states."""
    names: dict[str, str] = {}
    reach: dict[str, int] = {}
    for genome in genomes:
        if stated and any(map(is_conventional, genome.reach)):
            _check_overlap(genome.owner, genome.reach, stated)
        for name, end in genome.reach.items():
            key = chrom_key(name)
            if key not in stated:
                names.setdefault(key, name)
                reach[key] = max(reach.get(key, 0), end)
            elif end > stated[key].length and key != "m":
                raise InputError(
                    f"{genome.owner} has a contact at {name}:{end:,}, past that chromosome's end "
                    f"in {stated[key].owner}. Check that both are from one assembly, and give "
                    "--chrom-sizes."
                )
    return {names[key]: reach[key] for key in sorted(reach, key=natural_key)}
