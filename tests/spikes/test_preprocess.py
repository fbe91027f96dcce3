from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from networks import fit_samples

from tensift import InputError, read_spikes
from tensift.containers.spikes import Presentations, Recording
from tensift.ising.settings import IsingSettings
from tensift.spikes import shared_spikes as shared
from tensift.spikes.binning import bin_spikes
from tensift.spikes.preprocess import preprocess
from tensift.spikes.repeats import like_trials, shuffled_within
from tensift.spikes.settings import PreprocessSettings

ONSETS = np.arange(120) * 0.5


def recording(trains, onsets=ONSETS, stimulus="a", conditions=0):
    return Recording(
        units=tuple(f"u{unit}" for unit in range(len(trains))),
        areas=tuple("AB"[unit % 2] for unit in range(len(trains))),
        unit_offsets=np.cumsum([0, *map(len, trains)]),
        spike_times=np.concatenate([np.sort(train) for train in trains]),
        presentations=Presentations(
            np.arange(len(onsets)),
            np.broadcast_to(stimulus, len(onsets)),
            onsets,
            onsets + 0.25,
            np.broadcast_to(conditions, len(onsets)),
            np.broadcast_to(stimulus, len(onsets)),
        ),
        invalid_times=np.empty((0, 2)),
        invalid_units=np.empty((0, len(trains)), bool),
    )


def poisson(n_units=6, rate=30, seed=0):
    return list(np.random.default_rng(seed).uniform(0, 60, (n_units, 60 * rate)))


def prepared(spikes, **settings):
    [samples] = preprocess(spikes, PreprocessSettings(**settings))
    return samples


def fitted(samples):
    return fit_samples([samples], IsingSettings())[0]


