import os
import subprocess
import sys

import h5py
import numpy as np
import pandas as pd
import pytest
import spike_files as files
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from spike_files import AREAS, SPIKES, TRAINS, TRIALS, UNITS

from tensift import InputError, Recording, read_spikes
from tensift.hypergraph.outputs import recording_tallies, write_record
from tensift.spikes.allen_layout import write_session
from tensift.spikes.binning import bin_spikes
from tensift.spikes.read import source
from tensift.spikes.read.inputs import input_files
from tensift.spikes.settings import ReadSettings


def as_parquet(folder):
    files.write_tables(folder).joinpath("spikes.csv").unlink()
    SPIKES.astype({"unit_id": float}).to_parquet(folder / "spike_times.parquet")
    return folder


def as_allen(folder):
    stimuli = {
        name: {column: rows[column].to_numpy() for column in ("start_time", "stop_time", "level")}
        for name, rows in TRIALS.groupby("stimulus_name")
    }
    write_session(folder / "a.nwb", TRAINS, {"location": AREAS, "probe": ["probeA"] * 4}, stimuli)
    return folder / "a.nwb"


def in_samples(folder):
    spikes = pd.DataFrame({"Cluster": SPIKES["unit_id"], "Sample": np.concatenate(files.SAMPLES)})
    trials = TRIALS.rename(columns={"start_time": "Onset (ms)", "stop_time": "Duration (ms)"})
    trials["Onset (ms)"], trials["Duration (ms)"] = 1000 * TRIALS["start_time"], 500
    return files.write_tables(folder, spikes, trials[::-1])


WRITERS = {
    "tables": files.write_tables,
    "parquet": as_parquet,
    "other units and headers": in_samples,
    "phy": files.write_phy,
    "nwb": lambda folder: files.write_nwb(folder / "plain.NWB"),
    "allen": as_allen,
}


@pytest.mark.parametrize("form", WRITERS)
def test_every_format_gives_the_same_recording(tmp_path, form):
    recording = read_spikes(
        WRITERS[form](tmp_path), sample_rate=files.RATE if form != "phy" else None
    )
    assert (list(recording.units), list(recording.areas)) == (UNITS, AREAS)
    for unit, train in enumerate(TRAINS):
        np.testing.assert_array_equal(recording.spikes_of(unit), train)
    shown = recording.presentations
    assert shown.start.tolist() == TRIALS["start_time"].tolist()
    assert shown.stop.tolist() == TRIALS["stop_time"].tolist()
    assert shown.stimulus.tolist() == TRIALS["stimulus_name"].tolist()
    assert shown.condition.tolist() == files.CONDITIONS


def test_a_recording_survives_its_file(tmp_path):
    recording = read_spikes(files.write_tables(tmp_path))
    recording.save(tmp_path / "recording.npy")
    loaded = Recording.load(tmp_path / "recording.npy")
    files.assert_same_recording(loaded, recording)
    assert loaded.notes == recording.notes != ()


def test_names_stay_as_typed(tmp_path):
    names = ["001", "1", "NA", "p1/a"]
    SPIKES.assign(unit_id=np.repeat(names, 600)).to_csv(tmp_path / "s.csv", index=False)
    recording = read_spikes(tmp_path / "s.csv")
    for name, train in zip(names, TRAINS, strict=True):
        np.testing.assert_array_equal(recording.spikes_of(recording.units.index(name)), train)


