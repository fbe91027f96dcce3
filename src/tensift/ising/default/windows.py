"""The compiled likelihood of a node's rows, given the total of each of its windows.

A window is too short a loop for a processor's vector units. So windows with the same size and total
form a block, which holds their first rows, then their second rows, and so on. `windows` has a row
for each block: where it starts, the size and number of its windows, and their rows of +1.
"""

import numpy as np
from numba import njit

WIDEST_WINDOW = 64  # rows; a field serves a wider one as well
LANES = 256  # windows in a block
NO_WINDOWS = np.zeros((0, 4), np.int64)
ONE, LEAST_ODDS = np.float32(1), np.float32(1e-12)

_compiled = njit(cache=True, nogil=True, fastmath=False, error_model="numpy")


def in_blocks(x: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The order of rows that puts their runs of one label in blocks, and those blocks."""
    starts = np.flatnonzero(np.diff(labels, prepend=-1))
    sizes, ups = np.diff(starts, append=len(x)), np.add.reduceat(x > 0, starts, dtype=np.int64)
    kinds = (sizes * (WIDEST_WINDOW + 1) + ups).astype(np.uint16)
    by_kind = np.argsort(kinds, kind="stable")
    order, windows, filled = np.empty(len(x), np.int64), [], 0
    for alike in np.split(by_kind, np.flatnonzero(np.diff(kinds[by_kind])) + 1):
        size = sizes[alike[0]]
        for first in range(0, len(alike), LANES):
            rows = starts[alike[first : first + LANES]] + np.arange(size)[:, None]
            order[filled : filled + rows.size] = rows.ravel()
            windows.append((filled, *rows.shape, ups[alike[0]]))
            filled += rows.size
    return order, np.array(windows)


@_compiled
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


@_compiled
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


@_compiled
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
