import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from spike_files import CONDITIONS, SPIKES, TRIALS, write_tables

from tensift import InputError, read_spikes
from tensift.spikes.read import clocks


@pytest.mark.parametrize("factor", [1000, 30_000, 1 / 1000])
def test_spikes_in_the_wrong_unit_are_caught(tmp_path, factor):
    write_tables(tmp_path, SPIKES.assign(time=SPIKES["time"] * factor))
    for path in (tmp_path, tmp_path / "spikes.csv"):
        with pytest.raises(InputError, match="--time-unit"):
            read_spikes(path)
    recording = read_spikes(tmp_path, time_unit="samples", sample_rate=factor)
    np.testing.assert_allclose(recording.spike_times, SPIKES["time"])


@pytest.mark.parametrize(("factor", "shift"), [(1000, 0), (1 / 1000, 0), (1, 500)])
def test_trials_on_another_clock_are_caught(tmp_path, factor, shift):
    times = {name: TRIALS[name] * factor + shift for name in ("start_time", "stop_time")}
    with pytest.raises(InputError, match="--event-time-unit"):
        read_spikes(write_tables(tmp_path, trials=TRIALS.assign(**times)))


def test_times_from_each_trials_onset_are_refused(tmp_path):
    trial, time = np.divmod(SPIKES["time"], 1)
    with pytest.raises(InputError, match="start anew"):
        read_spikes(write_tables(tmp_path, SPIKES.assign(trial=trial, time=time)))
    assert len(read_spikes(write_tables(tmp_path, SPIKES.assign(trial=trial))).spike_times) == 2400


def test_a_gap_holds_no_trial_and_no_block(tmp_path):
    write_tables(tmp_path, SPIKES[~SPIKES["time"].between(9.7, 15.9)])
    assert set(TRIALS["start_time"]) - set(read_spikes(tmp_path).presentations.start) == set(
        range(10, 16)
    )
    recording = read_spikes(tmp_path / "spikes.csv")
    blocks = recording.presentations
    assert recording.time_blocks
    assert len(blocks) == 4 + 7
    np.testing.assert_allclose(blocks.stop - blocks.start, 2)
    assert ((blocks.stop < 9.7) | (blocks.start > 15.9)).all()


@given(st.lists(st.lists(st.integers(0, 60), min_size=1, max_size=6), min_size=1, max_size=4))
def test_gaps_are_those_of_the_pooled_spikes(times):
    busy = np.linspace(-1, 0, 50_000)  # so that any second of silence is a gap
    trains = [busy, *(np.sort(train) * 0.75 for train in times)]
    pooled = np.sort(np.concatenate(trains))
    gaps = np.flatnonzero(np.diff(pooled) >= 1)
    spans, _ = clocks.recorded_spans(trains)
    assert spans.tolist() == np.column_stack([pooled[[0, *gaps + 1]], pooled[[*gaps, -1]]]).tolist()


def test_identifiers_and_measurements_define_no_condition(tmp_path):
    response = np.where(np.arange(24) % 3, np.nan, np.arange(24) / 7)
    extra = {"Trial No.": np.arange(24) % 12, "code": np.arange(24), "response_time": response}
    recording = read_spikes(write_tables(tmp_path, trials=TRIALS.assign(**extra)))
    assert recording.presentations.condition.tolist() == CONDITIONS
    assert any("code, response_time" in note for note in recording.notes)


def test_chosen_conditions(tmp_path):
    folder = write_tables(tmp_path)
    assert (
        read_spikes(folder, condition="none").presentations.condition.tolist()
        == [0] * 12 + [1] * 12
    )
    joined = read_spikes(folder, condition="Stimulus_Name,level").presentations
    assert (set(joined.stimulus), joined.condition.tolist()) == ({"trials"}, CONDITIONS)
    with pytest.raises(InputError, match=r"no column 'colour'.*level"):
        read_spikes(folder, condition=["colour"])


def test_events_without_stop_times(tmp_path):
    folder = write_tables(tmp_path, trials=pd.DataFrame({"onset": [1, 3, 3.5, 6]}))
    assert read_spikes(folder).presentations.stop.tolist() == [1.5, 3.5, 4, 6.5]
    assert read_spikes(folder, duration=0.25).presentations.stop.tolist() == [
        1.25,
        3.25,
        3.75,
        6.25,
    ]


def test_names_that_look_alike_are_pointed_out(tmp_path):
    trials = TRIALS.assign(stimulus_name=["Flashes", *TRIALS["stimulus_name"][1:]])
    assert "Flashes, flashes" in " ".join(read_spikes(write_tables(tmp_path, trials=trials)).notes)
