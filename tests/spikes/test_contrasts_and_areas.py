from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from networks import write_session
from running import tensift
from scipy.stats import kstest

from tensift import InputError, contrast_spikes, read_spikes, sample_ising
from tensift.containers.samples import Samples, UnitRate
from tensift.hypergraph.contrasts import Contrast, two_groups
from tensift.hypergraph.read import read_binary_table
from tensift.hypergraph.settings import TableSettings
from tensift.ising.default.contrast import _given_selection, _Side, _unpicked
from tensift.ising.result import Hyperedge, IsingFit
from tensift.ising.settings import IsingSettings
from tensift.spikes.area_table import area_rates, write_area_table
from tensift.spikes.areas import area_group, names_of, without_layer
from tensift.spikes.study import pooled_areas, pooled_contrasts


def test_p_values_are_uniform_among_equal_weights_that_were_picked_for_their_size():
    rng, variances = np.random.default_rng(0), np.array([1.0, 3.0])
    weights = 2 + rng.normal(size=(100_000, 2)) * variances**0.5
    weights = weights[(abs(weights) > 3.5 * variances**0.5).any(axis=1)]
    a, b = (
        _Side(own, variance, 3.5 * variance**0.5)
        for own, variance in zip(weights.T, variances, strict=True)
    )
    z = (a.weight - b.weight) / 2
    p_values, bias = _given_selection(z, *_unpicked(a, b, 2.0))
    assert z.mean() > 0.5
    assert kstest(p_values, "uniform").pvalue > 0.01
    assert abs(np.mean(z - bias)) < 0.04


def test_a_tables_groups_differ_in_one_coupling_and_not_in_their_fields(tmp_path):
    both = {(0, 1): 0.4}
    rows = [
        sample_ising(both | {(2, 3, 4): 0.4}, 6, 800, random_state=0),
        sample_ising(both, 6, 900, np.full(6, 0.4), random_state=2),
    ]
    table = pd.DataFrame(np.vstack(rows), columns=list("abcdef")).assign(
        Arm=["new"] * 800 + ["old"] * 900
    )
    table.to_csv(tmp_path / "t.csv", index=False)
    samples = read_binary_table(TableSettings(input=str(tmp_path / "t.csv"), groups="arm")).samples
    found = Contrast.of(samples, ("OLD", "new"), IsingSettings()).table()
    assert (found["nodes"], found["significant"]) == (["a,b", "c,d,e"], [False, True])
    assert found["difference"] == pytest.approx([0, -0.4], abs=0.15)


def test_couplings_of_one_stimulus_are_found_as_differences(tmp_path):
    found = contrast_spikes(read_spikes(write_session(tmp_path / "s.npz", 1, 500)), order=2)
    assert found["areas"][found["significant"]].tolist() == ["VISp,LGd"] * 4
    assert (found["difference"][found["significant"]] > 0).all()
    assert len(found) > 6


def test_groups_are_named_as_typed_or_refused():
    assert two_groups(("90", "0"), ["0.0", "45.0", "90.0"]) == ("90.0", "0.0")
    for wanted in (None, ("0", "7"), ("0", "0.0")):
        with pytest.raises(InputError, match="--contrast"):
            two_groups(wanted, ["0.0", "45.0", "90.0"])


def test_areas_follow_the_atlas():
    groups = {
        "VISp2/3": "visual cortex",
        "VISC5": "other isocortex",
        "MG": "thalamus",
        "DG-mo": "hippocampal formation",
        "POST": "hippocampal formation",
        "ZI": "hypothalamus",
        "V1": "other",
        "VL": "other",
    }
    assert {area: area_group(area) for area in groups} == groups
    assert list(map(without_layer, ["VISli6a", "CA1", "CA3sp", "SSp-m4", "M1"])) == [
        "VISli",
        "CA1",
        "CA3",
        "SSp-m",
        "M1",
    ]
    assert "VISp" in names_of("VISp5") - names_of("VISpm5")


