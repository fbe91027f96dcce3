import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tensift.zits import likelihood

intensities = st.floats(0.01, 30)
dropouts = st.floats(0.01, 0.95)
sizes = st.floats(0.3, 50) | st.just(np.inf)


def unmasked(intensity, size):
    if np.isinf(size):
        return stats.poisson(intensity)
    return stats.nbinom(size, size / (size + intensity))


@given(intensities, dropouts, sizes)
def test_probabilities_are_scipys_with_masking(intensity, dropout, size):
    counts = np.arange(40)
    expected = (1 - dropout) * unmasked(intensity, size).pmf(counts) + dropout * (counts == 0)
    found = likelihood.log_probability(counts, np.array([intensity]), dropout, size)
    np.testing.assert_allclose(np.exp(found), expected, rtol=1e-9)


@given(intensities, dropouts)
def test_poisson_calls_follow_the_papers_threshold(intensity, dropout):
    called = likelihood.false_zero_probability(np.array([intensity]), dropout) > 0.5
    assert called == (dropout > 1 / np.expm1(intensity))


def test_false_zeros_and_posterior_rates_match_simulated_draws():
    rng = np.random.default_rng(0)
    rate = rng.gamma(2, 3 / 2, 400_000)
    latent = rng.poisson(rate)
    observed = latent * (rng.random(len(rate)) > 0.3)
    model = np.array([3.0]), 0.3, 2.0
    truth = np.mean(latent[observed == 0] > 0)
    assert likelihood.false_zero_probability(*model) == pytest.approx(truth, abs=0.005)
    means = [rate[observed == count].mean() for count in range(5)]
    np.testing.assert_allclose(likelihood.posterior_intensity(np.arange(5), *model), means, 0.01)


def test_extreme_single_precision_values_stay_probabilities():
    intensity = np.array([0, 1e-30, 1e4, 1e4], np.float32)
    dropout = np.array([0.5, 0.5, 0.5, 0], np.float32)
    found = likelihood.false_zero_probability(intensity, dropout)
    np.testing.assert_allclose(found, [0, 0, 1, 0], atol=1e-6)
