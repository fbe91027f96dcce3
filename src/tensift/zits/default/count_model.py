"""How a cell's counts scatter around the mean maps: its own structure, dispersion and dropout.

A pair's mean is the model's, times the cell's ratio of observed to expected contacts around that
pair, shrunk to 1. The pair itself is left out of the ratio, so the likelihood is that of held-out
counts, and it can choose the shrinkage. Every parameter varies smoothly with distance.
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np

from tensift.zits.bands import Pairs, neighbour_sums, take_pairs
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

    def at(self, pairs: Pairs) -> Context:
        """From bands, for some of their pairs."""
        means = (take_pairs(own, pairs) if own.ndim == 3 else own for own in self[:3])
        depth = self.log_depth.reshape(-1, *[1] * pairs[1].ndim)
        near = ([take_pairs(own, pairs) for own in sums] for sums in self[-2:])
        return Context._make([*means, pairs[1], depth, *near])


def context_of(
    means: Means, depth: Array, observed: Array | None, trust: Array | None = None
) -> Context:
    """For (cells, bins, distances) bands. Without `observed`, there are no neighbourhoods.

    With their `trust` at each distance, they are merged into one.
    """
    expected = means.expected
    log_depth, width = np.log(depth + 1e-6).astype(np.float32)[:, None, None], expected.shape[2]
    alone = Context(*means, np.arange(width), log_depth, [], [])
    if observed is None:
        return alone
    # Weights keep a few large counts beside the diagonal from deciding the ratio.
    weight = (expected > 0) / (1 + expected)
    mixes = (
        np.eye(len(STEPS))[..., None].repeat(width, 2) if trust is None else trust[None, :, :width]
    )
    return alone._replace(
        near_observed=list(neighbour_sums(observed[..., :width] * weight, STEPS, mixes)),
        near_expected=list(neighbour_sums(expected * weight, STEPS, mixes)),
    )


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
        one = np.broadcast_to(np.float32(1), context.expected.shape)
        observed, expected = (
            sum(map(np.multiply, trust, sums, strict=False), one) for sums in context[-2:]
        )
        return observed, expected

    def merged(self, reach: int) -> tuple[Array, CountModel]:
        """The `trust` for `context_of`, and the model of the one neighbourhood that results."""
        trust = np.exp(self.log_trust @ knot_weights(reach).T)
        return trust, replace(self, log_trust=np.zeros((1, len(KNOTS))))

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
