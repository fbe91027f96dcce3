"""SnapATAC2 on single-cell Hi-C: SCOOL OUT.npz. Saves the spectral embedding of the pixels."""

import sys

import anndata
import numpy as np
import snapatac2
from scipy.sparse import csr_matrix
from scool_cells import read_cells

offsets, cells = read_cells(sys.argv[1])
n_bins = offsets[-1]
columns = [(bin1.astype(np.int64) * n_bins + bin2, count) for bin1, bin2, count in cells]
rows = np.cumsum([0, *(len(count) for _, count in columns)])
pixel, count = map(np.concatenate, zip(*columns, strict=True))
column_of = np.cumsum(np.bincount(pixel) > 0) - 1  # only pixels that occur, to save it time
data = anndata.AnnData(csr_matrix((count.astype(float), column_of[pixel], rows)))
snapatac2.pp.select_features(data, n_features=500_000, verbose=False)
snapatac2.tl.spectral(data, num_threads=1)
np.savez(sys.argv[2], data.obsm["X_spectral"])
