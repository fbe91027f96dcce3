"""Directed connections, contrasts and studies, on known truths."""

import sys
import tempfile
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
from harness import DATA, HERE, Row, benchmark, on_all_cores, run_process
from scipy.stats import binom

from tensift import contrast_spikes, find_connections, read_spikes

sys.path.append(str(HERE.parent / "tests"))
import networks

RUNS = 200


def null_row(name, counts):
    false, runs = np.count_nonzero(counts), len(counts)
    return Row(
        name, f"{false} of {runs}", "5%, within error", false <= binom.ppf(0.975, runs, 0.05)
    )


def both_methods(recording):
    return networks.signs_of(find_connections(recording), 20), networks.hollow_gaussian(recording)


def own_network(seconds, seed):
    recording, truth = networks.network(seed, seconds=seconds)
    return [
        ((own != truth).sum(), networks.matthews(own, truth)) for own in both_methods(recording)
    ]


@benchmark
def directed_accuracy():
    """Directed connections in known networks.

    Matthews correlation with the true signs, at default settings. The peer is the correlogram
    against a hollow Gaussian baseline, at the same level. The shapes and rivals were chosen with
    the two published networks and seeds 0 to 3 of ours in view. Ours, with five other seeds, has 80
    integrate-and-fire units: 60 are hidden, a fifth inhibit and a third burst. Hyperedges: two
    inputs at 12 Hz for 30 minutes, 50 runs.
    """
    for name, least in (("hour", 0.85), ("half_hour", 0.75)):
        recording, truth = networks.known_network(DATA / "synapses", name)
        ours, peer = (networks.matthews(own, truth) for own in both_methods(recording))
        yield Row(
            f"`{name}`",
            f"{ours:.2f} (peer {peer:.2f})",
            f"≥ {least}, and ahead",
            ours >= least and ours > peer,
        )
    for name, seconds in (("30 minutes", 1800), ("1 hour", 3600), ("2.5 hours", 9000)):
        (errors, score), (peers, peer) = np.mean(
            on_all_cores(partial(own_network, seconds), range(10, 15)), axis=0
        )
        result = f"{errors:.1f} errors, {score:.2f} (peer {peers:.1f}, {peer:.2f})"
        yield Row(f"Our network, {name}", result, "half the errors", errors <= peers / 2)
    for name, (separate, joint) in {
        "Inputs that act only together": (0, 0.3),
        "Inputs of 5% each, and 30% more together": (0.05, 0.3),
        "Inputs of 20% each that cancel": (0.2, -1),
    }.items():
        found = np.mean(
            np.equal(
                on_all_cores(partial(hyperedge_sign, separate, joint), range(50)), np.sign(joint)
            )
        )
        yield Row(name, f"{found:.0%} found", "≥ 80%", found >= 0.8)
    yield null_row(
        "Inputs of 15% each that add", on_all_cores(partial(hyperedge_sign, 0.15, 0), range(RUNS))
    )


def hyperedge_sign(separate, joint, seed):
    found = find_connections(networks.two_inputs(seed, separate, joint))
    return np.sign(found["weight"][found["pre"] == "0,1"].sum())


@cache
def gratings():
    return read_spikes(DATA / "allen_gratings")


def with_trains(recording, trains):
    offsets = np.cumsum([0, *map(len, trains)])
    return replace(
        recording,
        unit_offsets=offsets,
        spike_times=np.concatenate([np.sort(own) for own in trains]),
    )


def trains_of(recording):
    return [recording.spikes_of(unit) for unit in range(len(recording.units))]


def jittered(seed):
    rng = np.random.default_rng(seed)
    trains = [own + rng.uniform(-0.025, 0.025, len(own)) for own in trains_of(gratings())]
    return len(find_connections(with_trains(gratings(), trains)))


def confounded(confounder, seed):
    return len(find_connections(networks.unconnected(confounder, 1000 + seed)))


@benchmark
def directed_nulls():
    """False directed connections.

    Runs that list any, among 12 unconnected units over 10 minutes, or all 110 real ones. The
    confounders are described in `tests/networks.py`.
    """
    for confounder in networks.CONFOUNDERS:
        yield null_row(
            confounder.capitalize(), on_all_cores(partial(confounded, confounder), range(RUNS))
        )
    yield null_row("`allen_gratings`, jittered by 25 ms", on_all_cores(jittered, range(RUNS)))


def listed_and_withheld(confounder, seed):
    recording = networks.unconnected(confounder, 1000 + seed)
    with patch("tensift.spikes.preprocess.lost_coincidences", return_value=None):
        unguarded = networks.hyperedges_of(recording)
    return len(networks.hyperedges_of(recording).couplings_), len(unguarded.couplings_)


