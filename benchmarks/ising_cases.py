"""Simulated and shuffled data for the benchmarks of the default Ising estimator.

Each case takes a random generator and returns the rows, their labels, and the true couplings.
"""

from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np
from harness import DATA

from tensift.containers.spikes import Presentations, Recording
from tensift.ising.fit import fit_ising
from tensift.ising.hypergraphs import random_regular, signed_couplings
from tensift.ising.sampler import sample_ising
from tensift.ising.settings import IsingSettings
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
        return fit_ising(self.x, chosen, self.trials, self.strata, appraise=False)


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


def recording_of(counts, conditions):
    """Counts of shape (trials, bins, units), in trials one second apart."""
    n_trials, n_bins, n_units = counts.shape
    onsets = np.arange(n_trials) * (1 + n_bins * BIN_S)
    centres = (onsets[:, None] + (np.arange(n_bins) + 0.5) * BIN_S).ravel()
    trains = [np.repeat(centres, counts[:, :, unit].ravel()) for unit in range(n_units)]
    names = np.full(n_trials, "simulated")
    return Recording(
        units=tuple(map(str, range(n_units))),
        areas=("",) * n_units,
        unit_offsets=np.cumsum([0, *map(len, trains)]),
        spike_times=np.concatenate(trains),
        presentations=Presentations(
            np.arange(n_trials), names, onsets, onsets + n_bins * BIN_S, conditions
        ),
        invalid_times=np.empty((0, 2)),
        invalid_units=np.empty((0, n_units), bool),
        time_resolution=BIN_S,
    )


def preprocessed(counts, conditions, order=4, **settings):
    [samples] = preprocess(recording_of(counts, conditions), PreprocessSettings(**settings))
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


@cache
def real_recording(name):
    folder = DATA / name
    if name == "allen_flashes":
        return read_spikes(folder / "counts.npz")
    tables = {kind: folder / f"{kind}.tsv" for kind in ("presentations", "units")}
    return read_spikes(folder / "spikes.parquet", **tables)


@cache
def real_samples(name, coding):
    return preprocess(real_recording(name), PreprocessSettings(coding=coding))[0]


def real_blocks(name):
    """The three runs of gratings, which long pauses part; or the flashes, 30 at a time."""
    onsets = real_recording(name).presentations.start
    if name == "allen_flashes":
        return np.arange(len(onsets)) // 30
    return np.r_[0, np.cumsum(np.diff(onsets) > 100)]


def shuffled(rng, name, blocks=0, coding="derivative"):
    """Real rows, with each unit's trials shuffled within condition and `blocks`."""
    samples = real_samples(name, coding)
    groups = real_recording(name).presentations.condition * 1000 + blocks
    by_unit = samples.x.T.reshape(len(samples.nodes), len(groups), -1)
    x = np.array([unit[shuffled_within(groups, rng)].ravel() for unit in by_unit]).T
    return Case(x, samples.trials, samples.strata, order=3)
