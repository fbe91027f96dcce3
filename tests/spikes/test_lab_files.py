"""Spike files as sorters, NumPy and experimenters write them."""

import numpy as np
import pandas as pd
import pytest
from spike_files import CONDITIONS, SPIKES, TRIALS, UNITS, write_nwb, write_phy, write_tables

from tensift import InputError, read_spikes

NUMBERS = np.repeat(np.arange(4), 600)


@pytest.mark.parametrize("name", ["spikes.csv", "spikes.parquet"])
@pytest.mark.parametrize("site", ["Channel", "tetrode", "Brain Area"])
def test_units_numbered_anew_at_each_site_are_not_merged(tmp_path, site, name):
    def read(table):
        save = table.to_csv if name.endswith("csv") else table.to_parquet
        save(tmp_path / name, index=False)
        return read_spikes(tmp_path / name)

    table = SPIKES.assign(**{site: NUMBERS // 2})
    assert list(read(table).units) == UNITS
    with pytest.raises(InputError, match=f"unit '0' has both '0' and '1' in the column '{site}'"):
        read(table.assign(unit_id=NUMBERS % 2))


def test_a_table_saved_by_numpy(tmp_path):
    columns = np.column_stack([SPIKES["unit_id"].astype(int), SPIKES["time"], NUMBERS])
    np.savetxt(tmp_path / "a.txt", columns, header="unit time amplitude")
    recording = read_spikes(tmp_path / "a.txt")
    assert list(recording.units) == UNITS
    np.testing.assert_array_equal(recording.spike_times, SPIKES["time"])


@pytest.mark.parametrize("column", ["trial_index", "Trial No.", "sweep"])
def test_times_from_each_onset_are_refused_whatever_trials_are_called(tmp_path, column):
    trial, time = np.divmod(SPIKES["time"], 3)
    write_tables(tmp_path, SPIKES.assign(time=time, **{column: trial}))
    with pytest.raises(InputError, match="start anew"):
        read_spikes(tmp_path / "spikes.csv")


@pytest.mark.parametrize("column", ["stimulus_id", "Stimulus No.", "event", "event_id"])
def test_a_code_for_what_was_shown_is_a_condition(tmp_path, column):
    response = np.where(np.arange(24) % 4, np.nan, np.arange(24) / 7)
    trials = TRIALS.assign(RT=response, trial_in_block=np.arange(24) % 4).rename(
        columns={"level": column, "start_time": "Trial start", "stop_time": "Trial end"}
    )
    recording = read_spikes(write_tables(tmp_path, trials=trials))
    assert recording.presentations.condition.tolist() == CONDITIONS
    assert recording.presentations.stop.tolist() == TRIALS["stop_time"].tolist()
    assert "count or time trials: trial_in_block." in " ".join(recording.notes)


def test_nwb_events_whose_stop_times_are_all_missing(tmp_path):
    events = {"start_time": [1.0, 3.0, 3.5], "stop_time": [np.nan] * 3}
    recording = read_spikes(write_nwb(tmp_path / "a.nwb", {"trials": events}))
    assert recording.presentations.stop.tolist() == [1.5, 3.5, 4]


def test_labels_in_phys_cluster_info_alone(tmp_path):
    labels = {"KSLabel": ["good", "mua", "mua", "good"], "group": ["noise", "good", "", ""]}
    info = pd.DataFrame({"cluster_id": UNITS} | labels)
    info.to_csv(write_phy(tmp_path) / "cluster_info.tsv", sep="\t", index=False)
    assert list(read_spikes(tmp_path).units) == UNITS[1::2]


def test_misspelt_arrays_are_pointed_out(tmp_path):
    np.savez(tmp_path / "a.npz", counts=np.ones((4, 5, 2)), bin_s=0.01, conditions=[0, 1, 0, 1])
    assert "not read: conditions." in read_spikes(tmp_path / "a.npz").notes[0]