@benchmark
def ising_nulls_sorting():
    """Runs with any hyperedge, in units that share only the faults of spike sorting.

    12 independent units over 10 minutes, as in `directed_nulls`. The sorter keeps the first of any
    spikes within 0.8 ms, or it deals each of 6 neurons' spikes out to two units. In
    the last case the neurons recover slowly, and 10 to 50% of each unit's spikes are others'.
    """
    for confounder in ("dead time", "split neurons", "contaminated splits"):
        runs = np.array(on_all_cores(partial(listed_and_withheld, confounder), range(RUNS)))
        yield null_row(confounder.capitalize(), runs[:, 0])
        yield Row("… hyperedges in a run, if the faults are not sought", f"{runs[:, 1].mean():.1f}")


@benchmark
def directed_speed():
    """Time for all directed pairs of a session.

    555 units over 2.5 hours, on two cores, from a saved recording. They are five copies of the
    units of `allen_gratings`, each looped from another start, so a fifth of the pairs have real
    correlograms. GLMCC's published 0.04 CPU s for each pair would take 3.4 hours.
    """
    real, seconds = gratings(), 9000
    clock = np.unique(real.spike_times.round())  # the recording has gaps, which are closed
    loops = np.arange(seconds // len(clock) + 2)[:, None] * len(clock)
    closed = [np.searchsorted(clock, own.round()) + own - own.round() for own in trains_of(real)]
    trains = [(closed[unit % 110] + loops - 97.3 * (unit // 110)).ravel() for unit in range(555)]
    session = networks.as_recording(
        [own[own < seconds] for own in trains], np.arange(1, seconds, 0.5)
    )
    with tempfile.TemporaryDirectory() as folder:
        session.save(Path(folder, "r"))
        program = "import sys,pathlib,tensift as t; r=t.Recording.load(pathlib.Path(sys.argv[1]))"
        program += "; print(len(t.find_connections(r)))"
        cost = run_process([sys.executable, "-c", program, Path(folder, "r")], threads=2)
    result = f"{cost.wall_s:.0f} s, {cost.peak_gib:.1f} GiB; {int(cost.stdout):,} found"
    yield Row(
        f"{len(session.spike_times) / 1e6:.0f} million spikes",
        result,
        "≤ 120 s, 2 GiB",
        cost.wall_s <= 120 and cost.peak_gib <= 2,
    )


def halves(kept, planted, seed):
    """The differences between random halves, of which the second keeps only some spikes."""
    rng, recording = np.random.default_rng(seed), gratings()
    shown = recording.presentations
    is_second = rng.permutation(len(shown)) % 2 == 1
    trains = [
        own[
            ~is_second[np.searchsorted(shown.start, own, "right") - 1]
            | (rng.random(len(own)) < kept)
        ]
        for own in trains_of(recording)
    ]
    pair = np.sort(rng.choice(np.argsort(list(map(len, trains)))[-40:], 2, replace=False))
    times = (shown.start[is_second, None] + rng.uniform(0, 2, (is_second.sum(), planted))).ravel()
    for unit in pair:
        trains[unit] = np.r_[trains[unit], times + rng.normal(0, 0.001, len(times))]
    grouped = replace(shown, group=np.where(is_second, "b", "a"))
    found = contrast_spikes(replace(with_trains(recording, trains), presentations=grouped))
    differing = set(found["nodes"][found["significant"].astype(bool)])
    return (
        ",".join(recording.units[unit] for unit in pair) in differing if planted else len(differing)
    )


@benchmark
def contrasts():
    """Contrasts between random halves of `allen_gratings`.

    Runs that list any difference, at default settings. The planted coupling gives two of the 40
    busiest units one joint spike a second in one half; 20 runs.
    """
    for name, kept in (("Random halves", 1), ("One half thinned to 70%", 0.7)):
        false = np.count_nonzero(on_all_cores(partial(halves, kept, 0), range(100)))
        yield Row(name, f"{false} of 100", "≤ 5", false <= 5)
    found = np.mean(on_all_cores(partial(halves, 1, 2), range(20)))
    yield Row("A coupling in one half", f"{found:.0%} found", "≥ 80%", found >= 0.8)


@benchmark
def study():
    """A study of twelve simulated sessions, in one command.

    Each has 24 units in four areas of unequal rates. Four pairs are coupled anywhere, and under the
    stimulus `a` four more join VISp to LGd.
    """
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(12):
            networks.write_session(Path(folder, f"mouse_{seed}.npz"), seed)
        command = [Path(sys.executable).with_name("tensift"), "spikes", Path(folder, "*.npz")]
        cost = run_process([*command, "--out", Path(folder, "out")], threads=2)
        table = pd.read_csv(Path(folder, "out", "study", "areas.tsv"), sep="\t").query(
            "significant"
        )
    found = [f"{row.areas} under {row.stimulus}" for row in table.itertuples()]
    yield Row(
        "Excesses",
        f"{'; '.join(found)}; in {cost.wall_s:.0f} s",
        "the planted one alone",
        found == ["VISp,LGd under a"],
    )
