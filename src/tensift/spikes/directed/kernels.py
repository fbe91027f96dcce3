"""The compiled fit of one correlogram. Plain loops, since these compile and run fastest.

Each round is a weighted regression, solved by Cholesky's method. The factor has a column for every
shape, and so also tells what each of them would add.
"""

import numpy as np
from numba import njit

FLOOR = 0.05  # of the mean count, for any fitted one
ROUNDS = 3
PEAK, HUMP = 2, 2  # their places among the parts, and in the base

_inlined = njit(fastmath=True, error_model="numpy", forceinline=True)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def fit_shapes(
    counts: np.ndarray, base: np.ndarray, ridge: np.ndarray, parts: tuple
) -> tuple[float, int, float]:
    """Poisson regression on `base` and the best shape of each part: two synapses and a peak.

    Rows with a `ridge` are random effects, so the deviance is that of the marginal likelihood.
    Also returns the shape and the height of the first part. `base` starts with a constant.
    """
    n_base, n_lags = base.shape
    mean = counts.sum() / n_lags  # set apart from the counts, which then lose little to rounding
    shapes, starts = _stacked(base, counts - mean, parts)
    size, chosen = n_base + len(parts), np.full(len(parts), -1)
    ridge, terms, heights = ridge.copy(), np.arange(size), np.zeros(size)
    weights, weighted = np.empty(n_lags, np.float32), np.empty((size + 1, n_lags), np.float32)
    # The products of all shapes with the base, the counts, and then the shape of each part.
    products, factor = np.empty((size + 1, len(shapes)), np.float32), np.empty((size, len(shapes)))
    fitted = np.empty(n_lags)
    for lag in range(n_lags):
        fitted[lag] = (counts[lag] + mean) / 2
    for _ in range(ROUNDS):
        # Shared state makes no hollow, and one would let inhibition pass for the opposite synapse.
        if heights[HUMP] < 0:
            ridge[HUMP] = 1e6
        for lag in range(n_lags):
            weights[lag] = 1 / fitted[lag]
        for row in range(size + 1):
            shape = row if row <= n_base else max(chosen[row - n_base - 1], 0)
            for lag in range(n_lags):
                weighted[row, lag] = shapes[shape, lag] * weights[lag]
        np.dot(weighted, shapes.T, products)
        for row in range(n_base):
            _add_term(products, row, row, ridge[row], row, factor)
        # Each part picks its shape given the others. The last turn only fits.
        for part in range(len(parts) + 1):
            if part < len(parts) and not len(parts[part]):
                continue
            filled = n_base
            for other in range(len(parts)):
                if other != part and chosen[other] >= 0:
                    terms[filled] = chosen[other]
                    _add_term(products, n_base + 1 + other, chosen[other], 0.0, filled, factor)
                    filled += 1
            if part == len(parts):
                break
            span = starts[part], starts[part + 1]
            best = _best_shape(shapes, span, weights, products, factor, n_base, filled, part)
            if best >= 0 and best != chosen[part]:
                for shape in range(len(shapes)):
                    products[n_base + 1 + part, shape] = _product(shapes, best, shape, weights)
            chosen[part] = best
        _solve(factor, terms, filled, n_base, heights)
        for lag in range(n_lags):
            fitted[lag] = mean
        for place in range(filled):
            for lag in range(n_lags):
                fitted[lag] += heights[place] * shapes[terms[place], lag]
        for lag in range(n_lags):
            fitted[lag] = max(fitted[lag], FLOOR * mean)
    deviance = 0.0
    for row in range(n_base):
        if ridge[row]:
            deviance += np.log(factor[row, row] ** 2 / ridge[row]) + ridge[row] * heights[row] ** 2
    for lag in range(n_lags):
        count = counts[lag]
        deviance += 2 * (count * np.log((count + 1e-12) / fitted[lag]) - count + fitted[lag])
    return deviance, max(chosen[0] - starts[0], -1), float(heights[n_base])


@njit(cache=True, nogil=True, fastmath=True)
def echo_matrix(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """From each lag to each lag: a pair of spikes, and its echoes by one rhythm or by both."""
    size = len(first)
    echo, matrix = np.zeros(2 * size - 1), np.empty((size, size), np.float32)
    for lag in range(size):
        echo[size // 2 + lag] += first[lag] + second[lag]
        later = echo[lag:]
        for other in range(size):
            later[other] += first[lag] * second[other]
    echo[size - 1] += 1
    for lag in range(size):
        shifted = echo[size - 1 - lag :]
        for other in range(size):
            matrix[lag, other] = shifted[other]
    return matrix


@_inlined
def _stacked(base: np.ndarray, counts: np.ndarray, parts: tuple) -> tuple[np.ndarray, np.ndarray]:
    """The base, the counts and the parts as one table, and the row at which each part starts."""
    starts = np.full(len(parts) + 1, len(base) + 1)
    for part in range(len(parts)):
        starts[part + 1] = starts[part] + len(parts[part])
    shapes = np.empty((starts[-1], len(counts)), np.float32)
    _copy(base, shapes, 0)
    _copy(counts.reshape(1, -1), shapes, len(base))
    for part in range(len(parts)):
        _copy(parts[part], shapes, starts[part])
    return shapes, starts


@_inlined
def _copy(rows: np.ndarray, table: np.ndarray, start: int) -> None:
    for row in range(len(rows)):
        for lag in range(rows.shape[1]):
            table[start + row, lag] = rows[row, lag]


@_inlined
def _add_term(
    products: np.ndarray, row: int, shape: int, ridge: float, place: int, factor: np.ndarray
) -> None:
    """Make `shape`, whose products are in `row`, the term after those before `place`."""
    for column in range(factor.shape[1]):
        factor[place, column] = products[row, column]
    # The rest outweighs the rounding of float32, should the others express this shape.
    factor[place, shape] += ridge + 1e-6 * products[row, shape] + 1e-30
    for earlier in range(place):
        overlap = factor[earlier, shape]
        for column in range(factor.shape[1]):
            factor[place, column] -= overlap * factor[earlier, column]
    scale = 1 / np.sqrt(factor[place, shape])
    for column in range(factor.shape[1]):
        factor[place, column] *= scale


@_inlined
def _best_shape(
    shapes: np.ndarray,
    span: tuple[int, int],
    weights: np.ndarray,
    products: np.ndarray,
    factor: np.ndarray,
    counts: int,
    filled: int,
    part: int,
) -> int:
    """That which explains most of the row `counts`, beyond the terms. No peak is a trough."""
    chosen, best = -1, 0.0
    for shape in range(*span):
        square, overlap = _product(shapes, shape, shape, weights), products[counts, shape]
        for place in range(filled):
            square -= factor[place, shape] ** 2
            overlap -= factor[place, shape] * factor[place, counts]
        gain = overlap**2 / max(square, 1e-12)
        if gain > best and (overlap > 0 or part != PEAK):
            chosen, best = shape, gain
    return chosen


@_inlined
def _product(shapes: np.ndarray, one: int, other: int, weights: np.ndarray) -> float:
    total = np.float32(0)
    for lag in range(len(weights)):
        total += shapes[one, lag] * shapes[other, lag] * weights[lag]
    return float(total)


@_inlined
def _solve(
    factor: np.ndarray, terms: np.ndarray, filled: int, counts: int, heights: np.ndarray
) -> None:
    for place in range(len(heights) - 1, -1, -1):
        left = 0.0
        if place < filled:
            left = factor[place, counts]
            for later in range(place + 1, filled):
                left -= factor[place, terms[later]] * heights[later]
            left /= factor[place, terms[place]]
        heights[place] = left
