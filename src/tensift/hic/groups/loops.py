"""Loops of a pooled map: pixels with more contacts than all their surroundings (after HiCCUPS).

One cell can put many contacts on one pixel, so a loop must show in both halves of the cells.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensift.hic.groups.tracks import Floats, Level

COARSEST, LONGEST_BP = 25_000, 2_000_000
TYPICAL_BP, LEAST_CONTACTS = 200_000, 2.0  # the mean of a pixel at that distance
PEAK, AROUND = 1, 5  # half widths, in bins
LEAST_ENRICHMENT, LEVEL = 1.5, 0.05

_BOX = [
    (i, j) for i, j in product(range(-AROUND, AROUND + 1), repeat=2) if max(abs(i), abs(j)) > PEAK
]
_SURROUNDINGS = (
    [(i, j) for i, j in _BOX if i and j],
    [
        (i, j) for i, j in _BOX if i > 0 > j
    ],  # towards the diagonal, so that no domain's corner passes
    [(i, j) for i, j in _BOX if abs(i) <= 1],  # along either stripe
    [(i, j) for i, j in _BOX if abs(j) <= 1],
)


class Loops(NamedTuple):
    first: NDArray[np.intp]  # bins
    second: NDArray[np.intp]
    contacts: Floats
    enrichment: Floats
    q_value: Floats


def typical_contacts(level: Level) -> float:
    distance = max(TYPICAL_BP // level.bins.resolution, 1)
    sums = [
        (own.halves[:, own.distance == distance].sum(), np.isfinite(own.weight).sum())
        for _, own in level.chromosomes()
    ]
    contacts, pixels = np.sum([(0, 1e-9), *sums], axis=0)
    return float(contacts / pixels)


def find_loops(level: Level) -> Loops:
    from scipy.special import gammainc

    candidates, n_tests = [np.zeros((5, 0))], 0
    for span, own in level.chromosomes():
        halves, expected = own.bands(LONGEST_BP // level.bins.resolution)
        observed = halves.sum(axis=0)
        share = halves[0].sum() / max(observed.sum(), 1)
        tested = (expected > 0) & (np.arange(expected.shape[1]) >= AROUND + PEAK)
        if not (0 < share < 1 and tested.any()):
            continue
        ratios = [
            _summed(observed, near) / (_summed(expected, near) + 1e-12) for near in _SURROUNDINGS
        ]
        local = expected * np.max(ratios, axis=0).clip(min=0.5) + 1e-12
        # The halves show how much more than Poisson's the counts scatter.
        scatter = np.sum((halves[0] - share * observed)[tested] ** 2) / (share * (1 - share))
        inflation = max(scatter / max(observed[tested].sum(), 1), 1)
        in_both = np.minimum(halves[0] / share, halves[1] / (1 - share)) >= LEAST_ENRICHMENT * local
        first, distance = np.nonzero(tested & in_both)
        count, mean = observed[first, distance], local[first, distance]
        p_value = gammainc(count / inflation, mean / inflation)
        candidates.append(
            np.array(
                [first + span.start, first + span.start + distance, count, count / mean, p_value]
            )
        )
        n_tests += int(tested.sum())
    found = np.hstack(candidates)
    found = found[:, np.argsort(found[4], kind="stable")]
    found[4] = np.minimum.accumulate((found[4] * n_tests / np.arange(1, found.shape[1] + 1))[::-1])[
        ::-1
    ]
    found = found[:, _summits(found[:2, found[4] <= LEVEL].astype(np.intp))]
    return Loops(found[0].astype(np.intp), found[1].astype(np.intp), *found[2:])


def _summed(band: Floats, offsets: list[tuple[int, int]]) -> Floats:
    """For each pair, the sum over those that are these numbers of bins away from its two."""
    padded, (n_bins, width), edge = (
        np.pad(band * (np.arange(band.shape[1]) > 1), 2 * AROUND),
        band.shape,
        2 * AROUND,
    )
    return np.asarray(sum(padded[edge + i :, edge + j - i :][:n_bins, :width] for i, j in offsets))


def _summits(pixels: NDArray[np.intp]) -> list[int]:
    """Of pixels in order of merit, those with no better one close by."""
    taken: set[tuple[int, int]] = set()
    kept = []
    for index, (i, j) in enumerate(pixels.T.tolist()):
        if (i, j) not in taken:
            kept.append(index)
        taken.update(product(range(i - 2, i + 3), range(j - 2, j + 3)))
    return kept
