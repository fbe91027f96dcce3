"""How a cell's counts scatter around the mean maps: its own structure, dispersion and dropout.

A pair's mean is the model's, times the cell's ratio of observed to expected contacts around that
pair, shrunk to 1. The pair itself is left out of the ratio, so the likelihood is that of held-out
counts, and it can choose the shrinkage. Every parameter varies smoothly with distance.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from tensift.zits.likelihood import Array, Prediction, dropout_of
from tensift.zits.spreading import spread

STEPS = (1, 2, 4)  # neighbourhoods reach 1, 3 and 7 bins
MARGIN = sum(STEPS)
KNOTS = (1, 3, 9, 27, 81)  # distances, in bins
MAX_DROPOUT = 0.95


class Context(NamedTuple):
    """What the model knows of each pair before it sees its count. The arrays broadcast."""

    expected: Array
    distance: Array
    log_depth: Array  # of the cell, relative to the average
    near_observed: list[Array]  # one for each neighbourhood
    near_expected: list[Array]


def context_of(observed: Array, expected: Array, depth: Array, n_neighbourhoods: int) -> Context:
    """For (cells, bins, distances) bands."""
    # Weights keep a few large counts beside the diagonal from deciding the ratio.
    weight = (expected > 0) / (1 + expected)
    near = [_neighbour_sums(band * weight, n_neighbourhoods) for band in (observed, expected)]
    log_depth = np.log(depth + 1e-6).astype(np.float32)[:, None, None]
    return Context(expected, np.arange(expected.shape[2]), log_depth, *near)


def _neighbour_sums(bands: Array, n_neighbourhoods: int) -> list[Array]:
    sums, smooth = [], bands
    for step in STEPS[:n_neighbourhoods]:
        smooth = spread(smooth, step)
        sums.append(smooth - bands)
    return sums


def knot_weights(distance: Array) -> Array:
    """(..., knots): linear interpolation in log distance."""
    wanted = np.log(np.arange(distance.max() + 1).clip(1))
    units = np.eye(len(KNOTS))
    return np.column_stack([np.interp(wanted, np.log(KNOTS), unit) for unit in units])[distance]


@dataclass(frozen=True, eq=False)
class CountModel:
    """Parameters at the knots."""

    log_trust: Array  # (neighbourhoods, knots): the weight of a neighbour's contact
    log_size: Array
    logit_kept: Array | None  # None without zero inflation
    kept_slopes: Array  # of logit(1 - p), by the log of the expected count and of the cell's depth

    def predict(self, context: Context) -> Prediction:
        observed, expected = self.local_totals(context)
        dropout = self.dropout(context)
        intensity = context.expected * observed / (expected * (1 - dropout))
        return Prediction(intensity, dropout, np.exp(self.at(self.log_size, context)))

    def local_totals(self, context: Context) -> tuple[Array, Array]:
        """Observed and expected contacts around each pair, each with a prior of one."""
        trust = np.exp(self.at(self.log_trust[: len(context.near_observed)], context))
        observed, expected = np.ones_like(context.expected), np.ones_like(context.expected)
        for index, weight in enumerate(trust):
            observed += weight * context.near_observed[index]
            expected += weight * context.near_expected[index]
        return observed, expected

    def dropout(self, context: Context) -> Array:
        if self.logit_kept is None:
            return np.zeros_like(context.expected)
        by_expected, by_depth = self.kept_slopes.tolist()
        logit = self.at(self.logit_kept, context) + by_depth * context.log_depth
        return MAX_DROPOUT * dropout_of(logit + by_expected * log_level(context))

    @staticmethod
    def at(by_knot: Array, context: Context) -> Array:
        by_distance = by_knot @ knot_weights(np.arange(context.distance.max() + 1)).T
        return by_distance.astype(context.expected.dtype)[..., context.distance]


def log_level(context: Context) -> Array:
    """The log of the expected count, flat where counts are too small to tell dropout."""
    return np.log(context.expected + 0.1)
