"""How many clusters there are: groups of cells count as two only if a valley lies between them.

A gradient, such as the cell cycle, has no valley, and so stays one cluster. The idea of cutting
finely and merging is that of ISO-SPLIT (Magland and Barnett).
"""

from itertools import combinations

import numpy as np
from scipy.special import bdtr

from tensift.zits.clustering import group_centres, k_means
from tensift.zits.likelihood import Array

MOST_PIECES = 40
CELLS_IN_PIECE = 8
VALLEY_LEVEL = 0.003
VALLEY_DEPTH = 0.7  # the valley must be lower than this share of the lower peak
REPEATS = 5


def count_clusters(points: Array, amplitude: Array, rng: np.random.Generator) -> int:
    """The median, over several random cuttings, of the number of groups that stay apart."""
    n_pieces = min(MOST_PIECES, len(points) // CELLS_IN_PIECE)
    if n_pieces < 2:
        return 1
    cuttings = (k_means(points, amplitude, n_pieces, rng) for _ in range(REPEATS))
    return int(np.median([_count_after_merging(points, amplitude, cut) for cut in cuttings]))


def _count_after_merging(points: Array, amplitude: Array, labels: Array) -> int:
    groups = {int(label): np.flatnonzero(labels == label) for label in np.unique(labels)}
    apart: set[tuple[int, int]] = set()

    def centre(cells: Array) -> Array:
        return group_centres(points[cells], amplitude[cells], np.ones((len(cells), 1)))[0]

    centres = {label: centre(cells) for label, cells in groups.items()}
    gaps = {(a, b): np.linalg.norm(centres[a] - centres[b]) for a, b in combinations(groups, 2)}
    while untested := gaps.keys() - apart:
        a, b = min(untested, key=lambda pair: (gaps[pair], pair))
        cells = np.concatenate([groups[a], groups[b]])
        if _has_valley(points[cells] / amplitude[cells, None], centres[a], centres[b]):
            apart.add((a, b))
            continue
        merged = max(groups) + 1
        for label in (a, b):
            del groups[label], centres[label]
        gaps = {pair: gap for pair, gap in gaps.items() if a not in pair and b not in pair}
        gaps |= {(c, merged): np.linalg.norm(centres[c] - centre(cells)) for c in groups}
        groups[merged], centres[merged] = cells, centre(cells)
    return len(groups)


def _has_valley(positions: Array, one: Array, other: Array) -> bool:
    """Whether, on the line between two centres, some stretch holds clearly fewer cells than both."""
    axis = other - one
    along = (positions - one) @ axis / (axis @ axis + 1e-300)
    lower_peak = min((abs(along - end) < 0.2).sum() for end in (0, 1))
    valley = min((abs(along - middle) < 0.2).sum() for middle in (0.4, 0.5, 0.6))
    return bdtr(valley, valley + lower_peak, VALLEY_DEPTH / (1 + VALLEY_DEPTH)) < VALLEY_LEVEL
