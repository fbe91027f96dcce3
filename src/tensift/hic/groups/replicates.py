"""Tests of a difference in mean marks between two sets of replicates, for many features at once.

A set's score is a ratio of weighted sums, whose expectation does not depend on depth.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtr

from tensift.zits.likelihood import Array, log1p

LEAST_REPLICATES = 2
LEAST_CELLS = 3.0  # effective ones with a contact, on either side
SHUFFLED_VALUES, LEAST_SHUFFLES, MOST_SHUFFLES = 300_000, 20, 200
TAIL = 1e-4  # where the shuffles are compared with the normal distribution


class Sums(NamedTuple):
    """(replicates, features), of weighted cells."""

    excess: Array
    contacts: Array
    noise: Array  # the variance that sampling alone gives `excess`


class Result(NamedTuple):
    """For each feature. The scores are in excess of all cells'."""

    first: Array
    second: Array
    se: Array
    p_value: Array  # NaN where there is no test


def compare_cells(sums: Sums, first: Array, second: Array, rng: np.random.Generator) -> Result:
    """Welch's test between two masks of the replicates, widened as far as shuffles ask."""
    excess, contacts, noise = (own[first | second] for own in sums)
    moments = np.hstack([excess, contacts, excess**2, excess * contacts, contacts**2, noise])
    inside, whole = 1.0 * first[first | second], moments.sum(axis=0)

    def tested(members: Array) -> tuple[Array, ...]:
        own = members @ moments
        rest = np.where(abs(whole - own) > 1e-10 * abs(whole), whole - own, 0)  # or mere rounding
        (one, v1, n1), (other, v2, n2) = (
            _ratio(*np.moveaxis(side.reshape(len(members), 6, -1), 1, 0)) for side in (own, rest)
        )
        variance = v1 + v2 + 1e-30
        freedom = np.maximum(variance**2 / (v1**2 / (n1 - 1) + v2**2 / (n2 - 1) + 1e-60), 1)
        # Wallace's normal deviate for Student's t, which is far quicker than its distribution.
        z = np.sqrt((freedom - 0.5) * log1p((one - other) ** 2 / variance / freedom))
        valid = (np.minimum(n1, n2) >= LEAST_CELLS) & (variance > 1e-20)
        return one, other, np.sqrt(variance), np.where(valid, z, np.nan)

    one, other, se, z = (own[0] for own in tested(inside[None]))
    count = np.clip(SHUFFLED_VALUES // len(z), LEAST_SHUFFLES, MOST_SHUFFLES)
    shuffled = tested(rng.permuted(np.tile(inside, (count, 1)), axis=1))[3]
    shuffled = shuffled[np.isfinite(shuffled)]
    tail = min(max(TAIL, 10 / max(len(shuffled), 1)), 0.1)
    widening = max(np.quantile(shuffled, 1 - tail) / -ndtri(tail / 2), 1) if len(shuffled) else 1
    return Result(one, other, se * widening, 2 * ndtr(-z / widening))


def _ratio(
    excess: Array, contacts: Array, squares: Array, products: Array, weights: Array, noise: Array
) -> tuple[Array, Array, Array]:
    """The ratio, its variance between replicates, and their effective number."""
    contacts = np.maximum(contacts, 1e-15)
    ratio, count = excess / contacts, np.maximum(contacts**2 / np.maximum(weights, 1e-20), 1.001)
    scatter = (squares - 2 * ratio * products + ratio**2 * weights) * count / (count - 1)
    return ratio, np.maximum(scatter, noise) / contacts**2, count


def compare_samples(first: Sums, second: Sums) -> Result:
    """A t test on each sample's scores. The rows of both are the same samples, and may be empty.

    The test is paired if most samples of the smaller side hold cells of both sides.
    """
    (one, noise1), (other, noise2) = (
        np.stack([own.excess, own.noise])
        / np.where(own.contacts > 0, own.contacts, np.nan) ** [[[1]], [[2]]]
        for own in (first, second)
    )
    has_one, has_other = (own.contacts.sum(axis=1) > 0 for own in (first, second))
    if is_paired(has_one, has_other):
        both = np.isfinite(one + other)
        one, other = np.where(both, one, np.nan), np.where(both, other, np.nan)
        _, scatter, count = _moments(one - other, noise1 + noise2)
        variance, freedom, least = scatter / count, count - 1, count
    else:
        (_, s1, n1), (_, s2, n2) = _moments(one, noise1), _moments(other, noise2)
        welch, least = s1 / n1 + s2 / n2, np.minimum(n1, n2)
        shares = (s1 / n1) ** 2 / (n1 - 1).clip(1) + (s2 / n2) ** 2 / (n2 - 1).clip(1)
        pooled = ((n1 - 1) * s1 + (n2 - 1) * s2) / (n1 + n2 - 2).clip(1) * (1 / n1 + 1 / n2)
        # With a handful of samples, each of the two usual tests is too bold for some designs.
        variance, freedom = np.maximum(welch, pooled), welch**2 / (shares + 1e-60)
    one, other, se = _moments(one, one)[0], _moments(other, other)[0], np.sqrt(variance) + 1e-15
    p_value = 2 * stdtr(freedom.clip(1), -abs(one - other) / se)
    return Result(
        one, other, se, np.where((least >= LEAST_REPLICATES) & (se > 1e-10), p_value, np.nan)
    )


def is_paired(has_one: Array, has_other: Array) -> bool:
    both = np.count_nonzero(has_one & has_other)
    return bool(both >= LEAST_REPLICATES and 2 * both > min(has_one.sum(), has_other.sum()))


def _moments(values: Array, noise: Array) -> tuple[Array, Array, Array]:
    """Over the known rows: the mean, the variance but no less than sampling's, and their number."""
    known = np.isfinite(values)
    count = known.sum(axis=0).clip(1)
    mean = np.sum(values, axis=0, where=known) / count
    scatter = np.sum((values - mean) ** 2, axis=0, where=known) / (count - 1).clip(1)
    return mean, np.maximum(scatter, np.sum(noise, axis=0, where=known) / count), count
