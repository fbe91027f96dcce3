"""Simulated and shuffled data for the benchmarks of the default Ising estimator.

Each case takes a random generator and returns the rows, their labels, and the true couplings.
"""

from dataclasses import dataclass, field, replace
from functools import cache
from itertools import combinations

import numpy as np
from harness import DATA
from scipy.ndimage import gaussian_filter1d
from scipy.signal import lfilter

from tensift.containers.spikes import Presentations, Recording
from tensift.ising.fit import fit_ising
from tensift.ising.hypergraphs import random_regular, signed_couplings
from tensift.ising.inputs import checked_signs
from tensift.ising.sampler import sample_ising
from tensift.ising.settings import IsingSettings
from tensift.spikes.binning import bin_spikes
from tensift.spikes.preprocess import preprocess
from tensift.spikes.read.recording import read_spikes
from tensift.spikes.repeats import shuffled_within
from tensift.spikes.settings import PreprocessSettings

BIN_S = 0.01
SWEEPS = 60


@dataclass
class Case:
    x: np.ndarray
    trials: np.ndarray | None = None
    strata: np.ndarray | None = None
    truth: dict = field(default_factory=dict)
    order: int = 4

    def fit(self, **settings):
        chosen = IsingSettings(order=self.order, **settings)
        return fit_ising(checked_signs(self.x), chosen, self.trials, self.strata, appraise=False)


def independent(rng, n=2000, p=24):
    return Case(rng.random((n, p)) < rng.uniform(0.2, 0.8, p))


def sparse(rng, n=6000, p=18):
    return Case(rng.random((n, p)) < rng.uniform(0.02, 0.05, p))


def regular(rng, n, p, degrees, weight=0.3, fields=None):
    """A random hypergraph in which each node has `degrees[order]` hyperedges of each order."""
    edges = [e for order, degree in degrees.items() for e in random_regular(p, order, degree, rng)]
    truth = signed_couplings(edges, weight, rng)
    x = sample_ising(truth, p, n, fields, rng, sweeps=SWEEPS)
    return Case(x, truth=truth, order=max(4, *degrees))


