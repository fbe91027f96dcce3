"""Scores of cells, names of clusters, and tested differences between groups."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hic.planted_genome import BINS, SIZE, bedgraph, compartments, planted_cells
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from tensift import ZITS
from tensift.errors import InputError
from tensift.hic.features.genes import gene_weights
from tensift.hic.features.naming import activity, name_clusters
from tensift.hic.features.reference import reference_of
from tensift.hic.features.scores import compartment_scores
from tensift.hic.groups.comparisons import design_of, for_clusters
from tensift.hic.groups.differences import LEVEL, find_differences, passing_regions
from tensift.hic.groups.replicates import Sums, compare_cells, compare_samples
from tensift.hic.read.genes import Genes

STATE = compartments(0)
GENES = Genes(
    np.array([f"G{n}" for n in range(len(BINS))], object),
    BINS.chrom_of_bin.astype(int),
    BINS.start + 1000,
    BINS.start + 9000,
)


@pytest.fixture(scope="module")
def track(tmp_path_factory):
    return bedgraph(tmp_path_factory.mktemp("track") / "gc.bedGraph", STATE)


def differences(contacts, design, track):
    return find_differences(contacts, design, reference_of(contacts, track, None), 10, GENES)


def test_planted_differences_come_first_with_their_genes(track):
    switched = np.where(np.isin(np.arange(len(BINS)), [40, 41]), -STATE, STATE)
    contacts = planted_cells([STATE] * 40 + [switched] * 20, walls=[[]] * 40 + [[130]] * 20)
    groups = ["a"] * 20 + ["b"] * 20 + ["changed"] * 20
    found = differences(contacts, design_of(contacts, groups, ("Changed", "a")), track)
    first = found.groupby("feature").first()
    assert first.loc["compartment", "start"] <= 40 * SIZE < first.loc["compartment", "end"]
    assert {"G40", "G41"} <= set(first.loc["compartment", "genes"].split(","))
    assert first.loc["gene", "genes"] in ("G40", "G41")
    assert first.loc["gene", "higher_group"] == (
        "a" if STATE[int(first.loc["gene", "genes"][1:])] > 0 else "changed"
    )
    assert first.loc["insulation", ["chrom", "lower_group"]].tolist() == ["chr2", "changed"]
    assert first.loc["insulation", "start"] <= 40 * SIZE < first.loc["insulation", "end"]
    assert (found["p_value"] <= found["q_value"]).all()
    assert (found["q_value"] <= LEVEL).all()
    assert differences(contacts, design_of(contacts, groups, ("a", "b")), track).empty
    with pytest.raises(InputError, match="the groups are: a, b, changed"):
        design_of(contacts, groups, ("a", "c"))


def test_depth_and_the_distance_profile_are_no_differences(track):
    listed = 0
    for seed in range(8):
        depth, decay = np.repeat([6000, 600], 20), np.repeat([0.9, 1.2], 20)
        contacts = planted_cells([STATE] * 40, depth, decay=decay, seed=seed)
        listed += not differences(contacts, design_of(contacts, "a" * 20 + "b" * 20), track).empty
    assert listed <= 1


def test_samples_that_differ_make_a_group_effect_only_if_cells_are_the_replicates(track):
    own = STATE + 0.5 * np.random.default_rng(0).normal(size=(6, len(BINS)))
    contacts, samples = planted_cells(own.repeat(10, axis=0)), np.arange(60) // 10
    groups = np.where(samples < 3, "a", "b")
    assert len(differences(contacts, design_of(contacts, groups), track)) > 20
    assert differences(contacts, design_of(contacts, groups, (), samples.astype(str)), track).empty


def test_one_type_cut_in_two_is_not_compared_or_else_on_other_chromosomes(track):
    own = STATE + 0.5 * np.random.default_rng(0).normal(size=(60, len(BINS)))
    contacts = planted_cells(own)
    model = ZITS(n_clusters=2).fit(contacts).model_
    naive = design_of(contacts, model.labels.astype(str))
    refused = for_clusters(naive, contacts, model)
    assert not refused.comparisons
    assert "by construction" in refused.cautions[0]
    held_out = for_clusters(
        naive, contacts, replace(model, parameters=replace(model.parameters, kinds=()))
    )
    assert [fold.chroms for fold in held_out.folds] == [("chr1",), ("chr2",)]
    assert differences(contacts, held_out, track).empty


def test_the_tests_are_students_where_replicates_are_equally_deep():
    values = np.random.default_rng(0).normal(size=(40, 2000))
    sums, first = Sums(values, np.ones_like(values), np.zeros_like(values)), np.arange(40) < 15
    found = compare_cells(sums, first, ~first, np.random.default_rng(0))
    welch = stats.ttest_ind(values[first], values[~first], equal_var=False)
    np.testing.assert_allclose(np.log(found.p_value), np.log(welch.pvalue), rtol=0.1, atol=0.01)
    paired = compare_samples(
        *(Sums(*(own[rows] for own in sums)) for rows in (slice(5), slice(5, 10)))
    )
    np.testing.assert_allclose(paired.p_value, stats.ttest_rel(values[:5], values[5:10]).pvalue)


@given(st.lists(st.tuples(st.floats(1e-9, 1), st.booleans()), min_size=1, max_size=30))
def test_regions_are_the_longest_list_of_runs_that_keeps_the_rate(bins):
    p_value, rises = map(np.array, zip(*bins, strict=True))
    place = np.arange(len(bins))
    same = {"feature": "compartment", "comparison": 0, "chrom": 0, "difference": 1, "noise": 1}
    tests = pd.DataFrame(
        {"p_value": p_value, "higher_group": rises, "start": place, "end": place + 1, **same}
    )

    def starts(limit):
        passes = p_value <= limit
        return [
            n for n in place if passes[n] and not (n and passes[n - 1] and rises[n] == rises[n - 1])
        ]

    limit = max((p for p in p_value if p * len(bins) / len(starts(p)) <= LEVEL), default=0)
    assert sorted(passing_regions(tests)["start"]) == starts(limit)


@pytest.fixture(scope="module")
def typed():
    """Three types, each with a dozen loci of B that it alone opens."""
    loci = np.random.default_rng(0).permutation(np.flatnonzero(STATE < 0))[:36].reshape(3, 12)
    states = np.tile(STATE, (3, 1))
    np.put_along_axis(states, loci, 1, axis=1)
    contacts = planted_cells(states.repeat([40, 30, 20], axis=0), 1500)
    return contacts, ZITS().fit(contacts).model_, states, loci


def test_markers_name_their_clusters_and_no_other(typed, track):
    contacts, model, _, loci = typed
    reference = reference_of(contacts, track, None)
    active = activity(contacts, model.labels, 3, reference)
    genes, shares = gene_weights(GENES, reference.bins)
    markers = {
        "first": loci[0],
        "second": loci[1],
        "third": loci[2],
        "absent": np.arange(0, 160, 9),
    }
    assert name_clusters(active, genes, shares, markers).names == ["first", "second", "third"]
    del markers["second"]
    assert name_clusters(active, genes, shares, markers).names == ["first", "", "third"]


@pytest.mark.parametrize("with_track", [True, False])
def test_a_cells_scores_follow_its_own_type(typed, track, with_track):
    contacts, model, states, _ = typed
    dense = GENES[np.repeat(np.arange(len(BINS)), np.where(STATE > 0, 3, 1))]
    reference = reference_of(contacts, track if with_track else None, dense)
    scores = np.full((len(contacts), len(BINS)), np.nan)
    for cells, bins, values in compartment_scores(contacts, model, reference):
        scores[cells, bins] = values
    truth = states[model.labels]
    assert (
        np.corrcoef((scores - scores.mean(0)).ravel(), (truth - truth.mean(0)).ravel())[0, 1] > 0.6
    )
