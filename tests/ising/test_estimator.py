import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from networks import fit_samples
from sklearn.base import clone

from tensift import InputError, TensorIsing, sample_ising
from tensift.containers.samples import Samples, SharedSpikes, load_samples, save_samples
from tensift.ising.fit import fit_ising, fit_share
from tensift.ising.paper.lasso import fit_nodewise
from tensift.ising.result import load_fits, save_pieces
from tensift.ising.settings import IsingSettings

TRUTH = {(0, 1): 0.4, (2, 3, 4): -0.4}


@pytest.fixture(scope="module")
def x():
    return sample_ising(TRUTH, 6, 2000, None, 0, sweeps=20)


def test_codings_and_labels_of_any_type_give_one_result(x):
    trials, strata = np.arange(2000) // 10, np.arange(2000) % 2
    plain = TensorIsing().fit(x, trials, strata)
    table = pd.DataFrame(x > 0, columns=["a", "b,c", "d", "e", "f", "g"])
    named = clone(plain).fit(table, trials=trials + 0.5, strata=np.where(strata, "light", "None"))
    assert plain.couplings_ == pytest.approx(TRUTH, abs=0.06)
    assert named.couplings_ == pytest.approx(plain.couplings_, abs=1e-3)
    assert named.hyperedges_["nodes"].tolist() == ['a,"b,c"', "d,e,f"]
    assert list(plain.hyperedges_) == ["order", "nodes", "weight", "se", "p_value"]


def test_fields_names_and_score():
    fields = [0.5, -0.4, 0.3, 0.0, -0.2, 0.1]
    rows = pd.DataFrame(sample_ising(TRUTH, 6, 20_000, fields, 0, sweeps=20), columns=[*"abcdef"])
    ising = TensorIsing().fit(rows.to_numpy(), names=[*"abcdef"])
    assert ising.nodes_ == (*"abcdef",)
    assert ising.fields_ == pytest.approx(fields, abs=0.04)

    def energy(x):
        terms = (w * x[:, list(edge)].prod(axis=1) for edge, w in ising.couplings_.items())
        return x @ ising.fields_ + sum(terms)

    held = rows[:200].to_numpy()
    flipped = [energy(held * (1 - 2 * one)) - energy(held) for one in np.eye(6)]
    expected = -np.logaddexp(0, flipped).sum() / 200
    assert ising.score(rows[:200][[*"fedcba"]]) == pytest.approx(expected)


def test_the_terms_of_a_rare_group_predict_new_rows():
    rng = np.random.default_rng(0)
    x = rng.random((2, 8000, 8)) < 0.04
    x[:, :40, :3] = True
    ising = TensorIsing().fit(x[0])
    assert (0, 1, 2) in ising.couplings_
    alone = TensorIsing().fit(rng.permuted(x[0], axis=0))
    assert ising.score(x[1]) > alone.score(x[1]) + 0.01


def test_the_papers_method_is_the_lasso(x):
    model = TensorIsing(order=3, method="paper", penalty=0.08, rule="or").fit(x)
    assert model.couplings_ == fit_nodewise(x, 3, penalty=0.08, rule="or").couplings != {}
    assert model.hyperedges_[["se", "p_value"]].isna().all(axis=None)


def test_awkward_columns_are_warned_of(x):
    with pytest.warns(UserWarning, match="constant and were left out: 0"):
        model = TensorIsing().fit(np.column_stack([np.ones(len(x)), x]))
    assert list(model.couplings_) == [(1, 2), (3, 4, 5)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": [[0, 2], [1, 0]]}, "coded ±1 or 0/1"),
        ({"x": [[0, 1], [-1, 0]]}, "coded ±1 or 0/1"),
        ({"x": [[1, np.inf], [0, 1]]}, "infinity"),
        ({"x": [1, -1]}, "shape"),
        ({"trials": [1, 2]}, "each of the 2,000 rows"),
        ({"trials": np.zeros(2000)}, "two different labels"),
        ({"strata": np.r_[np.nan, np.ones(1999)]}, "missing labels"),
    ],
)
def test_bad_input_is_refused(x, arguments, message):
    with pytest.raises(InputError, match=message):
        TensorIsing().fit(**{"x": x} | arguments)


def test_bad_settings_and_too_much_work_are_refused(x):
    with pytest.raises(InputError, match="'order'"):
        TensorIsing(order=1).fit(x)
    with pytest.raises(InputError, match=r"core-hours.*Lower --order"):
        TensorIsing(order=5).fit(np.ones((2000, 555)))


@given(arrays(bool, st.tuples(st.integers(1, 40), st.integers(1, 6))), st.integers(1, 4))
def test_any_small_table_gives_a_finite_result(values, n_strata):
    strata = np.arange(len(values)) % n_strata
    with np.errstate(divide="raise", invalid="raise", over="raise"):
        fit = fit_ising(2 * values.astype(np.int8) - 1, IsingSettings(order=4), strata=strata)
    numbers = [v for edge in fit.hyperedges for v in (edge.weight, edge.se, edge.p_value)]
    assert np.isfinite([*numbers, *fit.detectable.values()]).all()
    assert bool(fit.skipped) != bool(fit.orders)


def test_samples_and_fits_survive_their_files(x, tmp_path):
    whole = Samples(
        name="a",
        x=x,
        nodes=tuple("uvwxyz"),
        trials=np.arange(2000) // 10,
        strata=np.zeros((2000, 1), np.int64),
        control=np.random.default_rng(0).permuted(x, axis=0),
        window=(0.0, 0.25),
        shared_spikes=(SharedSpikes("u", "t", 0.5),),
    )
    skipped = Samples(name="b", x=np.empty((0, 0), np.int8), nodes=(), skipped="Too few.")
    save_samples([whole, skipped], tmp_path / "samples.npz")
    loaded = load_samples(tmp_path / "samples.npz")
    np.testing.assert_equal([vars(samples) for samples in loaded], [vars(whole), vars(skipped)])
    fits = fit_samples(loaded, IsingSettings())
    assert (fits[0].couplings.keys(), fits[0].control) == (TRUTH.keys(), ())
    assert fits[1].skipped == "Too few."
    for part in range(2):
        save_pieces(fit_share(loaded, IsingSettings(), part, 2), tmp_path / f"{part}.json")
    assert load_fits(*tmp_path.glob("*.json")) == fits
