import h5py
import numpy as np
import pandas as pd
import pytest
from spike_files import AREAS, RATE, SAMPLES, TRAINS, TRIALS

from tensift import InputError, preprocess_spikes, read_spikes

LABELS, ALL = ["good", "noise", "MUA", "Good"], np.concatenate(TRAINS)
OWNERS = np.repeat(range(4), 600)


def write_nwb(path, where="units", **columns):
    with h5py.File(path, "w") as file:
        table = file.create_group(where)
        table.update(id=range(4), spike_times=ALL, spike_times_index=[600, 1200, 1800, 2400])
        table.update(
            {
                name: np.array(own, "S" if isinstance(own[0], str) else float)
                for name, own in columns.items()
            }
        )
    return path


@pytest.mark.parametrize(
    "columns",
    [
        {"ks2_label": LABELS},
        {"my verdict": LABELS, "KSLabel": ["mua"] * 4},
        {"phy_annotations": [2, 0, 1, 3]},
    ],
)
def test_labels_are_known_by_their_values(tmp_path, columns):
    recording = read_spikes(write_nwb(tmp_path / "a.nwb", "processing/ecephys/units", **columns))
    assert recording.units == ("0", "3")
    assert "1 labelled noise, 1 labelled mua" in " ".join(recording.notes)
    assert len(read_spikes(tmp_path / "a.nwb", all_units=True).spike_times) == 2400


@pytest.mark.parametrize("name", ["spikes.csv", "spikes.parquet", "spikes.xlsx"])
def test_labels_in_tables(tmp_path, name):
    table = pd.DataFrame({"unit": OWNERS, "time": ALL, "kind": np.repeat(LABELS, 600)})
    getattr(table, {"csv": "to_csv", "parquet": "to_parquet", "xlsx": "to_excel"}[name[7:]])(
        tmp_path / name, index=False
    )
    assert read_spikes(tmp_path).units == ("0", "3")
    assert read_spikes(TRAINS, units=pd.DataFrame({"unit": range(4), "x": LABELS})).units == (
        "0",
        "3",
    )


def test_older_phy(tmp_path):
    np.save(tmp_path / "spike_times.npy", np.concatenate(SAMPLES))
    np.save(tmp_path / "spike_clusters.npy", OWNERS)
    pd.DataFrame({"cluster_id": range(4), "group": LABELS}).to_csv(
        tmp_path / "cluster_groups.csv", sep="\t", index=False
    )
    assert read_spikes(tmp_path, sample_rate=RATE).units == ("0", "3")


def test_an_ibl_session(tmp_path):
    probe = tmp_path / "alf" / "probe00"
    probe.mkdir(parents=True)
    arrays = {"spikes.times": ALL, "spikes.clusters": OWNERS, "clusters.channels": [1, 0, 0, 0]}
    for name, values in (
        arrays | {"channels.brainLocationAcronyms_ccf_2017": ["MG", "VISp5"]}
    ).items():
        np.save(probe / f"{name}.npy", values)
    pd.DataFrame({"cluster_id": range(4), "ks2_label": LABELS}).to_parquet(
        probe / "clusters.metrics.pqt"
    )
    start = TRIALS["start_time"]
    trials = {"intervals_0": start, "intervals_1": start + 0.9, "stimOn_times": start + 0.2}
    pd.DataFrame(trials).to_parquet(probe.parent / "_ibl_trials.table.pqt")
    recording = read_spikes(tmp_path)
    assert (recording.units, recording.areas) == (("0", "3"), ("VISp5", "MG"))
    np.testing.assert_array_equal(recording.spikes_of(1), TRAINS[3])
    np.testing.assert_allclose(recording.presentations.start, start + 0.2)


def test_an_area_takes_in_its_layers(tmp_path):
    recording = read_spikes(
        write_nwb(tmp_path / "a.nwb", location=["VISp2/3", "VISp5", "VISpm5", "MG"])
    )
    assert preprocess_spikes(recording, areas="VISp")["recording"].nodes == ("0", "1")
    assert preprocess_spikes(recording, areas="visual cortex")["recording"].nodes == ("0", "1", "2")


def from_pynapple():
    import pynapple as nap

    group = nap.TsGroup(dict(enumerate(map(nap.Ts, TRAINS))), metadata={"location": AREAS})
    return group, nap.IntervalSet(TRIALS["start_time"].to_numpy(), TRIALS["stop_time"].to_numpy())


def from_spikeinterface():
    from spikeinterface.core import NumpySorting

    sorting = NumpySorting.from_unit_dict(dict(enumerate(SAMPLES)), RATE)
    sorting.set_property("brain_area", AREAS)
    return sorting, TRIALS


@pytest.mark.parametrize("make", [from_pynapple, from_spikeinterface])
def test_objects_need_no_file(make):
    spikes, trials = make()
    recording = read_spikes(spikes, presentations=trials)
    assert (recording.units, recording.areas) == (tuple("0123"), tuple(AREAS))
    np.testing.assert_allclose(recording.spike_times, ALL)
    assert recording.presentations.stop.tolist() == TRIALS["stop_time"].tolist()


def test_plain_arrays():
    assert read_spikes({"a": TRAINS[0], "b": list(TRAINS[1])}).units == ("a", "b")
    with pytest.raises(InputError, match="flat array"):
        read_spikes(TRAINS[0])
    with pytest.raises(InputError, match="flat array"):  # its columns are no units
        read_spikes(pd.DataFrame({"unit_id": [0, 1], "time": [0.1, 0.2]}))


def test_coarse_counts_keep_their_own_bins(tmp_path):
    np.savez(
        tmp_path / "a.npz", counts=np.random.default_rng(0).poisson(0.2, (9, 30, 3)), bin_s=0.02
    )
    assert preprocess_spikes(read_spikes(tmp_path / "a.npz"))["trials"].x.shape == (270, 3)


def test_a_whole_file_of_another_kind_is_not_called_damaged(tmp_path):
    with h5py.File(write_nwb(tmp_path / "a.nwb"), "a") as file:
        del file["units/spike_times_index"]
    (tmp_path / "b.nwb").write_text("notes")
    for name, cause in (("a.nwb", "lacks a part"), ("b.nwb", "another kind")):
        with pytest.raises(InputError, match=cause):
            read_spikes(tmp_path / name)
