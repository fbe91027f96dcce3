"""The default method: what it finds, and what it must not."""

from itertools import combinations

import numpy as np
import pytest

from tensift.ising.fit import fit_ising
from tensift.ising.hypergraphs import random_regular, signed_couplings
from tensift.ising.inputs import checked_signs
from tensift.ising.sampler import sample_ising
from tensift.ising.settings import IsingSettings


def fit(x, trials=None, strata=None, appraise=False, **settings):
    return fit_ising(
        checked_signs(x), IsingSettings(**{"order": 4} | settings), trials, strata, None, appraise
    )


def planted(seed, n, p, degrees, fields=None, weight=0.3):
    rng = np.random.default_rng(seed)
    edges = [e for order, degree in degrees.items() for e in random_regular(p, order, degree, rng)]
    truth = signed_couplings(edges, weight, rng)
    return truth, sample_ising(truth, p, n, fields, rng, sweeps=40)


def signs(couplings):
    return {edge: weight > 0 for edge, weight in couplings.items()}


def shared_fields(rng, n_strata, p):
    return rng.normal(0, 0.5, (n_strata, 1)) + rng.normal(0, 0.2, (n_strata, p))


def independent(rng):
    return (rng.random((600, 12)) < rng.uniform(0.2, 0.8, 12),)


def sparse(rng):
    return (rng.random((4000, 12)) < rng.uniform(0.02, 0.05, 12),)


def dependent_rows(rng):
    x = rng.random((60, 5, 12)) < rng.beta(2, 4, (60, 1, 12))
    return x.repeat(4, axis=1).reshape(-1, 12), np.arange(1200) // 20


def few_repeats(rng):
    strata = np.arange(1500) % 300
    return sample_ising({}, 12, 1500, shared_fields(rng, 300, 12)[strata], rng, 1), None, strata


