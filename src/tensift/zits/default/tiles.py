"""What sets a cell apart on one chromosome: its residuals in square tiles of every size.

Tiles of 1, 2, 4, ... bins each cover a strip along the diagonal, so far contacts are seen only
through large tiles, and the number of tiles grows with the bins, not with the pairs. Each row of
tiles (one size, one offset from the diagonal) is compared with the pooled map, scaled to the
cell's own total in that row. So neither depth nor a lost or gained chromosome leaves a residual,
and the distance profile enters once, as a row of its own.
"""

from dataclasses import dataclass

import numpy as np

from tensift.zits.depths import classes_of, distance_edges
from tensift.zits.likelihood import Array
from tensift.zits.pixels import CisPixels

OFFSETS = 12  # the strip's width, in tiles
CLIP = 2.0  # standard deviations, beyond one contact
RARE_COUNT = 0.005  # tiles with fewer contacts than this in a cell are damped
TINY = np.float32(1e-9)


def level_widths(n_bins: int, smoothing: bool) -> Array:
    """The number of tiles along the chromosome, for tiles of 1, 2, 4, ... bins.

    A last level is the distance profile: one row, with a tile for each class of distance.
    """
    n_levels = max(1, int(n_bins // 3).bit_length()) if smoothing else 1
    return np.append(-(-n_bins // 2 ** np.arange(n_levels)), len(distance_edges(n_bins)) - 1)


def tile_counts(pixels: CisPixels, widths: Array) -> Array:
    """(cells, offsets, positions), with the levels side by side along the last axis."""
    counts = np.zeros((pixels.n_cells, OFFSETS, widths.sum()), np.float32)
    pixels.add_tiles((np.cumsum(widths) - widths)[:-1], counts)
    counts[:, 0, -widths[-1] :] = pixels.totals(classes_of(distance_edges(pixels.n_bins)))
    return counts


def _row_sums(values: Array, widths: Array) -> Array:
    """For each tile, the sum over its row."""
    return np.add.reduceat(values, np.cumsum(widths) - widths, axis=-1).repeat(widths, axis=-1)


@dataclass(frozen=True, eq=False)
class TileModel:
    """Arrays are (offsets, positions)."""

    widths: Array
    share: Array  # of its row's contacts
    dispersion: Array  # 1 / size of a negative binomial
    centre: Array  # mean score for each unit of information
    scale: Array
    relevance: Array  # what a unit of a cell's information here adds to its signal

    @classmethod
    def fit(cls, counts: Array, widths: Array) -> tuple[TileModel, Array]:
        """The model of these cells' tiles, and their features."""
        pooled = counts.sum(axis=0)
        share = pooled / (_row_sums(pooled, widths) + TINY)
        expected = _row_sums(counts, widths) * share
        dispersion = _moment_dispersion(counts, expected, widths)
        score, information = _scores(counts, expected, dispersion)
        mean = information.mean(axis=0)
        centre = score.mean(axis=0) / (mean + TINY)
        scale = 1 / np.sqrt(mean + RARE_COUNT)
        model = cls(widths, share, dispersion, centre, scale, mean * scale**2)
        return model, model._standardised(score, information)

    @property
    def sensitivity(self) -> float:
        """The squared features that a log ratio of 1 in every tile would add to the mean cell."""
        return float(np.sum((self.relevance / (self.scale + TINY)) ** 2))

    def features(self, pixels: CisPixels) -> tuple[Array, Array]:
        """(cells, tiles) features, and how strongly each cell would show a difference in them."""
        counts = tile_counts(pixels, self.widths)
        expected = _row_sums(counts, self.widths) * self.share
        score, information = _scores(counts, expected, self.dispersion)
        strength = information.reshape(len(counts), -1) @ self.relevance.ravel()
        return self._standardised(score, information), strength

    def _standardised(self, score: Array, information: Array) -> Array:
        score -= information * self.centre
        score *= self.scale
        return score.reshape(len(score), -1)


def _moment_dispersion(counts: Array, expected: Array, widths: Array) -> Array:
    weight = 1 / (1 + expected) ** 2
    excess = (weight * ((counts - expected) ** 2 - counts)).sum(axis=0)
    squares = (weight * expected**2).sum(axis=0)
    return np.maximum(_row_sums(excess, widths) / (_row_sums(squares, widths) + TINY), 0.01)


def _scores(counts: Array, expected: Array, dispersion: Array) -> tuple[Array, Array]:
    """The negative binomial's clipped score for log λ, and its Fisher information."""
    inflation = 1 + dispersion * expected
    score = np.minimum(counts - expected, CLIP * np.sqrt(expected * inflation) + 1)
    score /= inflation
    return score, expected / inflation
