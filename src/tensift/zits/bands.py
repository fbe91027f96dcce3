"""Maps in band form: element [..., i, d] is the pair of a chromosome's bins (i, i + d)."""

import numpy as np
from numba import njit
from numpy.lib.stride_tricks import sliding_window_view

from tensift.zits.likelihood import Array


def of_second_bin(values: Array, reach: int) -> Array:
    """A band that holds `values[..., i + d]`, and zeros past the chromosome's end."""
    padding = [(0, 0)] * (values.ndim - 1) + [(0, reach)]
    return sliding_window_view(np.pad(values, padding), reach + 1, axis=-1)


def modelled_pairs(mappable: Array, reach: int) -> Array:
    """A band that is true for pairs of two different mappable bins."""
    return mappable[:, None] & of_second_bin(mappable, reach) & (np.arange(reach + 1) > 0)


def _pairs(n_bins: int, reach: int) -> tuple[Array, ...]:
    return np.nonzero(of_second_bin(np.ones(n_bins, bool), reach))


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
    bands = np.ascontiguousarray(bands, np.float32)
    smooth = np.empty_like(bands)
    _spread(bands, step, np.empty(bands.shape[1:], np.float32), smooth)
    return smooth


@njit(cache=True, nogil=True)
def _spread(bands: Array, step: int, along_second: Array, smooth: Array) -> None:
    n_bins = len(along_second)
    for k in range(len(bands)):
        for i in range(n_bins):
            _blend(bands[k, i], bands[k, i], bands[k, i], step, along_second[i])
        for i in range(n_bins):
            # Moving the first bin up by one moves the distance down by one.
            before = along_second[i - step] if i >= step else along_second[i, :0]
            after = along_second[i + step] if i + step < n_bins else along_second[i, :0]
            _blend(along_second[i], before, after, step, smooth[k, i])


@njit(cache=True, nogil=True, inline="always")
def _blend(own: Array, farther: Array, nearer: Array, step: int, out: Array) -> None:
    half = np.float32(0.5)
    for d in range(len(own)):
        out[d] = own[d]
    source = farther[step:]
    for d in range(len(source)):
        out[d] += half * source[d]
    target = out[step:]
    for d in range(len(nearer) - step):
        target[d] += half * nearer[d]
