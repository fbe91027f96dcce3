import numpy as np
import pandas as pd
import pytest

from tensift import TensorIsing, sample_ising
from tensift.containers.samples import Samples, load_samples, save_samples
from tensift.ising.default.dependence import block_length
from tensift.ising.default.rows import Rows

CHAIN = {(0, 1): 0.8, (1, 2): 0.8, (2, 3): 0.8, (4, 5, 6): -0.5}


def with_gaps(x, share, seed=0):
    return np.where(np.random.default_rng(seed).random(x.shape) < share, np.nan, x)


@pytest.mark.parametrize("seed", range(3))
def test_a_gap_in_a_chain_does_not_join_its_neighbours(seed):
    x = with_gaps(sample_ising(CHAIN, 12, 5000, np.full(12, 0.2), random_state=seed), 0.3)
    ising = TensorIsing().fit(x)
    assert ising.couplings_ == pytest.approx(CHAIN, abs=0.12)
    assert ising.fields_[8:] == pytest.approx(0.2, abs=0.06)
    assert ising.score(x) > TensorIsing(order=2).fit(x).score(x)


def test_a_pair_is_found_where_hardly_any_row_is_complete():
    x = with_gaps(sample_ising({(0, 1): 0.4}, 100, 600, random_state=0) > 0, 0.03)
    table = pd.DataFrame(x).add_prefix("q").astype("Int64")
    assert TensorIsing(order=2).fit(table).hyperedges_["nodes"].tolist() == ["q0,q1"]


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_columns_that_are_never_known_together_or_at_all():
    x = 1.0 * sample_ising({(0, 1): 0.6, (1, 2): 0.6}, 5, 1200, random_state=0)
    x[:600, 0] = x[600:, 2] = x[:, 4] = np.nan
    ising = TensorIsing().fit(x)
    assert (set(ising.couplings_), ising.constant_) == ({(0, 1), (1, 2)}, (4,))


def test_gaps_survive_the_file(tmp_path):
    x = np.random.default_rng(0).integers(-1, 2, (9, 11), dtype=np.int8)
    save_samples([Samples(name="", x=x, nodes=tuple("abcdefghijk"))], tmp_path / "s")
    np.testing.assert_array_equal(load_samples(tmp_path / "s")[0].x, x)


def test_columns_that_switch_slowly_give_no_hyperedge_and_a_coupling_among_them_shows():
    rng = np.random.default_rng(0)
    x = np.cumsum(rng.random((20_000, 12)) < 0.02, axis=0) % 2
    x[:, 1] = x[:, 0] ^ (rng.random(len(x)) < 0.2)
    with pytest.warns(UserWarning, match="Neighbouring rows are dependent"):
        assert list(TensorIsing().fit(x).couplings_) == [(0, 1)]


@pytest.mark.parametrize("keys", [0, 1, 3, 12])
def test_independent_rows_stay_so_however_they_are_sorted(keys):
    x = sample_ising(CHAIN, 12, 3000, random_state=keys)
    x = x[np.lexsort(x.T[:keys])] if keys else x
    assert block_length(Rows(x.T, None, None)) == 0
