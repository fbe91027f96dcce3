"""One chromosome's pooled map, and how each cell factor changes it.

Every map is estimated twice, from two halves of the cells, and split into spatial scales. Each
scale is kept, at each distance, as far as the halves agree on it: so held-out counts set the
smoothing, and the range of distances over which cells differ.
"""

from dataclasses import dataclass

import numpy as np

from tensift.zits.bands import modelled_pairs, of_second_bin
from tensift.zits.depths import along_distance, classes_of, distance_edges
from tensift.zits.likelihood import Array
from tensift.zits.pixels import CisPixels
from tensift.zits.spreading import spread

SCALES = 4
LEAST_RATIO = 0.05


@dataclass(frozen=True, eq=False)
class MeanMaps:
    pooled: Array  # (bins, reach + 1): the expected counts of the average cell
    effects: Array  # (factors, bins, reach + 1): relative change for one unit of each factor

    def expected(self, factors: Array, rates: Array) -> Array:
        """(cells, bins, distances) expected counts, out to the distances that `rates` has."""
        within = np.s_[..., : rates.shape[1]]
        ratio = np.tensordot(factors.astype(np.float32), self.effects[within], 1)
        ratio += 1
        np.maximum(ratio, LEAST_RATIO, out=ratio)
        ratio *= self.pooled[within]
        ratio *= rates[:, None]
        return ratio


def fit_mean_maps(
    pixels: CisPixels,
    mappable: Array,
    factors: Array,
    weights: Array,
    rates: Array,
    smoothing: bool,
) -> MeanMaps:
    """Weighted regression on `factors`, which must be centred and uncorrelated.

    `weights` is (cells, 2): each cell's weight in each half. `rates` is (cells, reach + 1).
    """
    reach = rates.shape[1] - 1

    def sums(column: Array) -> tuple[Array, Array]:
        weighted = weights * column[:, None]
        return pixels.weighted_bands(weighted, reach), _exposure(weighted, rates)

    counts, exposure = sums(np.ones(len(rates)))
    prior = _coverage_and_decay(counts.sum(axis=0), exposure.sum(axis=0), mappable)
    change = _reliable_part(counts - prior * exposure, prior * exposure, smoothing)
    pooled = prior * np.maximum(1 + change, LEAST_RATIO)
    effects = np.zeros((factors.shape[1], *pooled.shape), np.float32)
    for effect, factor in zip(effects, factors.T, strict=True):
        counts, exposure = sums(factor)
        information = pooled * _exposure(weights * factor[:, None] ** 2, rates)
        effect[:] = _reliable_part(counts - pooled * exposure, information, smoothing)
    return MeanMaps(pooled, effects)


def _exposure(weights: Array, rates: Array) -> Array:
    return (weights.T @ rates).astype(np.float32)[:, None]


def _coverage_and_decay(counts: Array, exposure: Array, mappable: Array) -> Array:
    """The map of a cell without structure: a factor for each bin, times one for each distance."""
    n_bins, width = counts.shape
    edges = distance_edges(width)
    classes, second = classes_of(edges), np.add.outer(np.arange(n_bins), np.arange(width)).ravel()

    def by_bin(band: Array) -> Array:
        return band.sum(axis=1) + np.bincount(second, band.ravel())[:n_bins]

    coverage = np.ones(n_bins)
    for _ in range(4):
        both = modelled_pairs(mappable, width - 1) * coverage[:, None]
        both *= of_second_bin(coverage, width - 1)
        seen, room = (np.bincount(classes, band.sum(axis=0)) for band in (counts, both * exposure))
        decay = (seen + 0.5) / np.maximum(room, room[room > 0].min(initial=np.inf).clip(max=1))
        prior = both * along_distance(decay, edges, width - 1)
        coverage *= ((by_bin(counts) + 5) / (by_bin(prior * exposure) + 5)) ** 0.7
    return prior.astype(np.float32)


def _reliable_part(score: Array, information: Array, smoothing: bool) -> Array:
    """The Wiener-filtered estimate of score / information, which are given for each half."""
    classes = classes_of(distance_edges(score.shape[2]))
    weight = information.sum(axis=0)

    def total(band: Array) -> Array:
        return np.bincount(classes, (weight * band).sum(axis=0, dtype=float))

    def estimate(score: Array, information: Array) -> Array:
        return score / (information + 0.02 * information.mean(axis=1, keepdims=True) + 1e-20)

    finer = estimate(score, information)
    reliable = np.zeros_like(weight)
    for scale in range(SCALES + 1 if smoothing else 1):
        coarser = np.zeros_like(finer)
        if smoothing and scale < SCALES:
            score, information = spread(score, 2**scale), spread(information, 2**scale)
            coarser = estimate(score, information)
        one, other = finer - coarser
        mean = (one + other) / 2
        gain = np.clip(total(one * other) / (total(mean**2) + 1e-30), 0, 1)
        reliable += gain[classes] * mean
        finer = coarser
    return reliable
