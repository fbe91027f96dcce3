from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from tensift import InputError, nodewise_lasso_path, sample_ising
from tensift.ising.hypergraphs import random_regular, signed_couplings
from tensift.ising.paper import lasso
from tensift.ising.paper.lasso import fit_nodewise, merge_nodes


def planted(n_nodes, order, n_rows, seed=0):
    couplings = signed_couplings(random_regular(n_nodes, order, 3, seed), 0.3, seed)
    return couplings, sample_ising(couplings, n_nodes, n_rows, random_state=seed)


def design(x, node, order):
    sets = list(combinations([i for i in range(x.shape[1]) if i != node], order - 1))
    return sets, x[:, sets].prod(axis=2).astype(float)


def objective(features, target, b, penalty):
    return np.logaddexp(0, -target * (features @ b)).mean() + penalty * np.abs(b).sum()


def worst_violation(x, order, lambdas):
    """How far the path is from the optimality conditions, over all candidates, as a share of λ."""
    worst = 0
    for penalty, nodes in zip(lambdas, nodewise_lasso_path(x, order, lambdas), strict=True):
        for node, coefficients in enumerate(nodes):
            sets, features = design(x, node, order)
            assert set(coefficients) <= set(sets)
            b = np.array([coefficients.get(s, 0.0) for s in sets])
            pull = (x[:, node] * expit(-x[:, node] * (features @ b))) @ features / len(x)
            off = np.where(b == 0, np.abs(pull) - penalty, np.abs(pull - penalty * np.sign(b)))
            worst = np.maximum(worst, off.max() / penalty)
    return worst


@pytest.mark.parametrize("order", [2, 3, 4, 5])
def test_objective_equals_scikit_learns(order):
    _, x = planted(10, order, 333)
    lambdas = [0.1, 0.02, 0.05]
    for penalty, nodes in zip(lambdas, nodewise_lasso_path(x, order, lambdas), strict=True):
        for node in (0, 4, 9):
            sets, features = design(x, node, order)
            peer = LogisticRegression(
                l1_ratio=1, alpha=len(x) * penalty, solver="newton-cd", fit_intercept=False,
                tol=1e-9, max_iter=1000, random_state=0,
            ).fit(features, x[:, node])  # fmt: skip
            ours = np.array([nodes[node].get(s, 0.0) for s in sets])
            values = [objective(features, x[:, node], b, penalty) for b in (ours, peer.coef_[0])]
            assert values[0] == pytest.approx(values[1], abs=1e-9)


@given(
    st.integers(1, 200),
    st.integers(6, 10),
    st.integers(2, 5),
    st.sampled_from([0.03, 0.2, 0.5]),
    st.lists(st.floats(0.003, 0.6), min_size=1, max_size=3),
)
def test_any_table_reaches_the_optimum(n_rows, n_nodes, order, share, lambdas):
    x = np.where(np.random.default_rng(n_rows).random((n_rows, n_nodes)) < share, 1, -1)
    assert worst_violation(x, order, lambdas) < 3e-5


@pytest.mark.parametrize("order", [2, 3, 4])
def test_constant_duplicated_and_predictable_columns_reach_a_finite_optimum(order):
    _, x = planted(10, 3, 300)
    x[:, 0], x[:, 1], x[:, 2], x[:, 3] = 1, -1, x[:, 4], x[:, 5 : 4 + order].prod(axis=1)
    assert worst_violation(x, order, [0.2, 0.01, 0.001]) < 3e-5


def test_many_rows_with_few_distinct_margins_reach_the_optimum():
    # Rounding errors do not average out here, as they do over many margins.
    couplings = {(end, middle): 0.5 for end in (0, 1) for middle in range(2, 6)}
    x = sample_ising(couplings, 6, 20_000, random_state=0)
    assert worst_violation(x, 2, np.geomspace(0.4, 0.007, 25)) < 3e-5


def test_single_tails_reach_the_optimum_too(monkeypatch):
    monkeypatch.setattr(lasso, "TAIL_BYTES", 0)
    assert worst_violation(planted(36, 3, 200)[1], 3, [0.1, 0.06]) < 3e-5


def test_coding_and_threads_do_not_change_the_path(monkeypatch):
    _, x = planted(12, 3, 500)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    expected = nodewise_lasso_path(x, 3, [0.05])
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert nodewise_lasso_path(x > 0, 3, [0.05]) == expected


def test_bic_recovers_planted_signs():
    truth, x = planted(16, 4, 6000)
    found = fit_nodewise(x, 4).couplings
    assert found.keys() == truth.keys()
    assert all(0.5 < found[edge] / weight < 1.2 for edge, weight in truth.items())


def test_bic_is_the_least_on_the_whole_grid():
    _, x = planted(12, 3, 800)
    grid = 0.5 * 0.9 ** np.arange(40)
    path, chosen = nodewise_lasso_path(x, 3, grid), fit_nodewise(x, 3).lambdas
    for node in range(12):
        sets, features = design(x, node, 3)
        coef = np.array([[nodes[node].get(s, 0.0) for s in sets] for nodes in path])
        losses = np.array([objective(features, x[:, node], b, 0) for b in coef])
        bic = 2 * 800 * losses + np.log(800) * np.count_nonzero(coef, axis=1)
        assert chosen[node] == pytest.approx(grid[bic.argmin()])


def test_the_theorys_penalty_selects_nothing_and_says_so():
    fit = fit_nodewise(planted(32, 4, 1400)[1], 4, penalty="theory")
    assert fit.lambdas[0] * 2 * 24 == pytest.approx(16 * 24 * np.sqrt(np.log(4495) / 1400))
    assert not fit.couplings
    assert "selects nothing" in fit.notes[0]


def test_rules_merge_the_nodes():
    nodes = [{(1,): 0.2, (2,): -0.4}, {(0,): 0.6}, {}]
    assert merge_nodes(nodes, "and") == pytest.approx({(0, 1): 0.2})
    assert merge_nodes(nodes, "or") == pytest.approx({(0, 1): 0.2, (0, 2): -0.2})


@pytest.mark.parametrize(
    ("x", "order", "lambdas", "cause"),
    [
        (np.ones((5, 600)), 6, [0.1], "core-hours"),
        (np.ones((5, 3)), 4, [0.1], "order"),
        (np.ones(5), 2, [0.1], "shape"),
        (np.ones((5, 4)), 2, [0.0], "positive"),
        (np.array([[1, 0, -1]]), 2, [0.1], "coded"),
        (np.array([[1, np.nan, -1]]), 2, [0.1], "missing"),
    ],
)
def test_bad_requests_are_refused(x, order, lambdas, cause):
    with pytest.raises(InputError, match=cause):
        nodewise_lasso_path(x, order, lambdas)


def test_a_working_set_beyond_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(lasso, "MOST_MEMBERS", 5)
    with pytest.raises(InputError, match="larger λ"):
        nodewise_lasso_path(planted(12, 3, 200)[1], 3, [0.01])
