"""The distribution of one count, which both methods share.

A count is masked to zero with probability `dropout` (the paper's p). Otherwise it is negative
binomial with mean `intensity` (λ) and the given `size`; an infinite size is the paper's Poisson.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Values = Array | float


class Prediction(NamedTuple):
    intensity: Array
    dropout: Array
    size: Values


def log_zero_probability(intensity: Array, size: Values = np.inf) -> Array:
    """log q, where q is the chance that a count is zero before masking."""
    return -intensity if np.all(np.isinf(size)) else -size * log1p(intensity / size)


def log1p(values: Array) -> Array:
    """Several times as fast as numpy's, which most processors cannot vectorise."""
    rounded = 1 + values
    return np.log(rounded) + (values - (rounded - 1)) / rounded


def false_zero_probability(intensity: Array, dropout: Values, size: Values = np.inf) -> Array:
    """The chance that an observed zero hides a count: p(1-q) / (p(1-q) + q)."""
    log_q = log_zero_probability(intensity, size)
    hidden = -dropout * np.expm1(log_q)
    return hidden / (hidden + np.exp(log_q) + np.finfo(hidden.dtype).tiny)


class CountTerms(NamedTuple):
    """log P(c) is `zero` for c = 0, and else `nonzero + c * per_count + count_constant(c)`."""

    zero: Array
    nonzero: Array
    per_count: Array


def count_terms(intensity: Array, dropout: Values, size: Values = np.inf) -> CountTerms:
    tiny = np.finfo(np.float64).tiny
    log_q = log_zero_probability(intensity, size)
    nonzero = np.log(1 - dropout + tiny) + log_q
    zero = np.log(dropout + np.exp(nonzero) + tiny)
    return CountTerms(zero, nonzero, np.log(intensity / (1 + intensity / size) + tiny))


def count_constant(counts: Array, size: Values = np.inf) -> Array:
    """The part of log P(c) that depends on neither λ nor p."""
    from scipy.special import gammaln

    constant = -gammaln(counts + 1.0)
    if np.all(np.isinf(size)):
        return constant
    return constant + gammaln(counts + size) - gammaln(size) - counts * np.log(size)


def log_probability(
    counts: Array, intensity: Array, dropout: Values, size: Values = np.inf
) -> Array:
    terms = count_terms(intensity, dropout, size)
    observed = terms.nonzero + counts * terms.per_count + count_constant(counts, size)
    return np.where(counts > 0, observed, terms.zero)


def negative_log_likelihood(counts: Array, intensity: Array, dropout: Array) -> float:
    """The paper's loss, summed over the pairs i < j of (cells, N, N) arrays."""
    i, j = np.triu_indices(counts.shape[-1], 1)
    upper = (array[..., i, j].astype(np.float64) for array in (counts, intensity, dropout))
    return -float(log_probability(*upper).sum())


def unmasked_probability(intensity: Array, dropout: Values, size: Values = np.inf) -> Array:
    """The chance that an observed zero was not masked."""
    unmasked = (1 - dropout) * np.exp(log_zero_probability(intensity, size))
    tiny = np.finfo(unmasked.dtype).tiny
    return (unmasked + tiny) / (unmasked + dropout + tiny)


def posterior_intensity(counts: Array, intensity: Array, dropout: Array, size: Values) -> Array:
    """The mean of a pair's own rate, given its count. A masked zero says nothing about it."""
    unmasked = np.maximum(counts > 0, unmasked_probability(intensity, dropout, size))
    return intensity * (1 + unmasked * (counts - intensity) / (intensity + size))


def scores(
    unmasked: Array, masked: Array, total: Array, intensity: Array, dropout: Values, size: Values
) -> tuple[Array, Array]:
    """Derivatives of the log-likelihood by log λ and by logit(1 - p).

    They are those of a pair whose expected numbers of `unmasked` and `masked` observations are
    known, and whose counts sum to `total`.
    """
    by_intensity = (total - unmasked * intensity) / (1 + intensity / size)
    return by_intensity, unmasked * dropout - masked * (1 - dropout)


def dropout_of(logit_kept: Array) -> Array:
    """p from the paper's θ = logit(1 - p)."""
    return 1 / (1 + np.exp(np.clip(logit_kept, -30, 30)))