def test_the_record_adds_up(tmp_path):
    extra = pd.DataFrame({"unit_id": [UNITS[0], UNITS[0], "x", "x"], "time": [-1, np.nan, 2, 3]})
    trials = pd.concat(
        [TRIALS, TRIALS[:1], TRIALS[:2].assign(start_time=[90, 3], stop_time=[91, 3])]
    )
    recording = read_spikes(files.write_tables(tmp_path, pd.concat([SPIKES, extra]), trials))
    write_record(tmp_path / "ingest.tsv", recording_tallies(recording))
    record = pd.read_csv(tmp_path / "ingest.tsv", sep="\t")
    totals = record.pivot_table("count", "item", "outcome", aggfunc="sum")
    assert totals["read"].to_dict() == {"spikes": 2404, "units": 5, "presentations": 27}
    assert totals["kept"].to_dict() == {"spikes": 2400, "units": 4, "presentations": 24}
    assert (totals["kept"] + totals["dropped"] == totals["read"]).all()
    assert recording.dropped == {"no time": 1, "negative time": 1, "unit not in the unit table": 2}


def test_phy_labels_and_missing_files(tmp_path):
    folder = files.write_phy(tmp_path)
    (folder / "spike_clusters.npy").rename(folder / "spike_templates.npy")
    (folder / "cluster_KSLabel.tsv").write_text(
        f"cluster_id\tKSLabel\n{UNITS[0]}\tmua\n{UNITS[1]}\tmua\n"
    )
    (folder / "cluster_group.tsv").write_text("cluster_id\tgroup\n")
    assert list(read_spikes(folder).units) == UNITS[2:]
    (folder / "cluster_group.tsv").write_text(
        f"cluster_id\tgroup\n{UNITS[1]}\tgood\n{UNITS[2]}\tnoise\n"
    )
    assert read_spikes(folder).dropped_units == {"labelled mua": 1, "labelled noise": 1}
    assert list(read_spikes(folder, all_units=True).units) == UNITS
    assert set(input_files(ReadSettings(input=str(folder)))) == set(folder.iterdir())
    (folder / "params.py").unlink()
    with pytest.raises(InputError, match="--sample-rate"):
        read_spikes(folder)
    np.save(folder / "spike_templates.npy", [1, 2])
    with pytest.raises(InputError, match="one sorting"):
        read_spikes(folder)


@given(
    arrays(np.uint8, array_shapes(min_dims=3, max_dims=3, max_side=6), elements=st.integers(0, 3)),
    st.sampled_from([0.002, 0.01, np.float32(0.003)]),
)
def test_binned_counts_come_back(tmp_path_factory, counts, bin_s):
    counts[:, 0, 0] = 1
    path = tmp_path_factory.mktemp("binned") / "counts.npz"
    np.savez(path, counts=counts, bin_s=bin_s)
    recording = read_spikes(path)
    width, shown = recording.time_resolution, recording.presentations
    back = bin_spikes(recording, shown.start, (0, counts.shape[1] * width), width)
    np.testing.assert_array_equal(back, counts)


ONES = np.ones((4, 5, 3))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"counts": -ONES, "bin_s": 0.01}, r"counts\[0, 0, 0\] is -1"),
        ({"counts": ONES / 2, "bin_s": 0.01}, "not rates"),
        ({"counts": ONES[0], "bin_s": 0.01}, r"shape \(5, 3\)"),
        ({"counts": ONES}, "It has: counts"),
        ({"counts": ONES, "bin_s": 10}, "in seconds"),
        ({"counts": ONES, "bin_edges": [0, 0.1, 0.2, 0.3, 0.4, 0.9]}, "one width"),
        ({"counts": ONES, "bin_s": 0.01, "area": ["a"] * 5}, "5 values where 3"),
        ({"counts": ONES, "bin_s": 0.01, "unit_id": [1, 1, 2]}, "2 units with the id '1'"),
        ({"counts": ONES, "bin_s": 0.01, "area": np.array(["a"] * 3, object)}, "astype"),
        ({"counts": ONES * 1e12, "bin_s": 0.01}, "the limit"),
        ({"counts": ONES * 0, "bin_s": 0.01}, "no spikes"),
    ],
)
def test_bad_counts_get_a_message(tmp_path, content, message):
    np.savez(tmp_path / "counts.npz", **content)
    with pytest.raises(InputError, match=message):
        read_spikes(tmp_path / "counts.npz")


