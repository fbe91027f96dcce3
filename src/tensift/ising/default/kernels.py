"""The compiled loops of one node's logistic regression: its fields, Newton's method, and a test.

A node's state is `odds`: in each row, the odds against the value that was observed. `labels` has a
row for each factor, and its strata are numbered across all factors. `windows` are the runs of
rows whose total is given, if any. They need no field: the likelihood is conditional on it.
They come in the blocks of `windows.py`.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

ONE = np.float32(1)
LARGEST_STEP = 2.5  # of any row's log odds
LEAST_ODDS, LARGEST_ODDS = np.float32(1e-12), np.float32(1e12)
TOLERANCE = 0.01
MOST_STEPS = 50
MOST_SWEEPS = 50
LANES = 256  # windows in a block
WINDOW_DAMPING = 0.75  # the strata in a window all move at once, and so each against the others
MOST_LEVERAGE = np.float32(0.75)

# A call could reach another copy of a function, whose sums fastmath has ordered differently, and
# the run that compiles would then differ from later ones in its last digits.
_inlined = njit(fastmath=True, error_model="numpy", forceinline=True)


@njit(inline="always")
def damped_newton(
    problem: Any, direction: Callable, largest_change: Callable, move: Callable, tolerance: float
) -> float:
    """Newton's method for a logistic regression, with each step bounded in the rows' log odds.

    `direction` gives the full step, and twice what it should gain. Returns the gain that is left.
    """
    reach, last_gain = LARGEST_STEP, 1e300
    for _ in range(MOST_STEPS):
        step, gain = direction(problem)
        if gain < tolerance:
            return gain / 2
        overshot, last_gain = gain > last_gain, gain
        if overshot:
            reach /= 2
        move(problem, step, min(1.0, reach / max(largest_change(problem, step), 1e-30)), overshot)
    return 0.0


@njit(cache=True, nogil=True, fastmath=False, error_model="numpy")
def chances(
    x: np.ndarray, odds: np.ndarray, windows: np.ndarray, miss: np.ndarray, variance: np.ndarray
) -> float:
    """Fill in each row's chance of its other value, and its weight in the information.

    With windows, returns the log likelihood, which then comes at no cost.
    """
    if len(windows):
        return given_totals(x, odds, windows, miss, variance)
    for row in range(len(x)):
        hit = ONE / (ONE + odds[row])
        miss[row], variance[row] = odds[row] * hit, odds[row] * hit * hit
    return 0.0


@njit(cache=True, nogil=True, fastmath=False, error_model="numpy")
def given_totals(
    x: np.ndarray, odds: np.ndarray, windows: np.ndarray, miss: np.ndarray, variance: np.ndarray
) -> float:
    """Fill in each row's chance of its other value, and its weight. Returns the log likelihood."""
    widest = 0
    for block in range(len(windows)):
        widest = max(widest, windows[block, 1])
    weights, ways = np.empty((widest, LANES)), np.empty((widest + 2, widest // 2 + 1, LANES))
    total, observed = np.empty(LANES), np.empty(LANES)
    spread, squares = np.empty(LANES, np.float32), np.empty(LANES, np.float32)
    likelihood, log_likelihood = 1.0, 0.0
    for block in range(len(windows)):
        start, size, lanes, ups = windows[block]
        rarer, count = (np.int8(1), ups) if 2 * ups <= size else (np.int8(-1), size - ups)
        for lane in range(lanes):
            total[lane], observed[lane], spread[lane], squares[lane] = 0, 1, 1e-15, 0
        for place in range(size):
            first, weight = start + place * lanes, weights[place]
            values, against = x[first:], odds[first:]
            for lane in range(lanes):
                own = max(against[lane], LEAST_ODDS)
                weight[lane] = ONE / own if values[lane] == rarer else own
                total[lane] += weight[lane]
        for lane in range(lanes):
            total[lane] = 1 / total[lane]
        for place in range(size):
            values, weight = x[start + place * lanes :], weights[place]
            for lane in range(lanes):
                share = weight[lane] * total[lane]
                weight[lane] = share
                observed[lane] *= share if values[lane] == rarer else 1.0
        if count > 1:
            _chances_of_inclusion(weights[:size], count, lanes, ways, observed, total)
        # Centred within the window, these give its covariance: exactly for one row, else as Hájek.
        any_, several = np.float32(count > 0), np.float32(count > 1)
        for place in range(size):
            first, weight = start + place * lanes, weights[place]
            values, misses, variances = x[first:], miss[first:], variance[first:]
            for lane in range(lanes):
                misses[lane] = any_ * (1 - weight[lane] if values[lane] == rarer else weight[lane])
            for lane in range(lanes):
                own = np.float32(any_ * weight[lane] * (1 - several * weight[lane]))
                variances[lane] = own
                spread[lane] += own
                squares[lane] += own * own
        for place in range(size if count > 1 else 0):
            variances = variance[start + place * lanes :]
            for lane in range(lanes):
                variances[lane] /= max(ONE - squares[lane] / spread[lane] ** 2, np.float32(0.5))
        for lane in range(lanes):
            likelihood *= max(observed[lane], 1e-100)
            if likelihood < 1e-100:
                likelihood, log_likelihood = 1.0, log_likelihood + np.log(likelihood)
    return log_likelihood + np.log(likelihood)


@njit(cache=True, nogil=True, fastmath=False, error_model="numpy")
def _chances_of_inclusion(
    weights: np.ndarray,
    count: int,
    lanes: int,
    ways: np.ndarray,
    observed: np.ndarray,
    around: np.ndarray,
) -> None:
    """`count` rows are drawn, in proportion to the product of their weights.

    Turns each weight into its row's chance, and the `observed` product into that of the draw.
    `ways[place, k]` sums the products of k rows before that place, and `later` those after it.
    """
    size, later = len(weights), ways[-1]
    for k in range(count + 1):
        for lane in range(lanes):
            ways[0, k, lane] = later[k, lane] = k == 0
    for place in range(size):
        weight, before, after = weights[place], ways[place], ways[place + 1]
        for lane in range(lanes):
            after[0, lane] = 1
        for k in range(1, count + 1):
            sums, without, one_less = after[k], before[k], before[k - 1]
            for lane in range(lanes):
                sums[lane] = without[lane] + weight[lane] * one_less[lane]
    scale = ways[size, count]
    for lane in range(lanes):
        scale[lane] = 1 / (scale[lane] + 1e-300)
        observed[lane] *= scale[lane]
    for place in range(size - 1, -1, -1):
        weight = weights[place]
        for lane in range(lanes):
            around[lane] = 0
        for k in range(count):
            earlier, rest = ways[place, k], later[count - 1 - k]
            for lane in range(lanes):
                around[lane] += earlier[lane] * rest[lane]
        for k in range(count - 1, 0, -1):
            sums, one_less = later[k], later[k - 1]
            for lane in range(lanes):
                sums[lane] += weight[lane] * one_less[lane]
        for lane in range(lanes):
            weight[lane] = min(weight[lane] * around[lane] * scale[lane], 1.0)


@njit(cache=True, nogil=True, fastmath=False, error_model="numpy")
def centre_in_windows(values: np.ndarray, weights: np.ndarray, windows: np.ndarray) -> None:
    means, totals = np.empty(LANES, np.float32), np.empty(LANES, np.float32)
    for block in range(len(windows)):
        start, size, lanes, _ = windows[block]
        for lane in range(lanes):
            means[lane], totals[lane] = 0, 1e-30
        for first in range(start, start + size * lanes, lanes):
            own, weight = values[first:], weights[first:]
            for lane in range(lanes):
                means[lane] += weight[lane] * own[lane]
                totals[lane] += weight[lane]
        for lane in range(lanes):
            means[lane] /= totals[lane]
        for first in range(start, start + size * lanes, lanes):
            own = values[first:]
            for lane in range(lanes):
                own[lane] -= means[lane]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def test_last_feature(
    x: np.ndarray,
    odds: np.ndarray,
    windows: np.ndarray,
    adjustment: np.ndarray,
    leverage: np.ndarray,
    features: np.ndarray,
    ridge: float,
    clusters: np.ndarray,
    cluster_scores: np.ndarray,
) -> tuple[float, float, float, float]:
    """Test the last feature, with the others free. Overwrites `odds` and the features.

    Returns the signed root of the likelihood ratio, the information, the third cumulant of the
    score over its second, and the score's variance were the rows independent. `cluster_scores`
    gets each cluster's score.
    """
    last = len(features) - 1
    theta, miss, variance = np.zeros(last + 1), np.empty_like(odds), np.empty_like(odds)
    rows = (x, odds, windows, adjustment, miss, variance, np.empty(1))
    _update(rows, features)
    null = _maximise(rows, features, theta, last, ridge)
    feature = features[last]
    _residualise(features, variance, ridge)

    score = plain = information = alone = third = 0.0
    for row in range(len(x)):
        square = feature[row] * feature[row]
        score += (np.float32(x[row]) * miss[row] + adjustment[row]) * feature[row]
        plain += variance[row] * square
        information += variance[row] * square / (ONE - leverage[row])
        alone += miss[row] * (ONE - miss[row]) * square
        third += variance[row] * square * feature[row] * np.float32(x[row]) * (2 * miss[row] - ONE)
    if alone < 1e-6:
        return 0.0, 0.0, 0.0, 0.0

    # Scores less their share of the total, so that a true effect does not count as noise.
    cluster, run, squares = clusters[0], 0.0, 0.0
    slope = score / plain
    for row in range(len(x)):
        residual = np.float32(x[row]) * miss[row] + adjustment[row]
        term = feature[row] * (residual - slope * variance[row] * feature[row])
        if clusters[row] != cluster:
            cluster_scores[cluster] += run
            cluster, run = clusters[row], 0.0
        run += term
        squares += term * term
    cluster_scores[cluster] += run

    gain = _maximise(rows, features, theta, last + 1, ridge) - null
    root = np.sign(score) * np.sqrt(max(2 * gain, 0.0) * plain / information)
    return root, information, third / plain, squares * information / alone


@_inlined
def _maximise(
    rows: tuple, features: np.ndarray, theta: np.ndarray, n_free: int, ridge: float
) -> float:
    """Fit the first `n_free` of θ, and return the penalised log likelihood."""
    _, odds, windows, adjustment, _, _, in_windows = rows
    problem = rows, features, theta, n_free, ridge, np.empty_like(odds)
    total = damped_newton(problem, _direction, _largest_change, _move, TOLERANCE)
    for i in range(len(theta)):
        total += theta[i] * (_dot(features[i], adjustment) - ridge * theta[i] / 2)
    if len(windows):
        return total + in_windows[0]
    # One logarithm serves 24 rows: their product cannot overflow.
    for start in range(0, len(odds), 24):
        product = 1.0
        for row in range(start, min(start + 24, len(odds))):
            product *= 1.0 + odds[np.uint64(row)]
        total -= np.log(product)
    return total


@_inlined
def _update(rows: tuple, features: np.ndarray) -> None:
    """Bring what follows from the odds up to date."""
    x, odds, windows, _, miss, variance, in_windows = rows
    in_windows[0] = chances(x, odds, windows, miss, variance)
    for index in range(len(features)):
        centre_in_windows(features[index], variance, windows)


@_inlined
def _direction(problem: tuple) -> tuple[np.ndarray, float]:
    (x, _, _, adjustment, miss, variance, _), features, theta, n_free, ridge, residual = problem
    for row in range(len(x)):
        residual[row] = np.float32(x[row]) * miss[row] + adjustment[row]
    gradient = np.empty(n_free)
    for i in range(n_free):
        gradient[i] = _dot(features[i], residual) - ridge * theta[i]
    step = _solve(features, variance, ridge, gradient)
    gain = 0.0
    for i in range(n_free):
        gain += step[i] * gradient[i]
    return step, gain


@_inlined
def _largest_change(problem: tuple, step: np.ndarray) -> float:
    features, change = problem[1], problem[-1]
    for row in range(len(change)):
        change[row] = 0
    for i in range(len(step)):
        _add(change, np.float32(step[i]), features[i])
    largest = np.float32(0)
    for row in range(len(change)):
        largest = max(largest, abs(change[row]))
    return float(largest)


@_inlined
def _move(problem: tuple, step: np.ndarray, share: float, overshot: bool) -> None:
    x, odds, theta, change = problem[0][0], problem[0][1], problem[2], problem[-1]
    scale = np.float32(share)
    for i in range(len(step)):
        theta[i] += scale * step[i]
    for row in range(len(x)):
        factor = _small_exp(-np.float32(x[row]) * scale * change[row])
        odds[row] = min(odds[row] * factor, LARGEST_ODDS)
    _update(problem[0], problem[1])


@_inlined
def _residualise(features: np.ndarray, variance: np.ndarray, ridge: float) -> None:
    """Make the last feature orthogonal to the others."""
    last = len(features) - 1
    overlap = np.empty(last)
    for i in range(last):
        overlap[i] = _weighted_dot(features[i], features[last], variance)
    slopes = _solve(features, variance, ridge, overlap)
    for i in range(last):
        _add(features[last], np.float32(-slopes[i]), features[i])


@_inlined
def _solve(
    features: np.ndarray, variance: np.ndarray, ridge: float, target: np.ndarray
) -> np.ndarray:
    """Divide `target` by the information matrix of the first features, by Gaussian elimination."""
    size = len(target)
    system = np.empty((size, size + 1))
    for i in range(size):
        for j in range(i + 1):
            system[i, j] = system[j, i] = _weighted_dot(features[i], features[j], variance)
        system[i, i] += ridge + 1e-5 * system[i, i]  # outweighs the rounding of float32
        system[i, size] = target[i]
    for pivot in range(size):
        for i in range(size):
            if i != pivot:
                multiple = system[i, pivot] / system[pivot, pivot]
                for j in range(pivot, size + 1):
                    system[i, j] -= multiple * system[pivot, j]
    solution = np.empty(size)
    for i in range(size):
        solution[i] = system[i, size] / system[i, i]
    return solution


@_inlined
def _small_exp(value: np.float32) -> np.float32:
    """exp within a step's reach, as a polynomial, which the compiler can vectorise."""
    part, result = value / np.float32(8), ONE
    for power in range(7, 0, -1):
        result = ONE + result * part * np.float32(1 / power)
    for _ in range(3):
        result *= result
    return result


@_inlined
def _dot(first: np.ndarray, second: np.ndarray) -> float:
    total = np.float32(0)
    for row in range(len(first)):
        total += first[row] * second[row]
    return float(total)


@_inlined
def _weighted_dot(first: np.ndarray, second: np.ndarray, weights: np.ndarray) -> float:
    total = np.float32(0)
    for row in range(len(first)):
        total += first[row] * second[row] * weights[row]
    return float(total)


@_inlined
def _add(target: np.ndarray, multiple: np.float32, values: np.ndarray) -> None:
    for row in range(len(target)):
        target[row] += multiple * values[row]


@njit(cache=True, nogil=True)
def undecided_rows(x: np.ndarray, factors: np.ndarray, live: np.ndarray) -> np.ndarray:
    """Those of `live` that are left once no stratum of theirs has only one value of `x`."""
    seen, factor, settled = np.empty(2 * len(x), np.uint8), 0, 0
    while settled < len(factors):
        factor = (factor - 1) % len(factors)
        strata = factors[factor]
        seen[:] = 0
        for place in range(len(live)):
            row = np.uint64(live[place])
            seen[np.uint64(2 * strata[row] + (x[row] > 0))] = 1
        kept = np.uint64(0)
        for place in range(len(live)):
            live[kept] = live[place]
            stratum = np.uint64(2 * strata[np.uint64(live[place])])
            kept += seen[stratum] & seen[stratum + np.uint64(1)]
        settled = settled + 1 if kept == len(live) else 1
        live = live[:kept]
    return live.copy()


@njit(cache=True, nogil=True, error_model="numpy")
def fit_fields(
    x: np.ndarray, odds: np.ndarray, windows: np.ndarray, labels: np.ndarray, firsts: np.ndarray
) -> None:
    """Refit the additive fields by maximum likelihood, one factor at a time, updating `odds`."""
    sums = np.empty((firsts[-1], 4))
    factors = np.empty(2 * firsts[-1], np.float32)
    miss, variance = np.empty_like(odds), np.empty_like(odds)
    settled = 0
    for sweep in range(MOST_SWEEPS * len(labels)):
        factor = sweep % len(labels)
        strata, first, last = labels[factor], firsts[factor], firsts[factor + 1]
        for stratum in range(first, last):
            for column in range(4):
                sums[stratum, column] = 0
        chances(x, odds, windows, miss, variance)
        _sum_misses(x, miss, strata, sums)
        misfit = _field_steps(sums, first, last, factors, WINDOW_DAMPING if len(windows) else 1.0)
        for row in range(len(x)):
            side = np.uint64(2 * strata[row] + (x[row] > 0))
            odds[row] = min(odds[row] * factors[side], LARGEST_ODDS)
        # Newton's step leaves far less than the misfit that it met.
        settled = settled + 1 if misfit < 0.05 + 1e-4 * firsts[-1] else 0
        if settled >= max(1, len(labels) - 1) and sweep + 1 >= len(labels):
            return


@njit(cache=True, nogil=True, error_model="numpy")
def _sum_misses(x: np.ndarray, miss: np.ndarray, strata: np.ndarray, sums: np.ndarray) -> None:
    """By stratum: the chances of missing the rows of -1 and of +1, and those rows' variances."""
    for row in range(len(x)):
        side = np.uint64(x[row] > 0)
        sums[strata[row], side] += miss[row]
        sums[strata[row], side + np.uint64(2)] += miss[row] * (ONE - miss[row])


@njit(cache=True, nogil=True, error_model="numpy")
def _field_steps(
    sums: np.ndarray, first: int, last: int, factors: np.ndarray, damping: float
) -> float:
    """Newton's step for log(misses of +1 / misses of -1) = 0, as a factor on each side's odds."""
    misfit = 0.0
    for stratum in range(first, last):
        down, up = sums[stratum, 0], sums[stratum, 1]
        if down == 0 or up == 0:
            factors[2 * stratum] = factors[2 * stratum + 1] = 0
            misfit += down + up
            continue
        down_slope, up_slope = sums[stratum, 2], sums[stratum, 3]
        misfit += (up - down) ** 2 / (down_slope + up_slope + 1e-12)
        power = damping / max(down_slope / down + up_slope / up, 0.5)
        ratio = up / down
        step = 1 + power * (ratio - 1) if abs(ratio - 1) < 0.05 else ratio**power
        step = min(max(step, 1e-6), 1e6)
        factors[2 * stratum], factors[2 * stratum + 1] = step, 1 / step
    return misfit


@njit(cache=True, nogil=True, error_model="numpy")
def weigh(
    x: np.ndarray,
    odds: np.ndarray,
    windows: np.ndarray,
    labels: np.ndarray,
    corrections: np.ndarray,
    out: tuple,
) -> None:
    """Fill in the zeroed arrays of a `Weights`. `corrections` is each stratum's m/(m-1)."""
    residual, variance, leverage, adjustment, inverse_totals = out
    skew, ones = np.empty_like(odds), np.ones_like(odds)
    chances(x, odds, windows, residual, variance)
    for row in range(len(odds)):
        skew[row] = np.float32(x[row]) * (residual[row] - np.float32(0.5))  # ½ - μ
        residual[row] *= x[row]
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
    centre_in_windows(adjustment, ones, windows)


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
    windows: np.ndarray,
    labels: np.ndarray,
    firsts: np.ndarray,
) -> None:
    """Remove from each feature what the fields can express, by alternating weighted means."""
    means = np.empty(firsts[-1])
    for index in range(len(features)):
        feature = features[index]
        centre_in_windows(feature, variance, windows)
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
            centre_in_windows(feature, variance, windows)
            left -= removed
            is_exact = len(labels) == 1 and not len(windows)
            if is_exact or (sweep + 1 >= len(labels) and removed <= 0.01 * abs(left)):
                break
