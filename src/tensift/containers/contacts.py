"""The contacts of many cells on one set of genomic bins."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Bins:
    """Half-open genomic bins, numbered across the whole genome from 0."""

    chroms: tuple[str, ...]
    chrom_offsets: NDArray[np.int64]  # chromosome c owns bins offsets[c] to offsets[c + 1]
    start: NDArray[np.int64]
    end: NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class Contacts:
    """Upper-triangle pixels, cis and trans. A cell's pixels are unique and sorted by their bins."""

    bins: Bins
    cells: tuple[str, ...]
    cell_offsets: NDArray[np.int64]  # cell k owns pixels offsets[k] to offsets[k + 1]
    bin1: NDArray[np.int32]
    bin2: NDArray[np.int32]
    count: NDArray[np.int32]
    contacts_read: NDArray[np.int64]  # for each cell, before anything was dropped
    dropped: dict[str, int] = field(default_factory=dict)  # contacts left out, by reason
