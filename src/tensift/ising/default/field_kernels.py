"""Compiled loops over the strata of one node.

A node's state is `odds`: in each row, the odds against the value that was observed. Rows that
their stratum gives away have odds of exactly 0, so infinite fields need no special case.
`labels` has a row for each factor, and its strata are numbered across all factors.
"""

import numpy as np
from numba import njit

MOST_SWEEPS = 50
LARGEST_ODDS = np.float32(1e12)
MOST_LEVERAGE = np.float32(0.75)
ONE = np.float32(1)


@njit(cache=True, nogil=True)
def undecided_rows(x: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """The rows that are left once no stratum of theirs has only one value of `x`."""
    live, before = np.arange(len(x)), len(x) + 1
    while len(live) < before:
        before = len(live)
        for factor in range(len(factors) - 1, -1, -1):
            strata = factors[factor]
            seen = np.zeros(strata.max() + 1, np.uint8)
            for row in live:
                seen[strata[row]] |= 1 + (x[row] > 0)
            kept = 0
            for row in live:
                live[kept] = row
                kept += seen[strata[row]] == 3
            live = live[:kept]
    return live.copy()


@njit(cache=True, nogil=True, error_model="numpy")
def fit_fields(x: np.ndarray, odds: np.ndarray, labels: np.ndarray, firsts: np.ndarray) -> None:
    """Refit the additive fields by maximum likelihood, one factor at a time, updating `odds`."""
    sums = np.empty((firsts[-1], 4))
    factors = np.empty(2 * firsts[-1], np.float32)
    settled = 0
    for sweep in range(MOST_SWEEPS * len(labels)):
        factor = sweep % len(labels)
        strata, first, last = labels[factor], firsts[factor], firsts[factor + 1]
        for stratum in range(first, last):
            for column in range(4):
                sums[stratum, column] = 0
        _sum_misses(x, odds, strata, sums)
        misfit = _field_steps(sums, first, last, factors)
        for row in range(len(x)):
            side = np.uint64(2 * strata[row] + (x[row] > 0))
            odds[row] = min(odds[row] * factors[side], LARGEST_ODDS)
        # Newton's step leaves far less than the misfit that it met.
        settled = settled + 1 if misfit < 0.05 + 1e-4 * firsts[-1] else 0
        if settled >= max(1, len(labels) - 1) and sweep + 1 >= len(labels):
            return


@njit(cache=True, nogil=True, error_model="numpy")
def _sum_misses(x: np.ndarray, odds: np.ndarray, strata: np.ndarray, sums: np.ndarray) -> None:
    """By stratum: the chances of missing the rows of -1 and of +1, and those rows' variances."""
    for row in range(len(x)):
        hit = ONE / (ONE + odds[row])
        side = np.uint64(x[row] > 0)
        sums[strata[row], side] += odds[row] * hit
        sums[strata[row], side + np.uint64(2)] += odds[row] * hit * hit


@njit(cache=True, nogil=True, error_model="numpy")
def _field_steps(sums: np.ndarray, first: int, last: int, factors: np.ndarray) -> float:
    """Newton's step for log(misses of +1 / misses of -1) = 0, as a factor on each side's odds."""
    misfit = 0.0
    for stratum in range(first, last):
        down, up = sums[stratum, 0], sums[stratum, 1]
        if down == 0 or up == 0:
            factors[2 * stratum] = factors[2 * stratum + 1] = 0
            misfit += down + up
            continue
        down_slope, up_slope = sums[stratum, 2], sums[stratum, 3]
        misfit += (up - down) ** 2 / (down_slope + up_slope)
        power = 1 / max(down_slope / down + up_slope / up, 0.5)
        ratio = up / down
        step = 1 + power * (ratio - 1) if abs(ratio - 1) < 0.05 else ratio**power
        step = min(max(step, 1e-6), 1e6)
        factors[2 * stratum], factors[2 * stratum + 1] = step, 1 / step
    return misfit


@njit(cache=True, nogil=True, error_model="numpy")
def weigh(
    x: np.ndarray, odds: np.ndarray, labels: np.ndarray, corrections: np.ndarray, out: tuple
) -> None:
    """Fill in the zeroed arrays of a `Weights`. `corrections` is each stratum's m/(m-1)."""
    variance, leverage, adjustment, inverse_totals = out
    skew, ones = np.empty_like(odds), np.ones_like(odds)
    for row in range(len(odds)):
        hit = ONE / (ONE + odds[row])
        variance[row] = odds[row] * hit * hit
        skew[row] = np.float32(x[row]) * (np.float32(0.5) - hit)  # ½ - μ
    mean_skews = np.zeros(len(inverse_totals))
    for factor in range(len(labels)):
        add_by_label(variance, ones, labels[factor], inverse_totals)
        add_by_label(variance, skew, labels[factor], mean_skews)
    for stratum in range(len(inverse_totals)):
        total = inverse_totals[stratum]
        inverse_totals[stratum] = 1 / total if total > 1e-20 else 0
        mean_skews[stratum] *= inverse_totals[stratum]
    for factor in range(len(labels)):
        strata = labels[factor]
        for row in range(len(odds)):
            stratum = strata[row]
            share = variance[row] * inverse_totals[stratum]
            leverage[row] = min(leverage[row] + share, MOST_LEVERAGE)
            adjustment[row] += share * corrections[stratum] * (skew[row] - mean_skews[stratum])


@njit(cache=True, nogil=True, fastmath=False)  # or it would take after its first caller
def add_by_label(
    first: np.ndarray, second: np.ndarray, labels: np.ndarray, sums: np.ndarray
) -> None:
    # A run of one label is summed in a register: each addition to memory would wait for the last.
    current, total = labels[0], 0.0
    for row in range(len(labels)):
        if labels[row] != current:
            sums[current] += total
            current, total = labels[row], 0.0
        total += first[row] * second[row]
    sums[current] += total


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def project_out(
    features: np.ndarray,
    variance: np.ndarray,
    inverse_totals: np.ndarray,
    labels: np.ndarray,
    firsts: np.ndarray,
) -> None:
    """Remove from each feature what the fields can express, by alternating weighted means."""
    means = np.empty(firsts[-1])
    for index in range(len(features)):
        feature = features[index]
        left = 0.0
        for row in range(len(feature)):
            left += variance[row] * feature[row] * feature[row]
        for sweep in range(MOST_SWEEPS * len(labels)):
            factor = sweep % len(labels)
            for stratum in range(firsts[factor], firsts[factor + 1]):
                means[stratum] = 0
            strata = labels[factor]
            add_by_label(variance, feature, strata, means)
            removed = 0.0
            for stratum in range(firsts[factor], firsts[factor + 1]):
                removed += means[stratum] ** 2 * inverse_totals[stratum]
                means[stratum] *= inverse_totals[stratum]
            for row in range(len(feature)):
                feature[row] -= means[strata[row]]
            left -= removed
            if len(labels) == 1 or (sweep + 1 >= len(labels) and removed <= 0.01 * abs(left)):
                break
