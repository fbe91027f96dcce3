"""Cells of a small genome with planted compartments, boundaries and genes."""

import numpy as np

from tensift.containers.contacts import Bins, Cell, Contacts, Pixels

SIZE = 1_000_000
BINS = Bins.fixed({"chr1": 90 * SIZE, "chr2": 70 * SIZE}, SIZE)


def compartments(seed, bins=BINS):
    return 1.0 - 2 * (np.cumsum(np.random.default_rng(seed).random(len(bins)) < 0.25) % 2)


def planted_cells(states, depth=4000, *, walls=(), decay=1.0, bins=BINS, seed=0):
    """A cell for each row of `states`. `walls` has the bins that start each cell's domains."""
    rng = np.random.default_rng(seed)
    i, j = np.nonzero(np.triu(bins.chrom_of_bin[:, None] == bins.chrom_of_bin, 1))
    depth, decay = (np.broadcast_to(own, len(states)) for own in (depth, decay))
    cells = []
    for k, state in enumerate(states):
        mean = (j - i) ** -float(decay[k]) * np.exp(0.4 * state[i] * state[j])
        for wall in walls[k] if len(walls) else ():
            mean *= np.where((i < wall) & (j >= wall) & (j - i < 20), 0.4, 1)
        counts = rng.poisson(depth[k] * mean / mean.sum() * rng.gamma(2, 0.5, len(i)))
        cells.append(Cell(f"c{k}", Pixels(i, j, counts).where(counts > 0), counts.sum()))
    return Contacts.from_cells(bins, cells)


def bedgraph(path, values, bins=BINS):
    rows = zip(np.array(bins.chroms)[bins.chrom_of_bin], bins.start, bins.end, values, strict=True)
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    return str(path)