@pytest.mark.parametrize("name", ["a.nwb", "a.npz", "a.parquet", "a.csv.gz", "spike_times.npy"])
def test_missing_empty_truncated_and_wrong_files(tmp_path, name):
    whole = tmp_path / "whole"
    whole.mkdir()
    files.write_nwb(whole / "a.nwb")
    np.savez(whole / "a.npz", counts=ONES, bin_s=0.01)
    SPIKES.to_parquet(whole / "a.parquet")
    SPIKES.to_csv(whole / "a.csv.gz")
    content = files.write_phy(whole).joinpath(name).read_bytes()
    for broken in (None, b"", content[: len(content) // 2], b"<html>Not found</html>"):
        if broken is not None:
            (tmp_path / name).write_bytes(broken)
        with pytest.raises(InputError, match=name):
            read_spikes(tmp_path / name)


@pytest.mark.parametrize("form", ["tables", "parquet", "phy", "nwb"])
def test_too_many_spikes_are_refused(tmp_path, form, monkeypatch):
    monkeypatch.setattr(source, "MAX_SPIKES", 2399)
    with pytest.raises(InputError, match="the limit is 2,399"):
        read_spikes(WRITERS[form](tmp_path))


def test_limits_hold_under_a_cap_on_memory(tmp_path):
    """Each file claims over 8 GiB of spikes or blocks, but takes almost no room on disk."""
    np.savez(tmp_path / "a.npz", counts=ONES * 1e8, bin_s=0.01)
    np.lib.format.open_memmap(tmp_path / "spike_times.npy", "w+", np.uint64, (1_100_000_000,))
    with h5py.File(tmp_path / "a.nwb", "w") as file:
        file["units/id"], file["units/spike_times_index"] = [0], [2 * 10**9]
        file.create_dataset("units/spike_times", (2 * 10**9,), np.float64, chunks=True)
    epochs = {"start_time": [0], "stop_time": [1e10]}
    files.write_nwb(tmp_path / "b.nwb", {"epochs": epochs})
    code = (
        "import resource, sys, tensift\n"
        "resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))\n"
        "for path in sys.argv[1:]:\n"
        "    try: tensift.read_spikes(path)\n"
        "    except tensift.InputError as error: print(error)"
    )
    command = [sys.executable, "-c", code, *sorted(tmp_path.iterdir())]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    messages = subprocess.check_output(command, text=True, env=environment)
    assert (messages.count("the limit is 1,000,000,000"), messages.count("1 to 2,000,000")) == (
        3,
        1,
    )


def test_mistakes_in_the_request(tmp_path):
    with pytest.raises(InputError, match="has no spike_times"):
        read_spikes(tmp_path)
    folder = files.write_tables(tmp_path)
    with pytest.raises(InputError, match="Did you mean 'presentations'"):
        read_spikes(folder, presentation="x")
    (folder / "units.csv").write_text("unit_id\nu1\nu2\n")
    with pytest.raises(InputError, match="spelled alike"):
        read_spikes(folder)
    (folder / "events.csv").write_text("onset\n1\n")
    with pytest.raises(InputError, match="only one of them"):
        read_spikes(folder)


def test_real_tables_and_counts(shared_data):
    gratings = read_spikes(shared_data / "allen_gratings")
    spikes = pd.read_parquet(shared_data / "allen_gratings" / "spikes.parquet")
    sizes = dict(zip(map(int, gratings.units), np.diff(gratings.unit_offsets), strict=True))
    assert sizes == spikes["unit_id"].value_counts().to_dict()
    assert (len(gratings.presentations), len(set(gratings.presentations.condition))) == (598, 40)
    flashes = read_spikes(shared_data / "allen_flashes")
    with np.load(shared_data / "allen_flashes" / "counts.npz") as file:
        back = bin_spikes(flashes, flashes.presentations.start, (0, 0.25), 0.001)
        np.testing.assert_array_equal(back, file["counts"])
        assert list(flashes.areas) == file["area"].tolist()
