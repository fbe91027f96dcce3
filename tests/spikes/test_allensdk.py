"""Holds Tensift's reader equal to allensdk itself, which runs in an environment of its own."""

import os
from pathlib import Path

import pytest
import yaml
from running import tensift
from spike_files import TRAINS, TRIALS, assert_same_recording

from tensift import read_spikes
from tensift.spikes.allen_layout import write_session
from tensift.spikes.read.recording import read_recording
from tensift.spikes.settings import ReadSettings

ROOT = Path(__file__).parents[2]
PYTHON = os.environ.get("TENSIFT_ALLENSDK_PYTHON")
needs_allensdk = pytest.mark.skipif(not PYTHON, reason="TENSIFT_ALLENSDK_PYTHON is not set")


def assert_readers_agree(session, folder, all_units=False):
    words = ["--reader", "allensdk", "--min-active", 1, *["--all-units"] * all_units]
    tensift("spikes", session, *words, "--out", folder)
    settings = ReadSettings(input=str(session), reader="allensdk", all_units=all_units)
    ours = read_spikes(session, all_units=all_units)
    assert_same_recording(ours, read_recording(settings, folder / ".tensift" / "allensdk"))
    return ours


@pytest.mark.system
@needs_allensdk
@pytest.mark.parametrize("all_units", [False, True])
def test_readers_agree_on_a_simulated_session(tmp_path, all_units):
    units = {
        "location": ["DG-sg", "CA1", "", "LP"],
        "probe": ["probeB", "probeA", "probeA", "probeA"],
        "amplitude_cutoff": [0.1, 0.05, 0.05, 0.1001],
    }
    times = {name: TRIALS[name].to_numpy() for name in ("start_time", "stop_time")}
    stimuli = {
        "natural_movie_1": {k: v[:12] for k, v in times.items()} | {"frame": [0.0, 1.0, 2.0] * 4},
        "flash_250ms": {k: v[12:] for k, v in times.items()} | {"color": ["1.0", "-1.0"] * 6},
    }
    tags = (["EcephysSession", "1", "stimulus"], ["EcephysProbe", "800000001", "probeB"])
    invalid = {"start_time": [2.5, 7.0], "stop_time": [3.0, 9.0], "tags": tags}
    write_session(tmp_path / "a.nwb", TRAINS, units, stimuli, invalid)
    recording = assert_readers_agree(tmp_path / "a.nwb", tmp_path / "exported", all_units)
    assert (len(recording.units), len(recording.presentations)) == (4 if all_units else 2, 22)


@pytest.mark.system
@needs_allensdk
def test_readers_agree_on_a_session_that_allensdk_wrote(shared_data, tmp_path):
    recording = assert_readers_agree(shared_data / "allen_nwb" / "session.nwb", tmp_path / "out")
    assert len(recording.units) == 90


def test_the_benchmark_uses_the_shipped_environment():
    environment = yaml.safe_load((ROOT / "envs" / "allensdk.yaml").read_text())
    peers = (ROOT / "benchmarks" / "peers" / "allensdk.txt").read_text().split()
    assert environment["dependencies"][-1]["pip"] == peers
