"""Verdicts follow the tables: each turns when the numbers do."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

from tensift import recovery_conditions, sample_ising
from tensift.containers.samples import Samples
from tensift.ising.result import Hyperedge, IsingFit
from tensift.paper import allen, ising_experiments, plan, zits_experiments
from tensift.paper.agreement import rand_index
from tensift.paper.figures.allen import allen_figures
from tensift.paper.figures.zits import zip_distribution
from tensift.paper.replicates import run_share
from tensift.paper.summary import claim_rows
from tensift.paper.tables import read_rows, select, summarise


def table_of(experiment):
    return pd.DataFrame(summarise(run_share([experiment], 0, 0, 1), experiment.table))


def verdicts(name, table):
    return [row["verdict"] for row in claim_rows({name: table}, stand_in="")]


def scaled(table, factor, **where):
    changed = table.copy()
    changed.loc[select(table, **where).index, "mean"] *= factor
    return changed


def test_the_tail_bound_is_judged_and_drawn_from_its_table():
    table = table_of(zits_experiments.zip_distribution())
    assert verdicts("zip_distribution", table) == ["agrees", "agrees"]
    assert verdicts("zip_distribution", scaled(table, 0, measure="tail bound"))[1] == "disagrees"
    bound = select(table, measure="tail bound", intensity=1.0)["mean"]
    np.testing.assert_array_equal(zip_distribution(table).axes[3].lines[-1].get_ydata(), bound)


def test_false_zero_calls_are_judged_against_the_bayes_rule():
    experiment = next(
        e for e in zits_experiments.experiments(True) if e.table == "zits_false_zeros"
    )
    table = table_of(replace(experiment, cases=experiment.cases[:2], replicates=1))
    assert verdicts("zits_false_zeros", table) == ["agrees"]
    assert verdicts("zits_false_zeros", scaled(table, 0.9, method="ZITS")) == ["disagrees"]


@pytest.mark.parametrize(("weight", "recovered"), [(0.2, True), (0.6, False)])
def test_no_penalty_recovers_a_diamond_that_is_too_coherent(weight, recovered):
    truth = ising_experiments.diamond(weight)
    x = sample_ising(truth, 12, 20_000, random_state=0)
    assert recovery_conditions(truth, x).incoherent == recovered
    assert ising_experiments.recovers(x, truth, "hindsight") == recovered


def test_cells_set_aside_count_as_a_cluster_and_unlabelled_ones_not_at_all():
    table = pd.DataFrame({"label": [*"aabbb", None], "cluster_paper": [0, 0, 1, 1, None, 0]})
    assert rand_index(table, "paper")[0] == adjusted_rand_score([*"aabbb"], [0, 0, 1, 1, 2])


@pytest.fixture
def allen_results():
    """Every stimulus has one hyperedge, in VISp alone; the shuffled trials have none."""
    areas = ("VISp",) * 4 + ("SUB", "LGv")
    results = {}
    for analysis in plan.OF_A_SESSION:
        fit = IsingFit(
            method="paper", orders=(4,), hyperedges=(Hyperedge((0, 1, 2, 3), 0.2),), control=()
        )
        results[analysis] = [
            (
                Samples(name=name, x=np.ones((9, 6), np.int8), nodes=tuple("abcdef"), areas=areas),
                fit,
            )
            for name in allen.ALLEN
        ]
    return results


def test_allen_claims_are_judged_only_on_the_papers_session(allen_results, tmp_path):
    paths = {
        name: tmp_path / f"{name}.tsv"
        for name in [*plan.TABLES["allen"], *plan.allen_names("bins")]
    }
    allen.write_checks(allen_results, paths)
    allen.write_analysis(allen_results["bins"], "bins", paths)
    tables = {name: read_rows(path) for name, path in paths.items()}
    assert verdicts("allen_hypergraphs_bins", tables["allen_hypergraphs_bins"]) == ["agrees"]
    assert verdicts("allen_areas_bins", tables["allen_areas_bins"]) == ["partly"]
    assert verdicts("allen_stimuli_bins", tables["allen_stimuli_bins"]) == ["partly", "disagrees"]
    assert {row["verdict"] for row in claim_rows(tables, "other.nwb")} == {"not tested"}
    figures = dict(allen_figures(allen_results["bins"], "bins", "other.nwb"))
    assert set(figures) == set(plan.allen_names("bins"))
    assert all("Stand-in" in figure.texts[-1].get_text() for figure in figures.values())
