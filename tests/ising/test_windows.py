from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tensift.ising.default import kernels, windows


@given(seed=st.integers(0, 1000), widest=st.integers(1, 9), n_windows=st.sampled_from([1, 40, 600]))
def test_chances_given_totals_equal_those_of_all_arrangements(seed, widest, n_windows):
    rng = np.random.default_rng(seed)
    labels = np.arange(n_windows).repeat(rng.integers(1, widest + 1, n_windows))
    x = rng.choice(np.array([-1, 1], np.int8), len(labels))
    log_odds = rng.normal(0, 2, len(labels))
    expected, log_likelihood = np.empty(len(x)), 0.0
    for rows in np.split(np.arange(len(x)), np.flatnonzero(np.diff(labels)) + 1):
        ways = np.array([np.isin(rows, own) for own in combinations(rows, np.sum(x[rows] > 0))])
        weights = np.exp(ways @ log_odds[rows])
        expected[rows] = weights @ (ways != (x[rows] > 0)) / weights.sum()
        log_likelihood += log_odds[rows] @ (x[rows] > 0) - np.log(weights.sum())

    order, blocks = windows.in_blocks(x, labels)
    miss, variance = np.empty((2, len(x)), np.float32)
    odds = np.exp(-x * log_odds).astype(np.float32)
    found = kernels.given_totals(x[order], odds[order], blocks, miss, variance)
    assert sorted(order) == list(range(len(x)))
    assert miss == pytest.approx(expected[order], abs=1e-5)
    assert found == pytest.approx(log_likelihood, rel=1e-5, abs=1e-5)

    values, weights = rng.random((2, len(x)), np.float32) + 1
    means = np.bincount(labels[order], values * weights) / np.bincount(labels[order], weights)
    centred = values - means[labels[order]]
    kernels.centre_in_windows(values, weights, blocks)
    assert values == pytest.approx(centred, abs=1e-5)
