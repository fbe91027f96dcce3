"""What a sequence's name and length say about it, in any species."""

import re

from tensift.containers.bins import Bins, chrom_key

_CONVENTIONAL = re.compile(r"(lg|omosome)?_?(\d{1,2}[a-z]?|[ivx]+|[xyzw][lr12]?|m)")
_UNPLACED = re.compile(r"^un|random|_alt|_fix|_hap|decoy")
_ORGANELLE = re.compile(r"m|c|pt|mito.*|mtdna|chloro.*")
_SHORTEST_CHROMOSOME = 0.1  # as a share of the longest, for those with unconventional names


def is_conventional(name: str) -> bool:
    """Whether this is a name such as `7`, `chr2L`, `IV` or `chrX`."""
    return bool(_CONVENTIONAL.fullmatch(chrom_key(name)))


def modelled_by_default(bins: Bins, *, with_x: bool) -> list[str]:
    """The autosomes. Where there is none, whatever there is."""
    keys = {chrom_key(chrom) for chrom in bins.chroms}
    x_is_ten = bool(keys & {"ix", "xi"})  # as in yeast
    sex = re.compile(r"[yw]\d?" if with_x or x_is_ten else r"[xyzw][lr12]?")
    longest = max(bins.lengths.values())

    def is_autosome(chrom: str) -> bool:
        key = chrom_key(chrom)
        if sex.fullmatch(key) or _ORGANELLE.fullmatch(key) or _UNPLACED.search(key):
            return False
        return is_conventional(chrom) or bins.lengths[chrom] >= _SHORTEST_CHROMOSOME * longest

    return [chrom for chrom in bins.chroms if is_autosome(chrom)] or list(bins.chroms)
