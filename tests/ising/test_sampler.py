from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import chdtrc, softmax

from tensift import InputError, sample_ising
from tensift.ising.hypergraphs import node_degrees, random_regular, signed_couplings


def exact_probabilities(couplings, fields):
    states = np.array(list(product([-1, 1], repeat=len(fields))))
    energy = states @ fields + sum(w * states[:, e].prod(axis=1) for e, w in couplings.items())
    return softmax(energy)


def p_value_of_fit(x, probabilities):
    codes = (x > 0) @ 2 ** np.arange(x.shape[1])[::-1]
    observed, expected = np.bincount(codes, minlength=len(probabilities)), len(x) * probabilities
    rare = expected < 10
    observed = np.append(observed[~rare], observed[rare].sum())
    expected = np.append(expected[~rare], expected[rare].sum())
    return chdtrc(len(observed) - 1, ((observed - expected) ** 2 / np.maximum(expected, 10)).sum())


edges = st.sets(st.integers(0, 5), min_size=1, max_size=5).map(lambda nodes: tuple(sorted(nodes)))
weights = st.floats(-0.7, 0.7)


@given(st.dictionaries(edges, weights, max_size=7), st.lists(weights, min_size=6, max_size=6))
def test_rows_follow_the_enumerated_distribution(couplings, fields):
    x = sample_ising(couplings, 6, 20_000, fields, random_state=0)
    assert p_value_of_fit(x, exact_probabilities(couplings, np.array(fields))) > 1e-5


def test_a_slowly_mixing_model_gets_more_sweeps():
    couplings = {(i, j): 0.45 for i in range(5) for j in range(i)}
    exact = exact_probabilities(couplings, np.full(5, 0.1))
    assert p_value_of_fit(sample_ising(couplings, 5, 20_000, 0.1, 0), exact) > 1e-3
    assert p_value_of_fit(sample_ising(couplings, 5, 20_000, 0.1, 0, sweeps=8), exact) < 1e-9


def test_frozen_chains_warn():
    with pytest.warns(UserWarning, match="still remember"):
        sample_ising({(0, 1): 8.0}, 2, 10, random_state=0)


def test_rows_are_independent():
    x = sample_ising({(0, 1): 1.5}, 2, 40_000, random_state=1)[:, 0]
    assert all(abs(np.mean(x[lag:] * x[:-lag])) < 0.02 for lag in (1, 2, 256))


def test_each_row_can_have_its_own_fields():
    fields = np.repeat([[-1.0, 0.0], [0.5, 2.0]], 10_000, axis=0)
    means = sample_ising({}, 2, 20_000, fields, random_state=0).reshape(2, -1, 2).mean(axis=1)
    np.testing.assert_allclose(means, np.tanh([[-1.0, 0.0], [0.5, 2.0]]), atol=0.03)


def test_the_seed_fixes_the_rows_on_any_number_of_threads(monkeypatch):
    draws = []
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        draws.append(sample_ising({(0, 1, 2): 0.4}, 4, 1000, random_state=5))
    np.testing.assert_array_equal(*draws)


@pytest.mark.parametrize(
    ("couplings", "fields", "cause"),
    [
        ({(0, 3): 0.1}, None, "from 0 to 2"),
        ({(1, 1): 0.1}, None, "distinct"),
        ({(0, 1): np.nan}, None, "finite"),
        ({(0, 1): 1e3}, None, "limit"),
        ({}, [0.1, 0.2], "shape"),
    ],
)
def test_bad_models_are_refused(couplings, fields, cause):
    with pytest.raises(InputError, match=cause):
        sample_ising(couplings, 3, 10, fields)


@given(st.integers(10, 40), st.integers(2, 5), st.integers(1, 5), st.integers(0, 99))
def test_random_hypergraphs_are_regular_and_simple(n_nodes, order, degree, seed):
    edges = random_regular(n_nodes, order, degree, seed)
    assert len(set(edges)) == n_nodes * degree // order
    assert all(len(set(edge)) == order for edge in edges)
    assert node_degrees(edges, n_nodes).max() <= degree
    assert {abs(w) for w in signed_couplings(edges, 0.3, seed).values()} == {0.3}