@given(
    ticks=st.lists(st.integers(0, 600), max_size=80),
    onsets=st.lists(st.integers(0, 500), min_size=1, max_size=5),
    width=st.sampled_from([1, 3, 10]),
    clock=st.sampled_from([0.0, 9876.543, 1.7e9]),
)
def test_spikes_on_bin_edges_count_as_in_exact_arithmetic(ticks, onsets, width, clock):
    ticks, onsets = np.array(ticks, int), np.array(onsets)
    spikes = recording([clock + ticks / 1000])
    counts = bin_spikes(spikes, clock + onsets / 1000, (-0.02, 0.07), width / 1000)
    bins = (ticks - onsets[:, None] + 20) // width
    assert np.array_equal(counts[:, :, 0], (bins[:, :, None] == np.arange(90 // width)).sum(axis=1))


def test_large_counts_do_not_wrap():
    spikes = recording([[0.5], np.linspace(0, 0.9, 70_000)])
    assert bin_spikes(spikes, [0.0], (0, 1.5), 1.0).tolist() == [[[1, 70_000]]]


def test_the_papers_rows_match_a_plain_reference():
    spikes = recording(poisson(rate=45))
    counts = bin_spikes(spikes, ONSETS, (0, 0.25), 0.01)
    kernel = np.exp(-0.5 * (np.arange(-6, 7) / 1.6) ** 2)
    padded = np.pad(counts, ((0, 0), (6, 6), (0, 0)), mode="symmetric")
    rates = np.apply_along_axis(np.convolve, 1, padded, kernel, "valid")
    for sample, changes in {
        "bin": np.diff(rates, axis=1).reshape(-1, 6),
        "presentation": np.diff(rates[:, 12], axis=0),
    }.items():
        signs = np.sign(changes.round(10))
        expected = signs[signs.all(axis=1)][:: 3 if sample == "bin" else 1]
        samples = prepared(spikes, method="paper", sample=sample)
        assert np.array_equal(samples.x, expected)
        assert samples.rows_total == len(changes)


def test_edges_of_a_trial_neither_rise_nor_fall():
    rising = prepared(recording(poisson(20, rate=100)), coding="derivative", thin=1).x.reshape(
        120, 24, 20
    )
    assert np.abs(rising.mean(axis=(0, 2))).max() < 0.1


def test_spike_coding_marks_bins_and_the_control_keeps_each_window():
    spikes = recording(poisson(), conditions=np.arange(120) % 4)
    samples = prepared(spikes, window=(0.05, 0.155), bin=0.02, areas=("B",))
    counts = bin_spikes(spikes, ONSETS, (0.05, 0.15), 0.02, [1, 3, 5])
    assert np.array_equal(samples.x > 0, counts.reshape(-1, 3) > 0)
    assert samples.nodes == ("u1", "u3", "u5")
    assert not np.array_equal(samples.x, samples.control)
    assert (
        not pd.DataFrame(samples.x - samples.control)
        .groupby(samples.strata[:, 1])
        .sum()
        .any(axis=None)
    )


@pytest.mark.parametrize("coding", ["derivative", "spike"])
def test_synchrony_is_found_and_the_control_is_empty(coding):
    trains = poisson(rate=8)
    events = np.random.default_rng(1).uniform(0, 60, 400)
    trains[:2] = np.r_[trains[0], events], np.r_[trains[1], events + 0.002]
    fit = fitted(prepared(recording(trains), coding=coding))
    assert (list(fit.couplings), fit.control) == ([(0, 1)], ())


@pytest.mark.parametrize("coding", ["derivative", "spike"])
def test_the_default_also_takes_a_presentation_as_a_row(coding):
    samples = prepared(recording(poisson()), sample="presentation", coding=coding, sample_time=0.1)
    assert len(samples.x) == 120 - (coding == "derivative")
    assert not fitted(samples).hyperedges


def test_a_probes_dropout_gives_no_hyperedge():
    trains = poisson(rate=60)
    gaps = np.column_stack([ONSETS[::5], ONSETS[::5] + 0.25])
    trains[:3] = [train[train % 2.5 > 0.25] for train in trains[:3]]
    unaware = recording(trains)
    assert fitted(prepared(unaware, timescale=0)).hyperedges
    aware = replace(unaware, invalid_times=gaps, invalid_units=np.tile(np.arange(6) < 3, (24, 1)))
    samples = prepared(aware, timescale=0)
    assert (samples.n_trials, len(samples.nodes)) == (96, 6)
    assert not fitted(samples).hyperedges


def test_a_long_dropout_costs_its_units_and_not_the_trials():
    dropout = {"invalid_times": np.array([[0, 40.0]]), "invalid_units": np.arange(6)[None] < 2}
    samples = prepared(replace(recording(poisson()), **dropout))
    assert (samples.n_trials, samples.nodes) == (120, ("u2", "u3", "u4", "u5"))


@pytest.mark.parametrize("most_spikes", [10**6, 2000])
def test_a_unit_that_shares_spikes_is_named_and_left_out(monkeypatch, most_spikes):
    monkeypatch.setattr(shared, "MOST_SPIKES", most_spikes)
    trains = poisson()
    trains[2] = np.r_[trains[2][:500], trains[4][:500] + 0.0002]
    samples = prepared(recording(trains))
    [fault] = samples.shared_spikes
    assert (fault.unit, fault.partner) == ("u2", "u4")
    assert fault.share == pytest.approx(0.5, abs=0.1)
    assert "u2" not in samples.nodes
    assert "u2" in prepared(recording(trains), method="paper", min_active=0.1).nodes


def test_synchrony_on_a_coarse_clock_is_no_sorting_fault():
    trains = poisson()
    trains[2] = np.r_[trains[2][:500], trains[4][:500]]
    assert not prepared(recording([train.round(2) for train in trains])).shared_spikes


def test_a_stimulus_with_too_few_active_units_does_not_stop_the_others():
    trains = [train[train < 30] for train in poisson()]
    quiet, busy = preprocess(
        recording(trains, stimulus=np.where(ONSETS < 30, "a", "b")),
        PreprocessSettings(stimulus=("b", "a")),
    )
    assert "Too few active units: 0 of 6" in quiet.skipped
    assert (busy.skipped, busy.x.shape) == ("", (60 * 25, 6))


def test_single_repeats_are_pooled_and_windows_never_overlap():
    samples = prepared(recording(poisson(), conditions=np.arange(120)), window=(0, 0.8))
    assert samples.n_trials == 60
    assert "count twice" in samples.notes[0]
    assert "pooled" in samples.notes[1]


def test_like_trials_end_at_pauses_and_shuffles_stay_among_them():
    conditions, onsets = np.arange(40) % 4, np.arange(40.0) + 1000 * (np.arange(40) >= 20)
    groups, _ = like_trials(onsets, conditions, in_runs=True)
    assert np.array_equal(groups, 2 * conditions + (onsets > 1000))
    order = shuffled_within(groups, np.random.default_rng(0))
    assert np.array_equal(groups[order], groups)
    assert sorted(order) == list(range(40)) != list(order)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"stimulus": ("c",)}, "no stimulus 'c'. It has: a"),
        ({"areas": ("a",)}, "It has: A, B. Did you mean 'A'"),
        ({"window": (0.2, 0.1)}, "no whole bin"),
        ({"window": (0, 0.5)}, "counts cover 0 to 0.25 s"),
        ({"bin": 0.0125}, "multiples"),
    ],
)
def test_impossible_settings_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        prepared(replace(recording(poisson()), time_resolution=0.001), **settings)


def test_the_real_flashes_have_the_known_units_and_sorting_fault(shared_data):
    flashes = read_spikes(shared_data / "allen_flashes" / "counts.npz")
    assert len(prepared(flashes, method="paper").nodes) == 19
    samples = prepared(flashes, min_active=0.02)
    assert len(samples.nodes) + len(samples.shared_spikes) == 283
    assert len({"213", "214", "232"} & set(samples.nodes)) == 1
