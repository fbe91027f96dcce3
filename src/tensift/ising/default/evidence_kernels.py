"""Damped Newton, and the compiled likelihood-ratio test of one feature in a node's regression."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit

ONE = np.float32(1)
LARGEST_STEP = 2.5  # of any row's log odds
LARGEST_ODDS = np.float32(1e12)
TOLERANCE = 0.01
MOST_STEPS = 50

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


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def test_last_feature(
    x: np.ndarray,
    odds: np.ndarray,
    adjustment: np.ndarray,
    leverage: np.ndarray,
    features: np.ndarray,
    ridge: float,
    clusters: np.ndarray,
    cluster_scores: np.ndarray,
) -> tuple[float, float, float, float]:
    """Test the last feature, with the others free. Overwrites `odds` and that feature.

    Returns the signed root of the likelihood ratio, the information, the third cumulant of the
    score over its second, and the rows' sum of squared scores. `cluster_scores` gets their sums.
    """
    last = len(features) - 1
    theta = np.zeros(last + 1)
    residual, variance = np.empty_like(odds), np.empty_like(odds)
    rows = (x, odds, adjustment, residual, variance)
    unclaimed = _maximise(rows, features, theta, last, ridge, 0.0)
    null = _objective(odds, adjustment, features, theta, ridge) + unclaimed
    feature = features[last]
    _residualise(features, variance, ridge)

    score = plain = information = third = size = 0.0
    for row in range(len(x)):
        term = variance[row] * feature[row] * feature[row]
        score += residual[row] * feature[row]
        plain += term
        information += term / (ONE - leverage[row])
        skew = term * feature[row] * np.float32(x[row]) * (odds[row] - ONE) / (odds[row] + ONE)
        third += skew
        size += abs(skew)
    if plain < 1e-6:
        return 0.0, 0.0, 0.0, 0.0

    # Scores less their share of the total, so that a true effect does not count as noise.
    cluster, run, squares = clusters[0], 0.0, 0.0
    slope = score / plain
    for row in range(len(x)):
        term = feature[row] * (residual[row] - slope * variance[row] * feature[row])
        if clusters[row] != cluster:
            cluster_scores[cluster] += run
            cluster, run = clusters[row], 0.0
        run += term
        squares += term * term
    cluster_scores[cluster] += run

    # A continuity correction of half a coincidence: without it, rare nodes pass too often.
    half_step = 0.5 * size / plain
    root = 0.0
    if abs(score) > half_step:
        sign = 1.0 if score > 0 else -1.0
        unclaimed = _maximise(rows, features, theta, last + 1, ridge, sign * half_step)
        gain = _objective(odds, adjustment, features, theta, ridge) + unclaimed - null
        gain -= sign * half_step * theta[last]
        root = sign * np.sqrt(max(2 * gain, 0.0) * plain / information)
    return root, information, third / plain, squares


@_inlined
def _maximise(
    rows: tuple, features: np.ndarray, theta: np.ndarray, n_free: int, ridge: float, toll: float
) -> float:
    """Fit the first `n_free` of θ, the last of which pays `toll` for each unit."""
    problem = rows, features, theta, n_free, ridge, toll, np.empty_like(rows[1])
    return damped_newton(problem, _direction, _largest_change, _move, TOLERANCE)


@_inlined
def _direction(problem: tuple) -> tuple[np.ndarray, float]:
    (x, odds, adjustment, residual, variance), features, theta, n_free, ridge, toll, _ = problem
    for row in range(len(x)):
        hit = ONE / (ONE + odds[row])
        residual[row] = np.float32(x[row]) * odds[row] * hit + adjustment[row]
        variance[row] = odds[row] * hit * hit
    gradient = np.empty(n_free)
    for i in range(n_free):
        gradient[i] = _dot(features[i], residual) - ridge * theta[i] - toll * (i == n_free - 1)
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
def _objective(
    odds: np.ndarray, adjustment: np.ndarray, features: np.ndarray, theta: np.ndarray, ridge: float
) -> float:
    total = 0.0
    for i in range(len(theta)):
        total += theta[i] * (_dot(features[i], adjustment) - ridge * theta[i] / 2)
    # One logarithm serves 24 rows: their product cannot overflow.
    for start in range(0, len(odds), 24):
        product = 1.0
        for row in range(start, min(start + 24, len(odds))):
            product *= 1.0 + odds[np.uint64(row)]
        total -= np.log(product)
    return total


@_inlined
def _small_exp(value: np.float32) -> np.float32:
    """exp within a step's reach, as a polynomial, which the compiler can vectorise."""
    part = value / 8
    result = 1 + part * (1 + part * (1 / 2 + part * (1 / 6 + part * (1 / 24 + part / 120))))
    result += part**6 * (1 / 720 + part / 5040)
    return np.float32(result**8)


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