def repeated(rng, repeats, n, p, degrees, weight=0.3):
    """Conditions of `repeats` rows each, whose fields are largely shared by the nodes."""
    strata = rng.permutation(n) // repeats
    fields = rng.normal(0, 0.4, (n // repeats, 1)) + rng.normal(0, 0.2, (n // repeats, p))
    return replace(regular(rng, n, p, degrees, weight, fields[strata] - 0.2), strata=strata)


def sticky(rng, n_trials=12, length=200, p=20):
    """Independent nodes whose rows hardly differ within a trial."""
    chances = rng.beta(1, 3, (n_trials, 1, p))
    x = rng.random((n_trials, length // 4, p)) < chances
    return Case(x.repeat(4, axis=1).reshape(-1, p), np.arange(n_trials).repeat(length))


def recording_of(counts, conditions, bin_s=BIN_S):
    """Counts of shape (trials, bins, units), in trials one second apart."""
    n_trials, n_bins, n_units = counts.shape
    onsets = np.arange(n_trials) * (1 + n_bins * bin_s)
    centres = (onsets[:, None] + (np.arange(n_bins) + 0.5) * bin_s).ravel()
    trains = [np.repeat(centres, counts[:, :, unit].ravel()) for unit in range(n_units)]
    names = np.full(n_trials, "simulated")
    return Recording(
        units=tuple(map(str, range(n_units))),
        areas=("",) * n_units,
        unit_offsets=np.cumsum([0, *map(len, trains)]),
        spike_times=np.concatenate(trains),
        presentations=Presentations(
            np.arange(n_trials), names, onsets, onsets + n_bins * bin_s, conditions, names
        ),
        invalid_times=np.empty((0, 2)),
        invalid_units=np.empty((0, n_units), bool),
        time_resolution=bin_s,
    )


def preprocessed(counts, conditions, order=4, bin_s=BIN_S, **settings):
    recording = recording_of(counts, conditions, bin_s)
    [samples] = preprocess(recording, PreprocessSettings(bin=bin_s, **settings))
    return Case(samples.x, samples.trials, samples.strata, order=order)


def spiking(rng, n_trials=150, repeats=150, response=0.0, drift=0.0, p=20, **settings):
    """Independent Poisson units of 3 to 40 Hz, with log rates that follow the stimulus and drift.

    Each unit also has a gain of its own in each trial, so rows of one trial are dependent.
    """
    n_bins, n_conditions = 25, n_trials // repeats
    conditions = np.concatenate([rng.permutation(n_conditions) for _ in range(repeats)])
    latency = rng.uniform(4, 16, (n_conditions, 1))
    bumps = np.exp(-((np.arange(n_bins) - latency) ** 2) / 12) * rng.uniform(0, 2, latency.shape)
    time = np.linspace(0, 1, n_trials)
    slow = np.sin(2 * np.pi * (rng.uniform(0.5, 2) * time + rng.random())) + 2 * time - 1
    log_rates = (
        np.log(rng.uniform(0.17, 0.63, p) ** 2)
        + response * (bumps[conditions][:, :, None] - 0.3) * rng.uniform(0.5, 1.5, p)
        + drift * slow[:, None, None] * rng.uniform(0.5, 1.5, p)
        + rng.normal(0, 0.3, (n_trials, 1, p))
    )
    return preprocessed(rng.poisson(np.exp(log_rates)), conditions, **settings)


def smooth(rng, shape, bins):
    """Gaussian noise of variance 1, smoothed over so many bins along axis 1."""
    noise = rng.normal(size=(shape[0], shape[1] + 8 * bins, *shape[2:]))
    path = gaussian_filter1d(noise, bins, axis=1)[:, 4 * bins : -4 * bins]
    return path / path.std()


def rough(rng, shape, bins):
    """An Ornstein-Uhlenbeck process of that time constant, which also has fast parts."""
    keep = np.exp(-1 / bins)
    noise = rng.normal(size=(shape[0], shape[1] + 5 * bins, *shape[2:]))
    return lfilter([np.sqrt(1 - keep**2)], [1, -keep], noise, axis=1)[:, 5 * bins :]


def trial_gain(rng, shape):
    return 0.3 * rng.normal(size=(shape[0], 1, 1)) * rng.uniform(0, 2, shape[2])


def latent_factors(rng, shape, process=smooth):
    count, bins = rng.integers(1, 6), rng.choice([5, 5, 10, 20])
    loadings = rng.normal(0, 0.5 / np.sqrt(count), (count, shape[2]))
    return process(rng, (*shape[:2], count), bins) @ loadings


def up_and_down(rng, shape):
    """All units switch together, five times a second, to as little as a twentieth of their rate."""
    switches = np.cumsum(rng.random((*shape[:2], 1)) < 0.05, axis=1)
    down = (switches + rng.integers(2, size=(shape[0], 1, 1))) % 2
    return 0.5 - down * rng.uniform(1, 3, shape[2])


def fast_gain(rng, shape):
    return 0.4 * smooth(rng, (*shape[:2], 1), rng.integers(1, 3)) * rng.uniform(0, 2, shape[2])


def in_state(rng, log_gain=None, jitter=0.0, shape=(300, 50, 24), groups=(), **settings):
    """Independent units of 4 to 20 Hz, with a fourfold response, and a state that they share.

    Each of `groups` also has a source of spikes of its own, of 0.7 Hz in the same state.
    """
    n_trials, n_bins, n_units = shape
    onsets = rng.uniform(7, 12, n_units) + jitter / BIN_S * rng.normal(size=(n_trials, 1, 1))
    response = 1 + 3 * np.exp(-((np.arange(n_bins)[:, None] - onsets) ** 2) / 8)
    gain = np.exp(log_gain(rng, shape)) if log_gain else 1
    counts = rng.poisson(rng.uniform(0.04, 0.2, n_units) * response * gain)
    for group in groups:
        shared = rng.poisson(0.007 * np.broadcast_to(response * gain, shape)[:, :, group[:1]])
        counts[:, :, group] += shared
    case = preprocessed(counts, np.arange(n_trials) % 4, **settings)
    subsets = (s for own in groups for k in range(2, len(own) + 1) for s in combinations(own, k))
    return replace(case, truth=dict.fromkeys(subsets, 1.0))


def coupled_spikes(rng, groups, strength, shape=(300, 25, 20)):
    """Units on in about 8% of bins. When all of a group are, its odds are exp(strength) higher."""
    x = rng.random(shape) < rng.uniform(0.04, 0.12, shape[2])
    size = 1 + max(map(max, groups))
    states = (np.arange(2**size)[:, None] >> np.arange(size)) & 1
    log_odds = states @ np.log(rng.uniform(0.03, 0.08, size))
    together = np.array([states[:, own].all(axis=1) for own in groups])
    chances = np.exp(log_odds + np.broadcast_to(strength, len(groups)) @ together)
    x[:, :, :size] = rng.choice(states, shape[:2], p=chances / chances.sum())
    case = preprocessed(x.astype(np.uint8), np.zeros(shape[0], int), min_rate=0, shared_spikes=2)
    # In the model's terms of ±1, such a group holds its subsets too.
    pairs = {pair for own in groups for pair in combinations(own, 2)}
    return replace(case, truth=dict.fromkeys([*pairs, *groups], 1.0))


@cache
def real_recording(name):
    folder = DATA / name
    if name in ("allen_flashes", "retina"):
        return read_spikes(folder / "counts.npz")
    tables = {kind: folder / f"{kind}.tsv" for kind in ("presentations", "units")}
    return read_spikes(folder / "spikes.parquet", **tables)


@cache
def real_samples(name, coding="spike"):
    return preprocess(real_recording(name), PreprocessSettings(coding=coding))[0]


def real_blocks(name):
    """The three runs of gratings, which long pauses part; or the flashes, 30 at a time."""
    onsets = real_recording(name).presentations.start
    if name == "allen_flashes":
        return np.arange(len(onsets)) // 30
    return np.r_[0, np.cumsum(np.diff(onsets) > 100)]


def shuffled(rng, name, blocks=0, coding="spike"):
    """Real rows, with each unit's trials shuffled within condition and `blocks`."""
    samples = real_samples(name, coding)
    groups = real_recording(name).presentations.condition * 1000 + blocks
    by_unit = samples.x.T.reshape(len(samples.nodes), len(groups), -1)
    x = np.array([unit[shuffled_within(groups, rng)].ravel() for unit in by_unit]).T
    return Case(x, samples.trials, samples.strata, order=3)


@cache
def real_counts(name):
    """(trials, bins, units) of the units of 2 Hz or more, the conditions, and the bins' width."""
    recording = real_recording(name)
    shown, bin_s = recording.presentations, max(BIN_S, recording.time_resolution)
    counts = bin_spikes(recording, shown.start, (0, (shown.stop - shown.start).min()), bin_s)
    return counts[:, :, counts.mean(axis=(0, 1)) >= 2 * bin_s], shown.condition, bin_s


def shifted(rng, name, n_units, n_trials=None):
    """Some real units, each shifted round by up to one window in each trial."""
    real, conditions, bin_s = real_counts(name)
    real = real[:n_trials, :, rng.choice(real.shape[2], n_units, replace=False)]
    reach = max(round(0.05 / bin_s), 3)
    shifts = rng.integers(-reach, reach + 1, (len(real), 1, n_units))
    bins = (np.arange(real.shape[1])[:, None] + shifts) % real.shape[1]
    counts = np.take_along_axis(real, bins, axis=1)
    return preprocessed(counts, conditions[:n_trials], bin_s=bin_s)
