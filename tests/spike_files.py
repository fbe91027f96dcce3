"""One small recording, and writers of it in each format."""

import h5py
import numpy as np
import pandas as pd

from tensift.spikes.allen_layout import FIRST_UNIT_ID

RATE = 30_000
UNITS = [str(FIRST_UNIT_ID + unit) for unit in range(4)]
AREAS = ["VISp", "VISp", "CA1", "LP"]
_RNG = np.random.default_rng(0)
SAMPLES = [np.sort(_RNG.choice(30 * RATE, 600, replace=False)) for _ in UNITS]
TRAINS = [samples / RATE for samples in SAMPLES]
TRIALS = pd.DataFrame(
    {
        "start_time": 1.0 + np.arange(24),
        "stop_time": 1.5 + np.arange(24),
        "stimulus_name": ["gratings"] * 12 + ["flashes"] * 12,
        "level": [0, 45, 90] * 4 + [1, -1] * 6,
    }
)
CONDITIONS = [0, 1, 2] * 4 + [3, 4] * 6
SPIKES = pd.DataFrame({"unit_id": np.repeat(UNITS, 600), "time": np.concatenate(TRAINS)})


def write_tables(folder, spikes=SPIKES, trials=TRIALS):
    spikes.sample(frac=1, random_state=0).to_csv(folder / "spikes.csv", index=False)
    trials.to_csv(folder / "trials.tsv", sep="\t", index=False)
    pd.DataFrame({"unit_id": UNITS, "area": AREAS}).to_csv(folder / "units.csv", index=False)
    return folder


def write_phy(folder):
    write_tables(folder).joinpath("spikes.csv").unlink()
    order = np.argsort(np.concatenate(SAMPLES))
    np.save(folder / "spike_times.npy", np.concatenate(SAMPLES)[order, None].astype(np.uint64))
    np.save(folder / "spike_clusters.npy", SPIKES["unit_id"].to_numpy().astype(np.int32)[order])
    (folder / "params.py").write_text("dat_path = 'C:\\Users\\x'\nsample_rate = 30000.  # Hz\n1/0")
    return folder


def write_nwb(path, intervals=None, **unit_columns):
    """The parts of a plain NWB file that a reader needs. Keywords are further unit columns."""
    with h5py.File(path, "w") as file:
        file["units/id"] = list(map(int, UNITS))
        file["units/spike_times"] = np.concatenate(TRAINS)
        file["units/spike_times_index"] = np.cumsum(list(map(len, TRAINS))).astype(np.uint16)
        file["general/extracellular_ephys/electrodes/location"] = AREAS[::-1]
        file["units/electrodes"], file["units/electrodes_index"] = [3, 2, 0, 1, 0], [1, 3, 4, 5]
        for name, values in unit_columns.items():
            file[f"units/{name}"] = values
        tables = {"trials": TRIALS.to_dict("list")} if intervals is None else intervals
        for table, columns in tables.items():
            for name, values in columns.items():
                file[f"intervals/{table}/{name}"] = values
    return path


def assert_same_recording(one, other):
    assert (one.units, one.areas) == (other.units, other.areas)
    for name in ("unit_offsets", "spike_times", "invalid_times", "invalid_units"):
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name), name)
    for name, column in vars(one.presentations).items():
        np.testing.assert_array_equal(column, getattr(other.presentations, name), name)