def session(seed, excess=0, order=2):
    """Areas differ in rate, and a candidate's chance is the product of its units' rates."""
    rng, areas = (
        np.random.default_rng(seed),
        np.repeat(["VISp4", "VISp5", "CA1", "LP"], [6, 6, 10, 8]),
    )
    rates = rng.lognormal(np.where(areas == "LP", 0.6, 0), 0.5)
    sets = np.array(list(combinations(range(30), order)))
    is_excess = (areas[sets[:, 0]] == "CA1") & (areas[sets[:, -1]] == "LP")
    edges = sets[rng.random(len(sets)) < 0.03 * rates[sets].prod(axis=1) * (1 + excess * is_excess)]
    nodes = tuple(map(str, range(30)))
    samples = Samples(
        name="a",
        x=np.empty(0),
        nodes=nodes,
        areas=tuple(areas.tolist()),
        unit_rates=tuple(map(UnitRate, nodes, areas, rates, strict=True)),
    )
    fit = IsingFit(
        method="default",
        orders=(order,),
        hyperedges=tuple(Hyperedge(tuple(edge), 1.0) for edge in edges.tolist()),
    )
    return samples, fit, order


def test_candidates_and_findings_are_those_of_a_plain_count():
    samples, fit, order = session(0, order=3)
    rates = area_rates(samples, fit, order)

    def counts(edges):
        tally = Counter(tuple(samples.areas[node].rstrip("45") for node in edge) for edge in edges)
        return [tally[own] for own in rates.sets]

    assert rates.candidates.tolist() == counts(combinations(range(30), 3))
    assert rates.findings.tolist() == counts(fit.couplings)
    assert np.mean((rates.low <= rates.expected) & (rates.expected <= rates.high)) >= 0.9


def test_one_sessions_map_stars_an_excess_and_seldom_anything_else():
    def starred(seed, excess):
        cells = area_rates(*session(seed, excess)).cells()
        return {",".join(areas) for areas, (_, star) in cells.items() if star}

    assert sum(bool(starred(seed, 0)) for seed in range(100)) <= 5
    assert sum(starred(seed, 8) == {"CA1,LP"} for seed in range(20)) >= 16


@pytest.mark.parametrize(("excess", "expected"), [(0, []), (2, ["CA1,LP"])])
def test_a_study_finds_an_excess_and_does_not_take_high_rates_for_one(tmp_path, excess, expected):
    files = {str(seed): tmp_path / f"{seed}.tsv" for seed in range(12)}
    for seed, file in files.items():
        write_area_table(file, [area_rates(*session(int(seed), excess))])
    table = pooled_areas(files, 0.05)
    assert table["areas"][table["significant"]].tolist() == expected


@pytest.mark.parametrize(("se", "expected"), [(0.03, False), (0.001, True)])
def test_sessions_that_agree_count_only_as_far_as_their_own_errors_allow(tmp_path, se, expected):
    files = {str(number): tmp_path / f"{number}.tsv" for number in range(3)}
    for file, difference in zip(files.values(), (0.016, 0.017, 0.018), strict=True):
        row = {"group_a": "a", "group_b": "b", "order": 2, "areas": "", "se": se}
        row |= {"weight_a": 1 + difference, "weight_b": 1, "difference": difference}
        pd.DataFrame([row | {"selection_bias": 0}]).to_csv(file, sep="\t", index=False)
    assert pooled_contrasts(files, 0.05)["significant"].tolist() == [expected]


@pytest.mark.system
def test_a_study_goes_on_without_a_session_that_fails_and_takes_it_in_once_mended(tmp_path):
    for seed in range(2):
        write_session(tmp_path / f"mouse {seed}.npz", seed)
    (tmp_path / "mouse 2.npz").write_bytes(b"")
    study, options = (
        tmp_path / "out" / "study",
        ["--order", 2, "--contrast", "a,b", "--out", tmp_path / "out"],
    )
    failed = tensift("spikes", tmp_path / "*.npz", *options, check=False)
    assert failed.returncode
    assert "mouse 2.npz is empty" in failed.stderr
    assert "session mouse 2, which failed" in (study / "report.html").read_text("utf-8")
    assert set(pd.read_csv(study / "areas.tsv", sep="\t")["sessions"]) == {2}
    write_session(tmp_path / "mouse 2.npz", 2)
    assert "mouse 0: Finding" not in tensift("spikes", *tmp_path.glob("*.npz"), *options).stdout
    assert set(pd.read_csv(study / "areas.tsv", sep="\t")["sessions"]) == {3}
    assert (
        pd.read_csv(study / "contrasts.tsv", sep="\t").set_index("areas")["stronger"]["VISp,LGd"]
        > 0.1
    )
