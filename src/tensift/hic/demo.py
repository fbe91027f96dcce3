"""A small simulated study of three cell types, and the score of a result against it."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tensift.containers.bins import Bins
from tensift.containers.contacts import Cell, Contacts
from tensift.containers.pixels import Pixels
from tensift.tables import read_own_table

LENGTHS = {"chr1": 60_000_000, "chr2": 48_000_000, "chr3": 36_000_000}
RESOLUTION = 1_000_000
TYPES = ("A", "B", "C")
CELLS_PER_TYPE = 30
MEDIAN_CONTACTS = 3000
DROPOUT = 0.2


def simulate_cells(seed: int = 0) -> tuple[Contacts, list[str]]:
    """Cells of uneven depth, and their types, which differ in their compartments."""
    rng = np.random.default_rng(seed)
    bins = Bins.fixed(LENGTHS, RESOLUTION)
    bin1, bin2 = np.nonzero(np.triu(bins.chrom_of_bin[:, None] == bins.chrom_of_bin))
    visibility = rng.lognormal(0, 0.15, len(bins))
    visibility[bins.chrom_offsets[:-1] + np.diff(bins.chrom_offsets) // 3] = 0  # centromeres
    decay = visibility[bin1] * visibility[bin2] / (1 + bin2 - bin1)
    shared = _runs(rng, len(bins))
    shares = {}
    for name in TYPES:
        compartment = np.where(_runs(rng, len(bins)) + _runs(rng, len(bins)) > 0, -shared, shared)
        intensity = decay * np.exp(0.6 * compartment[bin1] * compartment[bin2])
        shares[name] = intensity / intensity.sum()
    types = rng.permutation(np.repeat(TYPES, CELLS_PER_TYPE)).tolist()
    cells = []
    for number, name in enumerate(types, start=1):
        depth = MEDIAN_CONTACTS * rng.lognormal(0, 0.4) / (1 - DROPOUT)
        counts = rng.poisson(depth * shares[name]) * (rng.random(len(bin1)) > DROPOUT)
        pixels = Pixels(bin1, bin2, counts).where(counts > 0)
        cells.append(Cell(f"simulated_{number:02}", pixels, pixels.total()))
    return Contacts.from_cells(bins, cells), types


def _runs(rng: np.random.Generator, length: int) -> NDArray[np.int64]:
    """±1 in runs of about six bins."""
    return 1 - 2 * (np.cumsum(rng.random(length) < 1 / 6) % 2)


def score_clusters(cells: Path, truth: Path) -> dict[str, float]:
    """How the clusters of cells.tsv agree with the true types. Cells set aside are one more."""
    from sklearn.metrics import adjusted_rand_score

    cluster = {row["cell"]: row["cluster"] for row in read_own_table(cells)}
    types = {row["cell"]: row["type"] for row in read_own_table(truth)}
    found = [cluster[cell] for cell in types]
    return {
        "adjusted Rand index": adjusted_rand_score(list(types.values()), found),
        "clusters found": len(set(found) - {""}),
        "true types": len(set(types.values())),
        "cells set aside": found.count(""),
    }
