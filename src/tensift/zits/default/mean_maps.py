"""A cell's expected counts: its offsets, the pooled map, and how each cell factor changes that.

Every map is estimated twice, from two halves of the cells, and split into spatial scales. Each
scale is kept, at each distance, as far as the halves agree on it: so held-out counts set the
smoothing, and the range of distances over which cells differ.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tensift.containers.contacts import Contacts
from tensift.zits.bands import modelled_pairs, of_second_bin, spread
from tensift.zits.depths import Depths, along_distance, classes_of, distance_edges, genome_edges
from tensift.zits.likelihood import Array
from tensift.zits.pixels import CisPixels, cis_pixels

SCALES = 4
NO_HALF = 0.5
LEAST_RATIO = 0.05
LEAST_RATIO_IN_HALF = 0.3  # the maps of half the cells are noisier
LEAST_PRIOR = 10  # contacts, by which a cell's shares are drawn towards those of all cells
MOST_PRIOR = 1e5
SAMPLED_CELLS = 200


class Means(NamedTuple):
    """(cells, bins, distances). The last two are zero unless dropout varies from pair to pair."""

    expected: Array  # counts
    height: Array  # the mean log of the non-zero counts, which tells λ from dropout
    log_change: Array  # from the pooled map, by the cell's factors


@dataclass(frozen=True, eq=False)
class MeanMaps:
    """Bands of (bins, reach + 1). As in the paper, counts and dropout share the cells' factors."""

    pooled: Array  # the expected counts of the average cell
    effects: Array  # for each factor, the relative change in them
    # If dropout varies from pair to pair, both these and the effects are (1 + factors, halves).
    heights: Array | None = None

    def of_cells(self, factors: Array, half: Array, rates: Array, rows: slice) -> Means:
        """Bands out to the distances that `rates` has.

        Of maps in halves, a fitted cell (`half` 0 or 1) gets the other half's: its own zeros would
        pass for evidence of dropout, and hide the maps' noise. A new cell (NO_HALF) gets both.
        """
        within = np.s_[..., rows, : rates.shape[1]]
        design = factors
        if self.heights is not None:
            design = _with_intercept(factors) * np.c_[half, 1 - half][:, None]

        def combined(maps: Array) -> Array:
            return np.tensordot(design.astype(np.float32), maps[within], design.ndim - 1)

        change = combined(self.effects)
        change += 1
        np.maximum(change, LEAST_RATIO if self.heights is None else LEAST_RATIO_IN_HALF, out=change)
        expected = change * self.pooled[within]
        expected *= rates[:, None]
        if self.heights is None:
            return Means(expected, *np.zeros((2, 1), np.float32))
        return Means(expected, combined(self.heights), np.log(change))


def _with_intercept(factors: Array) -> Array:
    return np.insert(factors, 0, 1, axis=1)[:, :, None]


