"""The order of a node's rows, if the total of each of its windows is given.

A window is too short a loop for a processor's vector units. So windows with the same size and total
form a block, which holds their first rows, then their second rows, and so on. `windows` has a row
for each block: where it starts, the size and number of its windows, and their rows of +1.
"""

import numpy as np

from tensift.ising.default.kernels import LANES

WIDEST_WINDOW = 64  # rows; a field serves a wider one as well
NO_WINDOWS = np.zeros((0, 4), np.int64)


def in_blocks(x: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order of rows that puts their runs of one label in blocks, and those blocks."""
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    sizes, ups = np.diff(starts, append=len(x)), np.add.reduceat(x > 0, starts, dtype=np.int64)
    kinds = (sizes * (WIDEST_WINDOW + 1) + ups).astype(np.uint16)
    by_kind = np.argsort(kinds, kind="stable")
    order, windows, filled = np.empty(len(x), np.int64), [], 0
    for alike in np.split(by_kind, np.flatnonzero(np.diff(kinds[by_kind])) + 1):
        size = sizes[alike[0]]
        for first in range(0, len(alike), LANES):
            rows = starts[alike[first : first + LANES]] + np.arange(size)[:, None]
            order[filled : filled + rows.size] = rows.ravel()
            windows.append((filled, *rows.shape, ups[alike[0]]))
            filled += rows.size
    return order, np.array(windows)
