import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest, sem

from tensift.paper.replicates import Experiment, load_rows, measured, run_share, save_rows, success
from tensift.paper.tables import read_rows, summarise, wilson, write_rows


def toss(rng, size):
    yield measured("draw", size * rng.random())
    yield success("heads", rng.random() < 0.5)


EXPERIMENTS = [Experiment("coins", toss, [{"size": 1}, {"size": 10}], replicates=7)]


@pytest.mark.parametrize("parts", [2, 3, 20])
def test_the_split_into_jobs_does_not_change_the_rows(parts, tmp_path):
    paths = [tmp_path / f"{part}.json" for part in range(parts)]
    for part, path in enumerate(paths):
        save_rows(run_share(EXPERIMENTS, 0, part, parts), path)
    assert load_rows(paths) == run_share(EXPERIMENTS, 0, 0, 1) != run_share(EXPERIMENTS, 1, 0, 1)


def test_replicates_differ_and_are_averaged():
    rows = run_share(EXPERIMENTS, 0, 0, 1)
    draws = [row["value"] for row in rows if (row["size"], row["measure"]) == (1, "draw")]
    first, heads, *others = summarise(rows, "coins")
    assert (len(set(draws)), len(others), heads["count"]) == (7, 2, 7)
    assert (first["mean"], first["high"]) == pytest.approx(
        (np.mean(draws), np.mean(draws) + sem(draws))
    )


@given(st.integers(0, 50), st.integers(1, 50))
def test_intervals_of_shares_are_wilsons(failures, successes):
    for hits in (successes, 0):
        ours, peer = wilson(hits, successes + failures), binomtest(hits, successes + failures)
        assert (ours["low"], ours["high"]) == pytest.approx(
            peer.proportion_ci(method="wilson"), abs=1e-6
        )


def test_names_in_a_table_stay_as_typed(tmp_path):
    write_rows([{"label": name} | {"mean": 1} for name in ("NA", "001", "1")], tmp_path / "t.tsv")
    assert read_rows(tmp_path / "t.tsv")["label"].tolist() == ["NA", "001", "1"]
