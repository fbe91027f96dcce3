"""A small simulated study of three cell types, and the score of a result against it."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tensift.containers.bins import Bins
from tensift.containers.contacts import Cell, Contacts
from tensift.containers.pixels import Pixels
from tensift.results import read_own_table

LENGTHS = {"chr1": 60_000_000, "chr2": 48_000_000, "chr3": 36_000_000}
RESOLUTION = 1_000_000
TYPES = ("A", "B", "C")
CELLS_PER_TYPE = 30
MEDIAN_CONTACTS = 3000
DROPOUT = 0.2


def simulate_cells(seed: int = 0) -> tuple[Contacts, list[str], dict[str, NDArray[np.int64]]]:
    """Cells of uneven depth, their types, and each type's compartments (1 for A)."""
    rng = np.random.default_rng(seed)
    bins = Bins.fixed(LENGTHS, RESOLUTION)
    bin1, bin2 = np.nonzero(np.triu(bins.chrom_of_bin[:, None] == bins.chrom_of_bin))
    visibility = rng.lognormal(0, 0.15, len(bins))
    visibility[bins.chrom_offsets[:-1] + np.diff(bins.chrom_offsets) // 3] = 0  # centromeres
    decay = visibility[bin1] * visibility[bin2] / (1 + bin2 - bin1)
    shared = _runs(rng, len(bins))
    shares, compartments = {}, {}
    for name in TYPES:
        compartment = np.where(_runs(rng, len(bins)) + _runs(rng, len(bins)) > 0, -shared, shared)
        intensity = decay * np.exp(0.6 * compartment[bin1] * compartment[bin2])
        compartments[name] = compartment
        shares[name] = intensity / intensity.sum()
    types = rng.permutation(np.repeat(TYPES, CELLS_PER_TYPE)).tolist()
    cells = []
    for number, name in enumerate(types, start=1):
        depth = MEDIAN_CONTACTS * rng.lognormal(0, 0.4) / (1 - DROPOUT)
        counts = rng.poisson(depth * shares[name]) * (rng.random(len(bin1)) > DROPOUT)
        pixels = Pixels(bin1, bin2, counts).where(counts > 0)
        cells.append(Cell(f"simulated_{number:02}", pixels, pixels.total()))
    return Contacts.from_cells(bins, cells), types, compartments


def simulate_genes(bins: Bins, compartments: dict[str, NDArray[np.int64]]) -> tuple[dict, dict]:
    """Tables of genes, which crowd in A, and of markers: genes that one type alone has in A."""
    in_a = np.array(list(compartments.values())) > 0
    own_bin = np.repeat(np.arange(len(bins)), 1 + in_a.sum(axis=0) ** 2 // 2)
    start = bins.start[own_bin] + np.random.default_rng(0).integers(
        0, RESOLUTION * 3 // 4, len(own_bin)
    )
    names = np.array([f"SIM{number}" for number in range(1, len(own_bin) + 1)])
    chrom = np.array(bins.chroms)[bins.chrom_of_bin[own_bin]]
    kind, gene = np.nonzero((in_a & (in_a.sum(axis=0) == 1))[:, own_bin])
    return (
        {"chrom": chrom, "start": start, "end": start + RESOLUTION // 5, "gene": names},
        {"cell_type": np.array(list(compartments))[kind], "gene": names[gene]},
    )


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
