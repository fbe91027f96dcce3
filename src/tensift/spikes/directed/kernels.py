"""The compiled fit of one correlogram. Plain loops, since these compile and run fastest."""

import numpy as np
from numba import njit

FLOOR = 0.05  # of the mean count, for any fitted one
ROUNDS = 3
PEAK, HUMP = 2, 2  # their places among the parts, and in the base


@njit(cache=True, nogil=True, error_model="numpy")
def fit_shapes(
    counts: np.ndarray, base: np.ndarray, ridge: np.ndarray, parts: tuple
) -> tuple[float, int, float]:
    """Poisson regression on `base` and the best shape of each part: two synapses and a peak.

    Rows with a `ridge` are random effects, so the deviance is that of the marginal likelihood.
    Also returns the shape and the height of the first part. The parts are float32.
    """
    n_base, n_lags = base.shape
    size = n_base + len(parts)
    # Each row is a weighted shape, then its prior, then the multiples of the shapes that it holds.
    basis, left = np.zeros((size, n_lags + 2 * size)), np.zeros(n_lags + 2 * size)
    root, fitted = np.empty(n_lags), np.empty(n_lags)
    probes = np.empty((size + 1, n_lags), np.float32)
    mean, chosen, volume = counts.sum() / n_lags, np.full(len(parts), -1), 0.0
    for lag in range(n_lags):
        fitted[lag] = (counts[lag] + mean) / 2
    ridge = ridge.copy()
    for turn in range(ROUNDS):
        # Shared state makes no hollow, and one would let inhibition pass for the opposite synapse.
        if turn and left[n_lags + size + HUMP] > 0:
            ridge[HUMP] = 1e6
        for lag in range(n_lags):
            root[lag] = 1 / np.sqrt(fitted[lag])
        volume = 0.0
        for place in range(n_base):
            length = _orthogonal(base[place], root, ridge[place], place, basis, basis[place])
            volume += np.log(length**2 / ridge[place]) if ridge[place] else 0.0
            _weighted(basis[place], root, probes[place])
        # Each part picks its shape given the others. The last turn only fits.
        for part in range(len(parts) + 1):
            if part < len(parts) and not len(parts[part]):
                continue
            filled = n_base
            for other in range(len(parts)):
                if other != part and chosen[other] >= 0:
                    for lag in range(n_lags):
                        fitted[lag] = parts[other][chosen[other], lag]
                    _orthogonal(fitted, root, 0.0, filled, basis, basis[filled])
                    _weighted(basis[filled], root, probes[filled])
                    filled += 1
            length = _orthogonal(counts, root, 0.0, filled, basis, left)
            if part < len(parts):
                _weighted(left, root, probes[filled])
                chosen[part] = _best_shape(parts[part], root, probes[: filled + 1], part == PEAK)
        for lag in range(n_lags):
            fitted[lag] = max(counts[lag] - length * left[lag] / root[lag], FLOOR * mean)
    deviance = volume + length**2 * _dot(left[n_lags:], left[n_lags:], size)
    for lag in range(n_lags):
        count = counts[lag]
        deviance += 2 * (count * np.log((count + 1e-12) / fitted[lag]) - count + fitted[lag])
    return deviance, chosen[0], -length * left[n_lags + size + n_base]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _orthogonal(
    shape: np.ndarray,
    root: np.ndarray,
    ridge: float,
    place: int,
    basis: np.ndarray,
    row: np.ndarray,
) -> float:
    """Make `row` the unit vector of what the rows before `place` lack, and return its length."""
    n_lags, size = len(shape), len(basis)
    for lag in range(n_lags):
        row[lag] = shape[lag] * root[lag]
    for column in range(n_lags, len(row)):
        row[column] = 0
    if place < size:
        row[n_lags + place], row[n_lags + size + place] = np.sqrt(ridge), 1
    for earlier in range(place):
        other = basis[earlier]
        overlap = _dot(row, other, n_lags + size)
        for column in range(len(row)):
            row[column] -= overlap * other[column]
    length = np.sqrt(_dot(row, row, n_lags + size)) + 1e-9
    for column in range(len(row)):
        row[column] *= 1 / length
    return length


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _best_shape(shapes: np.ndarray, root: np.ndarray, probes: np.ndarray, is_peak: bool) -> int:
    """That which explains most of the last probe, beyond the others. No peak is a trough."""
    overlaps, chosen, best = shapes @ probes.T, -1, 0.0
    for shape in range(len(shapes)):
        own, square = shapes[shape], 0.0
        for lag in range(len(root)):
            square += (own[lag] * root[lag]) ** 2
        for earlier in range(len(probes) - 1):
            square -= overlaps[shape, earlier] ** 2
        z = overlaps[shape, -1] / np.sqrt(max(square, 1e-12))
        if (z := z if is_peak else abs(z)) > best:
            chosen, best = shape, z
    return chosen


@njit(fastmath=True, forceinline=True)
def _weighted(row: np.ndarray, root: np.ndarray, probe: np.ndarray) -> None:
    for lag in range(len(root)):
        probe[lag] = row[lag] * root[lag]


@njit(fastmath=True, forceinline=True)
def _dot(first: np.ndarray, second: np.ndarray, size: int) -> float:
    total = 0.0
    for place in range(size):
        total += first[place] * second[place]
    return total
