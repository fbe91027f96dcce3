"""What the readers of all kinds of contact file have in common."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from tensift.containers.bins import Bins
from tensift.containers.contacts import Cell
from tensift.containers.rebin import BinMap, bin_map
from tensift.hic.genome import Genome
from tensift.hic.inputs import InputFile
from tensift.hic.readers.regions import Blacklist
from tensift.hic.settings import ReadSettings

Route = tuple[BinMap, NDArray[np.bool_] | None]


@dataclass(frozen=True)
class Target:
    """The bins that all cells end on, and the filters on the way."""

    bins: Bins
    settings: ReadSettings
    blacklist: Blacklist | None
    _routes: dict[Bins, Route] = field(default_factory=dict)

    def route_of(self, bins: Bins, owner: str) -> Route:
        """Where each of a file's bins goes, and which of them are blacklisted."""
        if bins not in self._routes:
            listed = None
            if self.blacklist:
                chrom = np.array([self.bins.find(name) for name in bins.chroms])[bins.chrom_of_bin]
                known = chrom >= 0
                listed = np.zeros(len(bins), np.bool_)
                listed[known] = self.blacklist.covers(
                    chrom[known], bins.start[known], bins.end[known]
                )
            self._routes[bins] = bin_map(bins, self.bins, owner), listed
        return self._routes[bins]


class Source(Protocol):
    """One file. All are asked for their genomes, and checked, before any contact is read."""

    file: InputFile
    dropped: Counter[str]  # contacts that reading left out, by reason
    # The cells' names; None stands for the cells of barcodes, which only reading reveals.
    names: list[str | None]

    def keep(self, cells: slice) -> None: ...

    def genomes(self) -> list[Genome]: ...

    def read(self, target: Target) -> Iterator[Cell]: ...
