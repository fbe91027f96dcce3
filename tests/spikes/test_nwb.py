import h5py
import numpy as np
import pandas as pd
import pytest
from spike_files import TRAINS, TRIALS, UNITS, write_nwb

from tensift import InputError, read_spikes
from tensift.spikes.allen_layout import write_session
from tensift.spikes.binning import bin_spikes


def test_epochs_are_cut_into_blocks(tmp_path):
    epochs = {
        "start_time": [0, 20],
        "stop_time": [9, 90],
        "tags": ["wake", "sleep"],
        "tags_index": [1, 2],
    }
    recording = read_spikes(write_nwb(tmp_path / "a.nwb", {"epochs": epochs}))
    assert recording.presentations.start.tolist() == [0, 2, 4, 6, 20, 22, 24, 26, 28]
    assert recording.presentations.stimulus.tolist() == ["wake"] * 4 + ["sleep"] * 5


def test_choosing_an_intervals_table(tmp_path):
    licks = {"start_time": [2.0, 4.0], "stop_time": [3.0, 5.0]}
    path = write_nwb(tmp_path / "a.nwb", {"trials": TRIALS.to_dict("list"), "licks": licks})
    assert len(read_spikes(path).presentations) == 24
    assert read_spikes(path, intervals="licks").presentations.stimulus.tolist() == ["licks"] * 2
    with pytest.raises(InputError, match="It has: licks, trials"):
        read_spikes(path, intervals="lick")


def test_unobserved_and_invalid_times_and_noise(tmp_path):
    path = write_nwb(
        tmp_path / "a.nwb",
        {"invalid_times": {"start_time": [25.0], "stop_time": [26.0]}},
        obs_intervals=[[0, 30], [0, 10], [12, 30], [0, 30], [0, 30]],
        obs_intervals_index=[1, 3, 4, 5],
        quality=["good", "good", "good", "Noise"],
    )
    recording = read_spikes(path)
    assert list(recording.units) == UNITS[:3]
    silenced = dict(
        zip(map(tuple, recording.invalid_times), recording.invalid_units.tolist(), strict=True)
    )
    assert (silenced[10, 12], silenced[25, 26]) == ([False, True, False], [True] * 3)


def test_files_without_usable_units(tmp_path):
    path = write_nwb(tmp_path / "a.nwb")
    with h5py.File(path, "a") as file:
        file["units/spike_times_index"][-1] = 9999
    with pytest.raises(InputError, match="damaged"):
        read_spikes(path)
    with h5py.File(path, "a") as file:
        file["units/peak_channel_id"] = [0]
        file["general/extracellular_ephys/electrodes/manual_structure_acronym"] = ["VISp"]
    with pytest.raises(InputError, match="Download it again"):
        read_spikes(path)
    h5py.File(path, "w").close()
    with pytest.raises(InputError, match="no units table"):
        read_spikes(path)


def test_allen_faults_that_users_have_met(tmp_path):
    trains = [np.append(TRAINS[0][::-1], -1), *TRAINS[1:]]
    units = {"location": ["DG-mo", "CA1", "None", "LP"], "probe": ["probeA"] * 3 + ["probeB"]}
    movie = {"start_time": [1.0, 2.0, 3.0], "stop_time": [2.0, 3.0, 3.5]}
    tags = (
        ["EcephysSession", "stimulus"],
        ["EcephysProbe", "probeB"],
        ["all_probes"],
        ["EcephysProbe", "probeF"],
    )
    invalid = {"start_time": [3.5, 5, 7, 9], "stop_time": [4.0, 6, 8, 10], "tags": tags}
    write_session(tmp_path / "a.nwb", trains, units, {"natural_movie_1": movie}, invalid)
    recording = read_spikes(tmp_path / "a.nwb")
    assert recording.areas == ("DG", "CA1", "LP")
    np.testing.assert_array_equal(recording.spikes_of(0), TRAINS[0])
    assert recording.presentations.stimulus.tolist() == ["natural_movie_one"] * 2
    assert recording.invalid_times.tolist() == [[5, 6], [7, 8]]
    assert recording.invalid_units.tolist() == [[False, False, True], [True] * 3]


@pytest.fixture(scope="module")
def session(shared_data):
    return read_spikes(shared_data / "allen_nwb" / "session.nwb")


def test_units_and_presentations_equal_allensdks(session, shared_data):
    units = pd.read_csv(shared_data / "allen_nwb" / "units.tsv", sep="\t", dtype=str)
    assert list(session.units) == units["unit_id"].tolist()
    assert list(session.areas) == units["structure_acronym"].tolist()
    assert session.invalid_units.tolist() == [(units["probe_description"] == "probeE").tolist()]
    path = shared_data / "allen_nwb" / "stimulus_table.tsv"
    table = pd.read_csv(path, sep="\t", converters={"start_time": float, "stop_time": float})
    table, shown = table[table["stimulus_name"] != "invalid_presentation"], session.presentations
    assert shown.id.tolist() == table["stimulus_presentation_id"].tolist()
    assert shown.stimulus.tolist() == table["stimulus_name"].tolist()
    assert shown.start.tolist() == table["start_time"].tolist()
    assert shown.stop.tolist() == table["stop_time"].tolist()
    assert shown.condition.tolist() == pd.factorize(table["stimulus_condition_id"])[0].tolist()


@pytest.mark.parametrize("stimulus", ["flashes", "gabors", "natural_scenes", "static_gratings"])
def test_counts_equal_allensdks_but_for_spikes_it_counts_twice(session, shared_data, stimulus):
    shown = session.presentations.select(session.presentations.stimulus == stimulus)
    with np.load(shared_data / "allen_nwb" / f"counts_{stimulus}.npz") as file:
        assert file["stimulus_presentation_id"].tolist() == shown.id.tolist()
        surplus = file["counts"][:, :25].astype(int) - bin_spikes(
            session, shown.start, (0, 0.25), 0.01
        )
    assert surplus.min() == 0
    assert surplus.sum() == (2 if stimulus == "gabors" else 0)


def test_totals_of_real_files(session, shared_data):
    plain = shared_data / "nwb_pynapple" / "A8604-211122.nwb"
    for recording, path in (
        (session, shared_data / "allen_nwb" / "session.nwb"),
        (read_spikes(plain), plain),
    ):
        with h5py.File(path) as file:
            total = len(file["units/spike_times"])
        assert len(recording.spike_times) + sum(recording.dropped.values()) == total
