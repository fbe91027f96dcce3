"""The parts of the default method, each against a plain reference."""

from itertools import combinations
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from scipy.stats import chi2_contingency, false_discovery_control, norm
from sklearn.linear_model import LogisticRegression

from tensift.ising.default import scan
from tensift.ising.default.evidence import weigh_evidence
from tensift.ising.default.levels import Levels
from tensift.ising.default.model import Model
from tensift.ising.default.rows import Rows
from tensift.ising.sampler import sample_ising


def test_a_node_with_additive_fields_equals_logistic_regression():
    rng = np.random.default_rng(0)
    strata = rng.integers(4, size=(2, 20_000))
    fields = rng.normal(0, 0.4, (4, 4))[strata[0]] + rng.normal(0, 0.4, (4, 4))[strata[1]]
    x = sample_ising({(0, 1): 0.3, (0, 2, 3): -0.2}, 4, 20_000, fields, rng, sweeps=20)
    model = Model(Rows(x.T, None, strata)).with_edges([(0, 1), (0, 2, 3)])
    centred = x - x.mean(axis=0)
    design = np.column_stack([centred[:, 1], centred[:, 2] * centred[:, 3], *np.eye(4)[strata]])
    reference = LogisticRegression(alpha=1e-6, tol=1e-8, max_iter=500).fit(design, x[:, 0])
    fit = model.nodes[0]
    assert list(fit.theta.values()) == pytest.approx(reference.coef_[0, :2], abs=0.003)
    observed = expit(x[:, 0] * reference.decision_function(design))
    assert 1 / (1 + fit.odds) == pytest.approx(observed, abs=0.003)


def test_the_scan_sees_nothing_left_of_a_fitted_pair_in_small_strata():
    x = sample_ising({(0, 1): 0.3}, 3, 20_000, [-0.5, -0.5, 0], 0, sweeps=20)
    empty = Model(Rows(x.T, None, np.arange(20_000)[None] // 10))
    left = empty.with_edges([(0, 1)]).pair_scores[0, 1]
    assert abs(left) < 0.01 * empty.pair_scores[0, 1]


def test_a_pair_is_tested_like_its_two_by_two_table():
    x = sample_ising({(0, 1): 0.1}, 2, 5000, [0.2, -0.3], 0, sweeps=10)
    table = np.bincount((x > 0) @ [1, 2]).reshape(2, 2)
    root = chi2_contingency(table, correction=False, lambda_="log-likelihood").statistic ** 0.5
    empty = Model(Rows(x.T, None, None))
    for model in (empty, empty.with_edges([(0, 1)])):
        assert weigh_evidence(model, [(0, 1)])[0, 1].z == pytest.approx(root, rel=0.01)


@given(order=st.integers(2, 5), n_nodes=st.integers(5, 13), coupled=st.booleans())
def test_the_scan_scores_every_candidate_once(order, n_nodes, coupled):
    x = sample_ising({(0, 1): 0.4}, n_nodes, 1100, None, order, sweeps=5)
    check_scan(Rows(x.T, None, None), order, coupled, MOST_HEADS=7)


@given(n_nodes=st.integers(5, 13), coupled=st.booleans())
def test_the_scan_of_sparse_triples_misses_no_row(n_nodes, coupled):
    x = np.where(np.random.default_rng(n_nodes).random((n_nodes, 1100)) < 0.06, 1, -1)
    windows = np.arange(1100) // 5
    assert check_scan(Rows(x, windows // 4, windows[None]), 3, coupled, MOST_TAILS=7).by_rows


def check_scan(rows, order, coupled, **constants):
    model, n_nodes = Model(rows).with_edges([(0, 1)] * coupled), rows.n_nodes
    with patch.multiple(scan, **constants):
        scanner = scan.Scanner(model, scan.Moments(model), order)
        tiles = list(scanner.tiles())
    scores = []
    for head_range, tail_range in tiles:
        heads, tails = scanner.heads[head_range], scanner.tails[tail_range]
        for (head, tail), score in np.ndenumerate(scanner._scores(heads, tails)):
            if heads[head, -1] < tails[tail, 0]:
                scores.append(((*heads[head].tolist(), *tails[tail].tolist()), score))
    assert sorted(edge for edge, _ in scores) == list(combinations(range(n_nodes), order))
    others = model.centred
    for edge, score in scores[::7]:
        terms = [model.residuals[r] @ others[[i for i in edge if i != r]].prod(0) for r in edge]
        expected = sum(terms) if coupled else terms[0]
        assert score == pytest.approx(expected, abs=0.01)
    return scanner


@pytest.mark.parametrize("leads", [{}, {(0, 1, 2): 200.0, (1, 2, 3, 4): 150.0, (0, 2, 4, 6): 1e9}])
def test_levels_add_up_over_all_candidates(leads):
    levels = Levels(9, range(2, 5), 0.05, False, np.inf, leads)
    candidates = [edge for order in (2, 3, 4) for edge in combinations(range(9), order)]
    assert sum(levels.threshold(edge, 30) for edge in candidates) == pytest.approx(0.05)


def test_levels_add_up_when_each_node_is_in_a_true_triple():
    levels = Levels(9, range(2, 5), 0.05, False, np.inf, {(0, 1, 2, 3): 500.0}, rare_orders=[4])

    def chance(edge):
        if len(edge) < 4 or not any({n, n + 1, n + 2} <= set(edge) for n in (0, 3, 6)):
            return levels.threshold(edge, 1)
        bars = (levels.bar(edge, 1) - levels.relief(edge, excess) for excess in (True, False))
        return sum(map(norm.sf, bars))

    candidates = [edge for order in (2, 3, 4) for edge in combinations(range(9), order)]
    assert sum(map(chance, candidates)) == pytest.approx(0.05)


@given(st.lists(st.floats(0, 4), min_size=10, max_size=10))
def test_false_discovery_steps_are_benjamini_and_hochbergs(z):
    pairs = list(combinations(range(5), 2))
    passing = Levels(5, range(2, 3), 0.05, True, np.inf).passing(dict(zip(pairs, z, strict=True)))
    adjusted = false_discovery_control(2 * norm.sf(z))
    assert passing == {pair for pair, q in zip(pairs, adjusted, strict=True) if q < 0.05}


@pytest.mark.parametrize("order", [3, 4])
def test_the_screen_gives_the_full_scans_best_candidates(order, monkeypatch):
    rng = np.random.default_rng(order)
    on = rng.random((14, 20_000)) < rng.uniform(0.02, 0.15, (14, 1))
    for group in ([1, 5, 9, 12][:order], [0, 3, 7, 8][:order]):
        on[np.ix_(group, rng.integers(20_000, size=50))] = True
    on[3] = ~on[3]  # its rarer value counts
    rows = Rows(2 * on.view(np.int8) - 1, np.arange(20_000) // 50, np.arange(20_000)[None] // 5)
    model = Model(rows).with_edges([(2, 4)])
    full = scan.scan(model, scan.Moments(model), order, 4.0, 10)
    monkeypatch.setattr(scan, "scan_work", lambda *_: (0, True))
    assert scan.scan(model, scan.Moments(model), order, 4.0, 10)[:2] == full[:2]
    assert set(full[:2]) == {(1, 5, 9, 12)[:order], (0, 3, 7, 8)[:order]}
