"""Shared state makes no hyperedge, and groups are found at their own order."""

import numpy as np
import pandas as pd
import pytest
from networks import fit_samples
from scipy.ndimage import gaussian_filter1d
from scipy.stats import norm

from tensift import TensorIsing, preprocess_spikes, read_spikes
from tensift.hypergraph.outputs import write_units
from tensift.hypergraph.summary import summarise
from tensift.ising.default import search
from tensift.ising.default.evidence import weigh_evidence
from tensift.ising.default.model import Model
from tensift.ising.default.rows import Rows
from tensift.ising.fit import fit_ising
from tensift.ising.settings import IsingSettings

TRIALS, BINS, UNITS = SHAPE = 200, 30, 16


def smooth(rng, bins, count=1):
    path = gaussian_filter1d(rng.normal(size=(TRIALS, BINS + 80, count)), bins, axis=1)[:, 40:-40]
    return path / path.std()


def response(onsets=8.0):
    return np.log(1 + 3 * np.exp(-((np.arange(BINS)[:, None] - onsets) ** 2) / 8))


STATES = {
    "trial gain": lambda rng: response() + 0.5 * rng.normal(size=(TRIALS, 1, 1)),
    "factors": lambda rng: response() + smooth(rng, 5, 2) @ rng.normal(0, 0.5, (2, UNITS)),
    "up and down": lambda rng: response() + np.where(smooth(rng, 5) > 0, 0.5, -1.5),
    "fast gain": lambda rng: response() + 0.5 * smooth(rng, 1),
    "jitter": lambda rng: 1.5 * response(rng.normal(8, 2, (TRIALS, 1, 1))),
}


def counts_in(state, rng, groups=(), events=0):
    rates = rng.uniform(0.04, 0.15, UNITS) * np.exp(STATES[state](rng) if state else 0)
    counts = rng.poisson(rates, SHAPE)
    for group in groups:
        counts.reshape(-1, UNITS)[np.ix_(rng.choice(TRIALS * BINS, events), group)] += 1
    return counts


@pytest.fixture
def rows_of(tmp_path):
    def rows(counts, **settings):
        np.savez(tmp_path / "counts.npz", counts=counts, bin_s=0.01)
        return preprocess_spikes(read_spikes(tmp_path / "counts.npz"), **settings)["trials"]

    return rows


def found(samples, **settings):
    chosen = IsingSettings(order=4, **settings)
    return fit_ising(samples.x, chosen, samples.trials, samples.strata, appraise=False).couplings


@pytest.mark.parametrize("state", STATES)
def test_shared_state_gives_no_hyperedge_once_it_is_taken_as_given(rows_of, state):
    runs = [counts_in(state, np.random.default_rng(seed)) for seed in range(10)]
    assert sum(bool(found(rows_of(counts))) for counts in runs) <= 2
    assert found(rows_of(runs[0], timescale=0), shared_state=False)


@pytest.mark.parametrize(("size", "events"), [(2, 90), (3, 35), (4, 25)])
def test_a_group_is_found_at_its_own_order_and_no_higher(rows_of, size, events):
    groups = [tuple(range(size)), tuple(range(size, 2 * size))]
    runs = [counts_in(None, np.random.default_rng(seed), groups, events) for seed in range(5)]
    edges = [edge for counts in runs for edge in found(rows_of(counts))]
    assert sum(edge in groups for edge in edges) >= 8
    assert sum(not any(set(edge) <= set(own) for own in groups) for edge in edges) <= 1


def test_the_control_keeps_a_fast_drive_and_so_shows_a_fit_that_ignores_it(rows_of):
    rng = np.random.default_rng(0)
    samples = rows_of(counts_in("fast gain", rng))
    busy = rows_of(rng.poisson(0.3 * np.exp(STATES["fast gain"](rng)), SHAPE))
    assert fit_samples([samples], IsingSettings())[0].control == ()
    assert fit_samples([busy], IsingSettings(shared_state=False))[0].control


def test_state_and_replication_are_findings(rows_of, tmp_path):
    counts = counts_in("fast gain", np.random.default_rng(0), [(0, 1)], 300)
    counts[:, :, 14] = np.random.default_rng(1).poisson(0.15, SHAPE[:2])
    counts[5:, :, 15] = 0
    samples = rows_of(counts)
    results = [(samples, fit_samples([samples], IsingSettings())[0])]
    write_units(tmp_path / "units.tsv", results)
    units = pd.read_csv(tmp_path / "units.tsv", sep="\t")
    assert units["rate"].tolist() == pytest.approx(100 * counts.mean(axis=(0, 1)), rel=1e-5)
    assert units["used"].tolist() == [True] * 15 + [False]
    assert units["state_coupling"].idxmin() == units["fast_coupling"].idxmin() == 14
    first, second = summarise(results, [], IsingSettings()).findings
    assert "give 1 and 1 hyperedges, of which 1 are in both" in first
    assert "A faster common drive has 1 factor" in second


def test_other_codings_claim_no_error_rate(rows_of):
    samples = rows_of(counts_in(None, np.random.default_rng(0)), coding="derivative")
    results = [(samples, fit_samples([samples], IsingSettings())[0])]
    summary = summarise(results, [], IsingSettings())
    assert "5%" not in summary.headline
    assert "not taken as given" in summary.cautions[0]


def test_p_values_are_those_of_the_final_model_and_agree_with_the_intervals():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1500, 10)) @ (np.eye(10) + 0.3 * (rng.random((10, 10)) < 0.2)) > 0
    ising = TensorIsing(order=2).fit(x)
    table, edges = ising.hyperedges_, list(ising.couplings_)
    final = weigh_evidence(Model(Rows(np.where(x.T, 1, -1), None, None)).with_edges(edges), edges)
    assert len(edges) > 5
    z = norm.isf(table["p_value"] / 2)
    assert z == pytest.approx([final[edge].z for edge in edges], rel=0.01)
    assert z == pytest.approx(abs(table["weight"] / table["se"]))


def test_a_search_that_is_cut_short_says_so(rows_of, monkeypatch):
    monkeypatch.setattr(search, "MOST_CYCLES", 1)
    samples = rows_of(counts_in(None, np.random.default_rng(0), [(0, 1)], 200))
    with pytest.warns(UserWarning, match="did not settle"):
        TensorIsing().fit(samples.x, samples.trials, samples.strata)


def test_the_bin_does_not_change_the_population(rows_of):
    counts = np.random.default_rng(0).poisson(np.geomspace(0.005, 0.08, UNITS), SHAPE)
    assert rows_of(counts).nodes == rows_of(counts, bin=0.03).nodes != ()


def test_a_busy_unit_is_no_sorting_fault(rows_of):
    counts = np.random.default_rng(0).random((300, 10, 5)) < [0.3, 0.08, 0.06, 0.07, 0.92]
    assert len(rows_of(counts.astype(int)).nodes) == 5
    counts[:, :, 2] = counts[:, :, 1]
    assert len(rows_of(counts.astype(int)).nodes) == 4
