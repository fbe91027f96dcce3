"""The quickest way to hand a .scool file's cells to a peer: straight from HDF5."""

import h5py
import numpy as np


def read_cells(path):
    """Each chromosome's first bin (and the last one's end), and each cell's pixel columns."""
    with h5py.File(path) as file:
        offsets = np.cumsum([0, *np.bincount(file["bins/chrom"][:])])
        cells = [
            [file["cells"][name]["pixels"][column][:] for column in ("bin1_id", "bin2_id", "count")]
            for name in sorted(file["cells"])
        ]
    return offsets, cells
