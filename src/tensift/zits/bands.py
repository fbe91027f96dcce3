"""Maps in band form: element [..., i, d] is the pair of a chromosome's bins (i, i + d)."""

import numpy as np
from numba import njit
from numpy.lib.stride_tricks import sliding_window_view

from tensift.zits.likelihood import Array

Pairs = tuple[Array, Array]  # the i and the d of some elements; they broadcast
WIDEST_STEP = 8


def of_second_bin(values: Array, reach: int) -> Array:
    """A band that holds `values[..., i + d]`, and zeros past the chromosome's end."""
    padding = [(0, 0)] * (values.ndim - 1) + [(0, reach)]
    return sliding_window_view(np.pad(values, padding), reach + 1, axis=-1)


def modelled_pairs(mappable: Array, reach: int) -> Array:
    """A band that is true for pairs of two different mappable bins."""
    return mappable[:, None] & of_second_bin(mappable, reach) & (np.arange(reach + 1) > 0)


def _pairs(n_bins: int, reach: int) -> tuple[Array, ...]:
    return np.nonzero(of_second_bin(np.ones(n_bins, bool), reach))


def take_pairs(bands: Array, pairs: Pairs) -> Array:
    """`bands[:, i, d]`, but faster."""
    n_cells, n_bins, width = bands.shape
    return bands.reshape(n_cells, n_bins * width).take(pairs[0] * width + pairs[1], 1, mode="wrap")


def to_band(dense: Array, reach: int) -> Array:
    i, d = _pairs(dense.shape[-1], reach)
    band = np.zeros((*dense.shape[:-1], reach + 1), dense.dtype)
    band[..., i, d] = dense[..., i, i + d]
    return band


def to_dense(band: Array) -> Array:
    """Symmetric (..., bins, bins) maps, zero beyond the band."""
    n_bins, width = band.shape[-2:]
    i, d = _pairs(n_bins, width - 1)
    dense = np.zeros((*band.shape[:-1], n_bins), band.dtype)
    dense[..., i, i + d] = dense[..., i + d, i] = band[..., i, d]
    return dense


def spread(bands: Array, step: int) -> Array:
    """Sum each pair with those `step` bins away, with weights (½, 1, ½) along both of its bins.

    Steps of 1, 2, 4, ... in turn make a tent that doubles in width and keeps a height of 1.
    """
    return bands + neighbour_sums(bands, (step,), np.ones((1, 1, bands.shape[2])))[0]


def neighbour_sums(bands: Array, steps: tuple[int, ...], mixes: Array) -> Array:
    """What `spread` adds to each pair, after each of `steps` in turn, mixed into a few bands.

    `mixes` is (results, steps, distances).
    """
    bands, mixes = (np.ascontiguousarray(own, np.float32) for own in (bands, mixes))
    sums = np.empty((len(mixes), *bands.shape), np.float32)
    _add_neighbours(bands, np.array(steps), mixes, sums)
    return sums


@njit(cache=True, nogil=True)
def _add_neighbours(bands: Array, steps: Array, mixes: Array, sums: Array) -> None:
    # In a frame of zeros, a step is one long loop. Rows are too short for the vector units.
    _, n_bins, width = bands.shape
    stride = width + WIDEST_STEP
    first = WIDEST_STEP * stride
    along_second = np.zeros(n_bins * stride + 2 * first, np.float32)
    smooth = np.zeros((len(steps) + 1, len(along_second)), np.float32)
    for k in range(len(bands)):
        for i in range(n_bins):
            row = np.uint64(first + i * stride)
            for d in range(np.uint64(width)):
                smooth[0, row + d] = bands[k, i, d]
        for level, step in enumerate(steps):
            _blend(smooth[level], step, stride, along_second)
            # Moving the first bin up by one moves the distance down by one.
            _blend(along_second, step * (stride - 1), stride, smooth[level + 1])
        for mix in range(len(mixes)):
            for i in range(n_bins):
                row = np.uint64(first + i * stride)
                for d in range(np.uint64(width)):
                    sums[mix, k, i, d] = 0
                for level in range(len(steps)):
                    for d in range(np.uint64(width)):
                        around = smooth[level + 1, row + d] - smooth[0, row + d]
                        sums[mix, k, i, d] += mixes[mix, level, d] * around


@njit(cache=True, nogil=True)
def _blend(values: Array, shift: int, stride: int, out: Array) -> None:
    first = WIDEST_STEP * stride
    before, own, after = values[first - shift :], values[first:], values[first + shift :]
    inside = out[first:-first]
    for place in range(len(inside)):
        inside[place] = own[place] + np.float32(0.5) * (before[place] + after[place])
    for end in range(stride, len(inside) + 1, stride):
        for place in range(WIDEST_STEP):
            inside[np.uint64(end - WIDEST_STEP + place)] = 0