def response_and_drift(rng):
    strata = np.column_stack([np.arange(1500) % 20, np.arange(1500) // 150])
    fields = shared_fields(rng, 20, 12)[strata[:, 0]] + shared_fields(rng, 10, 12)[strata[:, 1]]
    return sample_ising({}, 12, 1500, fields, rng, 1), np.arange(1500) // 20, strata


@pytest.mark.parametrize(
    "null", [independent, sparse, dependent_rows, few_repeats, response_and_drift]
)
def test_nulls_seldom_give_any_hyperedge(null):
    wrong = sum(bool(fit(*null(np.random.default_rng(seed))).hyperedges) for seed in range(60))
    assert wrong <= 7  # the 99% quantile of Binomial(60, 0.05)


@pytest.mark.parametrize("null", [dependent_rows, few_repeats, response_and_drift])
def test_those_nulls_mislead_a_fit_that_is_not_given_their_labels(null):
    x = null(np.random.default_rng(0))[0]
    assert fit(x, np.arange(len(x))).hyperedges  # each row is declared a trial of its own


def test_pairs_do_not_pass_for_higher_orders():
    models = [planted(seed, 3000, 14, {2: 3}) for seed in range(10)]
    assert sum(signs(fit(x).couplings) == signs(truth) for truth, x in models) >= 8


@pytest.mark.parametrize(
    ("n", "p", "degrees"), [(800, 32, {4: 3}), (2000, 12, {2: 1, 3: 1, 4: 1}), (1500, 10, {5: 1})]
)
def test_planted_hypergraphs_are_recovered_exactly(n, p, degrees):
    models = [planted(seed, n, p, degrees) for seed in range(5)]
    found = [fit(x, order=max(degrees)).couplings for _, x in models]
    assert sum(signs(f) == signs(truth) for f, (truth, _) in zip(found, models, strict=True)) >= 4


def test_subsets_of_a_hyperedge_among_biased_nodes_are_not_reported():
    truth = {(0, 1, 2, 3): 0.4, (0, 1): -0.3}
    x = sample_ising(truth, 8, 20_000, np.full(8, -0.6), 0, sweeps=40)
    assert fit(x).couplings == pytest.approx(truth, abs=0.05)


def test_a_pair_whose_coupling_follows_the_stimulus_makes_no_triple():
    on = sample_ising({(0, 1): 0.6}, 4, 4000, [0, 0, 0.8, 0.8], 0, sweeps=20)
    off = sample_ising({}, 4, 4000, [0, 0, -0.8, -0.8], 1, sweeps=1)
    assert list(fit(np.vstack([on, off]), strata=np.arange(8000) // 4000).couplings) == [(0, 1)]


def test_a_pair_of_rare_nodes_is_found():
    fields = np.r_[-1.1, -1.1, np.full(16, -1.7)]
    x = sample_ising({(0, 1): 0.6}, 18, 6000, fields, 0, sweeps=40)
    assert fit(x).couplings == pytest.approx({(0, 1): 0.6}, abs=0.15)


def test_a_synchronous_group_always_leaves_a_hyperedge():
    for seed in range(8):
        rng = np.random.default_rng(seed)
        x = rng.random((3750, 8)) < 0.07
        x[rng.choice(3750, 90), :4] = True
        assert any(max(edge) < 4 for edge in fit(x).couplings)


@pytest.mark.parametrize("repeats", [5, 15])
def test_weights_are_unbiased_and_intervals_cover_with_few_repeats(repeats):
    strata = np.arange(3000) // repeats
    ratios, errors = [], []
    for seed in range(12):
        fields = shared_fields(np.random.default_rng(seed), 3000 // repeats, 12)[strata]
        truth, x = planted(seed, 3000, 12, {2: 2, 3: 1}, 0.7 * fields)
        for edge in fit(x, strata=strata, order=3).hyperedges:
            if edge.nodes in truth:
                ratios.append(edge.weight / truth[edge.nodes])
                errors.append((edge.weight - truth[edge.nodes]) / edge.se)
    assert len(ratios) > 180
    assert np.mean(ratios) == pytest.approx(1, abs=0.03)
    assert 0.9 < np.mean(np.abs(errors) < 1.96) < 0.99


def test_repeating_the_rows_of_a_trial_adds_no_evidence():
    _, x = planted(0, 800, 8, {2: 1})
    fits = (fit(x.repeat(n, axis=0), np.arange(800 * n) // n).hyperedges for n in (1, 2, 4))
    for first, second, fourth in zip(*fits, strict=True):
        assert fourth.se == pytest.approx(second.se, rel=0.02)
        assert np.log(fourth.p_value) == pytest.approx(np.log(first.p_value), rel=0.15)


def test_false_discovery_rate_finds_more_and_few_are_false():
    strict, found, false = 0, 0, 0
    for seed in range(8):
        truth, x = planted(seed, 1000, 24, {3: 3}, weight=0.125)
        strict += len(fit(x, order=3).couplings)
        loose = fit(x, order=3, error_rate="fdr").couplings
        found, false = found + len(loose), false + len(loose.keys() - truth.keys())
    assert found > 1.3 * strict
    assert false < 0.1 * found


@pytest.mark.parametrize("order", [2, 3])
def test_the_detectable_weight_is_found_four_times_in_five(order):
    nothing = fit(sample_ising({}, 12, 1500, None, 0, 1), appraise=True, order=3)
    truth = dict.fromkeys(random_regular(12, order, 1, 0), nothing.detectable[order])
    fits = [fit(sample_ising(truth, 12, 1500, None, seed, 10), order=3) for seed in range(30)]
    assert 0.68 < np.mean([edge in f.couplings for f in fits for edge in truth]) < 0.92


def test_held_out_gain_is_that_of_the_true_model():
    gains = fit(planted(0, 10_000, 9, {3: 1})[1], appraise=True).gains
    # Each of the 9 nodes gains the Kullback-Leibler divergence of one hyperedge.
    expected = 9 * (0.3 * np.tanh(0.3) - np.log(np.cosh(0.3)))
    assert gains[3].mean == pytest.approx(expected, abs=3 * gains[3].se)
    assert gains[3].se < 0.15 * expected
    assert gains[2].mean == gains[4].mean == 0


def test_threads_do_not_change_the_result(monkeypatch):
    monkeypatch.setattr("tensift.ising.default.scan.THREADED_WORK", 0)
    monkeypatch.setattr("tensift.ising.default.rows.THREADED_ROWS", 0)
    _, x = planted(0, 2500, 24, {2: 1, 4: 1})
    fits = []
    for threads in ("1", "3"):
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        fits.append(fit(x, np.arange(2500) // 10, np.arange(2500) % 7, appraise=True))
    assert fits[0].hyperedges
    assert fits[0] == fits[1]


def test_awkward_columns_give_finite_results_and_are_named():
    x = np.random.default_rng(0).choice([-1, 1], (800, 10))
    x[:, 0], x[:, 2], x[:, 3], x[:, 4] = 1, x[:, 1], -x[:, 1], x[:, 5] * x[:, 6]
    result = fit_ising(x, IsingSettings(), names=list("abcdefghij"))
    assert (result.constant, result.duplicated) == ((0,), ((1, 2, 3),))
    assert result.predictable == (4, 5, 6)
    [edge] = result.hyperedges
    assert edge.nodes == (4, 5, 6)
    assert np.isfinite([edge.weight, edge.se, edge.p_value]).all()
    for names, caution in zip([": a.", "(b, c, d)", "e, f, g"], result.cautions, strict=True):
        assert names in caution


def test_dense_pairs_match_the_full_pairwise_model():
    truth = dict.fromkeys(combinations(range(5), 2), 0.2)
    x = sample_ising(truth, 5, 20_000, None, 0, sweeps=60)
    assert fit(x).couplings == pytest.approx(truth, abs=0.035)
