"""One chromosome's (cells, N, N) array of counts, as a container."""

import numpy as np
from numpy.typing import ArrayLike

from tensift.containers.contacts import Bins, Cell, Contacts, Pixels
from tensift.errors import InputError

ARRAY_CHROM = "chr1"


def as_contacts(counts: Contacts | ArrayLike, like: Bins | None = None) -> Contacts:
    """Cells are named by their position. Maps may be symmetric, or hold one triangle."""
    if isinstance(counts, Contacts):
        return counts
    maps = np.asarray(counts)
    if maps.dtype.kind not in "biuf" or maps.ndim != 3 or maps.shape[1] != maps.shape[2]:
        raise InputError(
            "ZITS takes the result of read_contacts, or numbers of shape (cells, N, N), but got "
            f"{type(counts).__name__} of shape {maps.shape}."
        )
    if not maps.size:
        raise InputError(f"The counts are empty: their shape is {maps.shape}.")
    bins = Bins.fixed({ARRAY_CHROM: maps.shape[1]}, 1) if like is None else like
    if len(bins.chroms) > 1 or len(bins) != maps.shape[1]:
        raise InputError(
            f"The counts have {maps.shape[1]:,} bins, but the model has {len(bins):,} in "
            f"{len(bins.chroms)} chromosome(s). Give data of the kind that it was fitted to."
        )
    return Contacts.from_cells(bins, (_cell(str(k), one) for k, one in enumerate(maps)))


def _cell(name: str, counts: np.ndarray) -> Cell:
    if not np.all((counts >= 0) & (counts < 2**31) & (counts == np.floor(counts))):
        raise InputError(
            f"Cell {name} has a negative, fractional, missing or huge value. ZITS needs raw "
            "counts, not a normalised map."
        )
    if np.triu(counts, 1).any() and np.tril(counts, -1).any() and np.any(counts != counts.T):
        raise InputError(f"Cell {name} is not symmetric. Give symmetric maps, or one triangle.")
    upper = np.triu(np.maximum(counts, counts.T))
    bin1, bin2 = np.nonzero(upper)
    return Cell(name, Pixels(bin1, bin2, upper[bin1, bin2]), int(upper.sum(dtype=np.int64)))
