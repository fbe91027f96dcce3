"""Whether a zero would be a contact if the cell were sequenced more deeply.

That depends on the rates of the pairs that are zero, which the counts of 1 and 2 among similar
pairs reveal (Good and Turing). Large counts say little of them, and so take no part.
"""

from collections.abc import Sequence

import numpy as np

from tensift.zits.likelihood import Array, Prediction, log_zero_probability, unmasked_probability

N_COVARIATES = 4
PRIOR_SD = 0.5
LEAST_RATE = 0.01  # below it, a pair's rate and shape keep their ratio to the model's


def seen_if_deeper(prediction: Prediction, factor: float, slopes: Array | None) -> Array:
    """The probability that a zero would be a contact, unmasked and at `factor` times the depth."""
    intensity, _, size = prediction
    unmasked = unmasked_probability(*prediction)
    rate, spread = _rates_of_zeros(intensity, size, _covariates(intensity, size), slopes)
    # A library holds finitely many molecules, so the yield of more reads levels off.
    further = (factor - 1) * rate / (1 + (factor - 1) * spread / 2)
    afresh = log_zero_probability(factor * intensity, size)
    return unmasked * (1 - np.exp(-further)) + (1 - unmasked) * (1 - np.exp(afresh))


def fit_slopes(count: Array, weight: Array, prediction: Prediction) -> Array:
    """(2, covariates) corrections of the rates' log mean and log dispersion, by the likelihood."""
    from scipy.optimize import minimize

    low = count <= 2
    weight = weight / (weight[count > 0].mean() if count.any() else 1)
    weight = np.where(count > 0, weight, weight * unmasked_probability(*prediction))[low]
    intensity, size = prediction.intensity[low], np.asarray(prediction.size)[low]
    covariates, count = np.array(np.broadcast_arrays(*_covariates(intensity, size))), count[low]

    def loss(slopes: Array) -> tuple[float, Array]:
        rate, spread = _rates_of_zeros(intensity, size, covariates, slopes.reshape(2, -1))
        odds = np.array([np.ones(len(rate)), rate, rate * (rate + spread) / 2]) + 1e-300
        chances = odds / odds.sum(axis=0)
        ones, twos = (count == 1) - chances[1], (count == 2) - chances[2]
        scores = np.array([ones + 2 * twos, twos * spread / (rate + spread + 1e-300)])
        fit = weight @ np.log(np.choose(count.astype(int), chances))
        pull = slopes / PRIOR_SD**2
        return slopes @ pull / 2 - fit, pull - ((scores * weight) @ covariates.T).ravel()

    start, bounds = np.zeros(2 * N_COVARIATES), [(-3, 3)] * (2 * N_COVARIATES)
    return minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x.reshape(2, -1)


def _covariates(intensity: Array, size: Array | float) -> list[Array | float]:
    saturation = 1 + intensity / size
    log_size = np.log(np.minimum(size, 1e3), dtype=intensity.dtype)
    return [1.0, np.log(intensity / saturation + LEAST_RATE), log_size, np.log(saturation)]


def _rates_of_zeros(
    intensity: Array, size: Array | float, covariates: Sequence | Array, slopes: Array | None
) -> tuple[Array, Array]:
    """Their mean, and their variance over their mean."""
    rate, dispersion = intensity / (1 + intensity / size), 1 / size
    if slopes is not None:
        by_rate, by_dispersion = (
            np.exp(sum(slope * own for slope, own in zip(row, covariates, strict=True)))
            for row in slopes.tolist()
        )
        rate, dispersion = rate * by_rate, dispersion * by_dispersion
    return rate, rate * dispersion
