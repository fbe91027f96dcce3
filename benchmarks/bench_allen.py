"""Opening an Allen session and binning its spikes, beside allensdk.

Run as a script, this file does one step in a process of its own: `simulate` or `count`.
"""

import sys

import numpy as np
from harness import CACHE, HERE, Row, benchmark, peer_python, run_process

SESSION = CACHE / "allen_session.nwb"
N_UNITS, N_GOOD, N_PROBES, MEAN_HZ = 1400, 555, 6, 6.0
# Presentations, seconds each, and conditions. The first four stimuli are binned.
STIMULI = {
    "gabors": (3645, 0.2502, 243),
    "flashes": (150, 0.2502, 2),
    "static_gratings": (6000, 0.2502, 121),
    "natural_scenes": (5950, 0.2502, 119),
    "drifting_gratings": (630, 3.0, 41),
    "natural_movie_one": (18_000, 1 / 30, 900),
    "natural_movie_three": (36_000, 1 / 30, 3600),
    "spontaneous": (556, 2.5, 1),
}
BINNED = list(STIMULI)[:4]


def simulate(path):
    from tensift.spikes.allen_layout import write_session

    rng, clock, stimuli = np.random.default_rng(0), 10.0, {}
    for name, (count, seconds, conditions) in STIMULI.items():
        start = clock + seconds * np.arange(count)
        shown = rng.permutation(count) % conditions
        stimuli[name] = {"start_time": start, "stop_time": start + seconds, "frame": 1.0 * shown}
        clock = start[-1] + seconds
    sizes = rng.poisson(rng.exponential(MEAN_HZ, N_UNITS) * clock) + 1
    trains = [np.cumsum(rng.exponential(clock / size, size)) for size in sizes]
    units = {
        "location": rng.choice(["VISp", "CA1", "LGd"], N_UNITS),
        "probe": [f"probe{'ABCDEF'[unit * N_PROBES // N_UNITS]}" for unit in range(N_UNITS)],
        "isi_violations": np.where(rng.permutation(N_UNITS) < N_GOOD, 0.05, 0.9),
    }
    write_session(path, trains, units, stimuli)


def count(path):
    from tensift import read_spikes
    from tensift.spikes.binning import bin_spikes

    recording = read_spikes(path)
    shown = recording.presentations
    for name in BINNED:
        counts = bin_spikes(recording, shown.start[shown.stimulus == name], (0, 0.25), 0.01)
        print(counts.shape, counts.sum())


def simulated_session():
    if not SESSION.exists():
        CACHE.mkdir(exist_ok=True)
        draft = SESSION.with_suffix(".part")
        run_process([sys.executable, __file__, "simulate", draft])
        draft.replace(SESSION)
    return SESSION


@benchmark
def allen_reading():
    """Opening an Allen session and binning its spikes

    A simulated session with the real one's 555 good units and 70,931 presentations, among 1,400
    Poisson units over 2.5 hours. Each reader starts a process, opens the file, and counts the good
    units' spikes in 10 ms bins for four stimuli, on one thread. The file has no real waveforms,
    which allensdk would read and Tensift would not. Tensift's kernel is compiled beforehand.
    """
    session = simulated_session()
    command = [sys.executable, __file__, "count", session]
    run_process(command)
    ours = run_process(command)
    script = HERE / "peers" / "allensdk_counts.py"
    theirs = run_process([peer_python("allensdk"), script, session, *BINNED])
    same, ratio = ours.stdout == theirs.stdout, theirs.wall_s / ours.wall_s
    yield Row("Size of the file", f"{session.stat().st_size / 1e9:.1f} GB")
    yield Row("allensdk 2.16.2", f"{theirs.wall_s:.1f} s, {theirs.peak_gib:.2f} GiB")
    yield Row("Tensift", f"{ours.wall_s:.2f} s")
    yield Row("Speed against allensdk", f"{ratio:.1f}×", "≥ 10×", ratio >= 10)
    yield Row("Tensift's peak memory", f"{ours.peak_gib:.2f} GiB", "≤ 2 GiB", ours.peak_gib <= 2)
    yield Row("Shapes and totals of the counts agree", "yes" if same else "no", "yes", same)


if __name__ == "__main__":
    {"simulate": simulate, "count": count}[sys.argv[1]](sys.argv[2])