@dataclass(frozen=True, eq=False)
class Regression:
    """Weighted regression of maps on the cells' factors, which must be centred and uncorrelated."""

    factors: Array
    weights: Array  # (cells, 2): each cell's weight in each half
    smoothing: bool

    def mean_maps(
        self, pixels: CisPixels, mappable: Array, rates: Array, in_halves: bool
    ) -> MeanMaps:
        """`rates` is (cells, reach + 1). Only maps `in_halves` have heights."""
        counts = self._summed(pixels, pixels.count, 1, rates.shape[1] - 1)
        room, squared_room = (
            np.tensordot(self._design(power), rates, (0, 0)).astype(np.float32)[:, :, None]
            for power in (1, 2)
        )
        prior = _coverage_and_decay(counts[0].sum(axis=0), room[0].sum(axis=0), mappable)
        change = _reliable_part(counts[0] - prior * room[0], prior * room[0], self.smoothing)
        ratio = np.maximum(1 + change.mean(axis=0), LEAST_RATIO)
        pooled = prior * ratio
        effects = self._effects(counts - pooled * room, pooled * squared_room)
        if not in_halves:
            return MeanMaps(pooled, effects.mean(axis=1))
        effects = np.concatenate([[(change - change.mean(axis=0)) / ratio], effects])
        return MeanMaps(pooled, effects, self._heights(pixels, rates.shape[1] - 1))

    def _heights(self, pixels: CisPixels, reach: int) -> Array:
        present = np.ones(len(pixels.count))
        logs = self._summed(pixels, np.log(pixels.count), 1, reach)
        nonzeros, squared = (self._summed(pixels, present, power, reach) for power in (1, 2))
        height = logs[0].sum(axis=1, keepdims=True) / (nonzeros[0].sum(axis=1, keepdims=True) + 1)
        height = height + _reliable_part(
            logs[0] - height * nonzeros[0], nonzeros[0], self.smoothing
        )
        changes = self._effects(logs - height * nonzeros, squared)
        return np.concatenate([height[None], changes])

    def _design(self, power: int) -> Array:
        return _with_intercept(self.factors) ** power * self.weights[:, None]

    def _summed(self, pixels: CisPixels, values: Array, power: int, reach: int) -> Array:
        """(1 + factors, halves, bins, distances)."""
        sums = pixels.weighted_bands(values, self._design(power).reshape(pixels.n_cells, -1), reach)
        return sums.reshape(-1, 2, *sums.shape[1:])

    def _effects(self, scores: Array, information: Array) -> Array:
        """The factors' effects; the first row, the intercept's, is skipped."""
        effects = np.zeros_like(scores[1:])
        for effect, score, weight in zip(effects, scores[1:], information[1:], strict=True):
            effect[:] = _reliable_part(score, weight, self.smoothing)
        return effects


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
    """Each half's score / information, filtered as suits the mean of the two (Wiener)."""
    classes = classes_of(distance_edges(score.shape[2]))
    weight = information.sum(axis=0)

    def total(band: Array) -> Array:
        return np.bincount(classes, (weight * band).sum(axis=0, dtype=float))

    def estimate(score: Array, information: Array) -> Array:
        return score / (information + 0.02 * information.mean(axis=1, keepdims=True) + 1e-20)

    finer = estimate(score, information)
    reliable = np.zeros_like(finer)
    for scale in range(SCALES + 1 if smoothing else 1):
        coarser = np.zeros_like(finer)
        if smoothing and scale < SCALES:
            score, information = spread(score, 2**scale), spread(information, 2**scale)
            coarser = estimate(score, information)
        one, other = finer - coarser
        gain = np.clip(total(one * other) / (total((one + other) ** 2) / 4 + 1e-30), 0, 1)
        reliable += gain.astype(np.float32)[classes] * (finer - coarser)
        finer = coarser
    return reliable


@dataclass(frozen=True, eq=False)
class Offsets:
    """A cell's depth, distance profile and share of each chromosome."""

    average: Depths
    distance_edges: Array
    profile_prior: Array  # in contacts, for each class of distance

    @classmethod
    def fit(cls, contacts: Contacts, cells: Array, depths: Depths) -> Offsets:
        edges = genome_edges(contacts.bins)
        sample = slice(None, None, 1 + len(cells) // SAMPLED_CELLS)
        odd = np.zeros_like(depths.by_distance[sample])
        for chrom in contacts.bins.modelled_chroms:
            pixels = cis_pixels(contacts, chrom, cells[sample])
            odd += replace(pixels, count=pixels.count * (pixels.first & 1)).totals(
                classes_of(edges)
            )
        return cls(depths.average(), edges, _profile_prior(odd, depths.by_distance[sample] - odd))

    def depth(self, depths: Depths) -> Array:
        return depths.total / self.average.total

    def rates(self, depths: Depths, chromosome: int, reach: int) -> Array:
        """(cells, reach + 1): contacts at each distance on one chromosome, over the average's."""
        depth, average = self.depth(depths)[:, None], self.average
        profile = _shrunk(depths.by_distance, depth * average.by_distance, self.profile_prior)
        share = _shrunk(depths.by_chromosome, depth * average.by_chromosome, LEAST_PRIOR)
        by_distance = along_distance(profile, self.distance_edges, reach)
        return (depth * share[:, [chromosome]] * by_distance).astype(np.float32)


def _shrunk(observed: Array, expected: Array, prior: Array | float) -> Array:
    return (observed + prior) / (expected + prior)


def _profile_prior(one: Array, other: Array) -> Array:
    """Noise over signal in the cells' profiles, from how two halves of their contacts agree."""
    depth = (one + other).sum(axis=1, keepdims=True)
    expected = [depth * (half.sum(axis=0) + 1e-3) / depth.sum() for half in (one, other)]
    first, second = one / expected[0] - 1, other / expected[1] - 1
    weight = depth / (depth + np.median(depth))
    signal = (weight * first * second).sum(axis=0) / weight.sum()
    noise = np.mean((first - second) ** 2 / (1 / expected[0] + 1 / expected[1]), axis=0)
    return np.clip(noise / np.maximum(signal, 1e-12), LEAST_PRIOR, MOST_PRIOR)
