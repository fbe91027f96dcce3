"""Smoothing of maps in band form."""

import numpy as np
from numba import njit

from tensift.zits.likelihood import Array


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
