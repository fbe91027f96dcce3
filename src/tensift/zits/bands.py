"""Maps in band form: element [..., i, d] is the pair of a chromosome's bins (i, i + d)."""

import numpy as np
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
