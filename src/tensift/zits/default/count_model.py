"""How a cell's counts scatter around the mean maps: its own structure, dispersion and dropout.

A pair's mean is the model's, times the cell's ratio of observed to expected contacts around that
pair, shrunk to 1. The pair itself is left out of the ratio, so the likelihood is that of held-out
counts, and it can choose the shrinkage. Every parameter varies smoothly with distance.
"""

from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from tensift.zits.bands import spread
from tensift.zits.default.mean_maps import Means
from tensift.zits.depths import interpolation
from tensift.zits.likelihood import Array, Prediction, dropout_of, log1p

STEPS = (1, 2, 4)  # neighbourhoods reach 1, 3 and 7 bins
MARGIN = 2 * sum(STEPS)  # in distance, when both bins move apart
KNOTS = (1, 3, 9, 27, 81)  # distances, in bins
N_MEAN_SLOPES, N_KEPT_SLOPES = 2, 3


class Context(NamedTuple):
    """What the model knows of each pair before it sees its count. The arrays broadcast."""

    expected: Array
    height: Array
    log_change: Array
    distance: Array
    log_depth: Array  # of the cell, relative to the average
    near_observed: list[Array]  # one for each neighbourhood
    near_expected: list[Array]


def context_of(means: Means, depth: Array, observed: Array | None) -> Context:
    """For (cells, bins, distances) bands. Without `observed`, there are no neighbourhoods."""
    expected = means.expected
    log_depth = np.log(depth + 1e-6).astype(np.float32)[:, None, None]
    alone = Context(*means, np.arange(expected.shape[2]), log_depth, [], [])
    if observed is None:
        return alone
    # Weights keep a few large counts beside the diagonal from deciding the ratio.
    weight = (expected > 0) / (1 + expected)
    return alone._replace(
        near_observed=_neighbour_sums(observed[..., : expected.shape[2]] * weight),
        near_expected=_neighbour_sums(expected * weight),
    )


def _neighbour_sums(bands: Array) -> list[Array]:
    sums, smooth = [], bands
    for step in STEPS:
        smooth = spread(smooth, step)
        sums.append(smooth - bands)
    return sums


@cache
def knot_weights(reach: int) -> Array:
    """(reach + 1, knots): linear interpolation in log distance."""
    return interpolation(np.log(KNOTS), reach).T


@dataclass(frozen=True, eq=False)
class CountModel:
    """Parameters at the knots."""

    log_trust: Array  # (neighbourhoods, knots): the weight of a neighbour's contact
    log_size: Array
    logit_kept: Array | None  # None without zero inflation
    kept_slopes: Array | None  # of logit(1 - p), by each of `dropout_covariates`
    mean_slopes: Array | None  # of the log mean, by each of `mean_covariates`
    dropout_range: Array  # the least and the most, so that noisy covariates need not extrapolate

    def predict(self, context: Context) -> Prediction:
        observed, expected = self.local_totals(context)
        dropout = self.dropout(context)
        intensity = context.expected * observed / (expected * (1 - dropout))
        if self.mean_slopes is not None:
            intensity *= np.exp(_combined(self.mean_slopes, mean_covariates(context)))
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
            return np.zeros_like(context.distance, context.expected.dtype)
        logit = self.at(self.logit_kept, context)
        if self.kept_slopes is not None:
            logit = logit + _combined(self.kept_slopes, dropout_covariates(context))
        least, most = self.dropout_range.tolist()
        return least + (most - least) * dropout_of(logit)

    @staticmethod
    def at(by_knot: Array, context: Context) -> Array:
        by_distance = by_knot @ knot_weights(context.distance.max()).T
        return by_distance.astype(context.expected.dtype).take(context.distance, axis=-1)


def dropout_covariates(context: Context) -> tuple[Array, ...]:
    """Dropout shows as a height above the level, which is about the height without it."""
    level = log1p(context.expected)  # flat where counts are too small to tell dropout
    return level, context.height, context.log_depth


def mean_covariates(context: Context) -> tuple[Array, ...]:
    """Noisy factors overstate the largest changes, and most of all those towards zero."""
    return context.log_change, np.minimum(context.log_change, 0) ** 2


def _combined(slopes: Array, covariates: tuple[Array, ...]) -> Array:
    return np.asarray(
        sum(s * values for s, values in zip(slopes.tolist(), covariates, strict=True))
    )
