"""Spike trains with known connections, and unconnected ones with a confounder each."""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from numba import njit
from scipy.ndimage import convolve1d, gaussian_filter1d
from scipy.stats import poisson as counts_of
from sklearn.metrics import matthews_corrcoef

from tensift import TensorIsing, preprocess_spikes, read_spikes
from tensift.containers.spikes import Presentations, Recording
from tensift.ising.fit import fit_share
from tensift.ising.result import joined_fits

CONFOUNDERS = (
    "none",
    "stimulus",
    "shared state",
    "oscillation",
    "common input",
    "bursts",
    "dead time",
    "split neurons",
    "contaminated splits",
)


def as_recording(trains, onsets=(), duration=0.25):
    trains, onsets = [np.sort(train[train > 0]) for train in trains], np.asarray(onsets, float)
    count = len(onsets)
    return Recording(
        units=tuple(map(str, range(len(trains)))),
        areas=("",) * len(trains),
        unit_offsets=np.cumsum([0, *map(len, trains)]),
        spike_times=np.concatenate(trains),
        presentations=Presentations(
            np.arange(count),
            np.full(count, "flash"),
            onsets,
            onsets + duration,
            np.zeros(count, int),
            np.full(count, "flash"),
        ),
        invalid_times=np.zeros((0, 2)),
        invalid_units=np.zeros((0, len(trains)), bool),
    )


def poisson(rng, rate, seconds):
    return rng.uniform(0, seconds, rng.poisson(rate * seconds))


def evoked(rng, events, chance, delay, jitter):
    chosen = events[rng.random(len(events)) < chance]
    return chosen + delay + rng.exponential(jitter, len(chosen))


def unconnected(confounder, seed, n_units=12, seconds=600):
    rng = np.random.default_rng(seed)
    rates, onsets = rng.lognormal(np.log(5), 0.7, n_units), ()
    trains = [poisson(rng, rate, seconds) for rate in rates]
    if confounder == "stimulus":  # sharp responses, with latencies of their own
        onsets = np.arange(1, seconds - 1, 0.5)
        trains = [
            np.r_[own, evoked(rng, onsets, 0.5, rng.uniform(0.03, 0.04), 0.002)] for own in trains
        ]
    elif confounder in ("shared state", "oscillation"):
        clock = np.arange(0, seconds, 0.002)
        slow = gaussian_filter1d(rng.normal(size=len(clock)), rng.choice([3, 10, 100]))
        phase = np.cumsum(2 * np.pi * 0.002 * 40 + rng.normal(0, 0.15, len(clock)))

        def gain(times):
            if confounder == "oscillation":
                return (1 + np.cos(np.interp(times, clock, phase) + rng.uniform(0, 2))) / 2
            return 1 / (
                1
                + np.exp(1 - 2 * np.interp(times + rng.uniform(0, 0.004), clock, slow / slow.std()))
            )

        trains = [poisson(rng, 2.5 * rate, seconds) for rate in rates]
        trains = [own[rng.random(len(own)) < gain(own)] for own in trains]
    elif confounder == "common input":  # three hidden units, with synapses like anyone's
        for hidden in (poisson(rng, 10, seconds) for _ in range(3)):
            for unit in rng.choice(n_units, 4, replace=False):
                added = evoked(
                    rng, hidden, rng.uniform(0.05, 0.2), rng.uniform(0.001, 0.003), 0.002
                )
                trains[unit] = np.r_[trains[unit], added]
    elif confounder == "bursts":
        trains = [with_bursts(rng, own[::2], rng.uniform(0.3, 0.65)) for own in trains]
    elif confounder == "dead time":  # of spikes within 0.8 ms, the sorter keeps the first
        trains = [poisson(rng, 3 * rate, seconds) for rate in rates]
        everyone = np.sort(np.concatenate(trains))
        trains = [np.setdiff1d(own, everyone[1:][np.diff(everyone) < 0.0008]) for own in trains]
    elif confounder == "split neurons":  # the sorter deals each one's spikes out to two units
        trains = []
        for rate in rates[::2]:
            own = np.sort(with_bursts(rng, poisson(rng, 15 + rate, seconds), rng.uniform(0, 0.3)))
            own = own[np.diff(own, prepend=0) > rng.uniform(0.0025, 0.0035)]
            first = rng.random(len(own)) < rng.uniform(0.3, 0.7)
            trains += [own[first], own[~first]]
    elif confounder == "contaminated splits":  # they recover slowly, and 10 to 50% is other spikes
        trains = []
        for rate in rates[::2]:
            means = np.array([[rng.uniform(0.002, 0.01)], [1 / (20 + rate)]])
            own = np.cumsum(0.002 + rng.exponential(means, (2, 100 * seconds)).sum(axis=0))
            own = own[own < seconds]
            first = rng.random(len(own)) < rng.uniform(0.3, 0.7)
            for part in (own[first], own[~first]):
                others = len(part) * rng.uniform(0.11, 1) / seconds
                trains.append(np.r_[part, poisson(rng, others, seconds)])
    return as_recording(trains, onsets)


def fit_samples(all_samples, settings):
    """Each stimulus and its control, as the workflow fits them."""
    return joined_fits(fit_share(all_samples, settings))


def hyperedges_of(recording, seconds=600):
    """The default fit, with blocks of time as the trials."""
    blocks = as_recording([np.zeros(0)], np.arange(0, seconds, 2), 2).presentations
    [samples] = preprocess_spikes(replace(recording, presentations=blocks)).values()
    with warnings.catch_warnings(action="ignore"):
        return TensorIsing().fit(samples)


def two_inputs(seed, separate, joint, seconds=1800):
    """Units 0 and 1 each drive unit 2, and `joint` is the further chance when they coincide."""
    rng = np.random.default_rng(seed)
    one, other, target, *rest = (np.sort(poisson(rng, rate, seconds)) for rate in (12, 12, 5, 8, 8))
    last = np.searchsorted(other, one).clip(1, len(other) - 1)
    nearest = other[last - (one - other[last - 1] < other[last] - one)]
    close = abs(one - nearest) < 0.004
    sources = [one, other]
    if joint < 0:  # a coincidence cancels both effects
        sources = [one[~close], np.setdiff1d(other, nearest[close])]
    added = [evoked(rng, own, separate, 0.0015, 0.001) for own in sources]
    added.append(evoked(rng, np.maximum(one, nearest)[close], joint, 0.0015, 0.001))
    return as_recording([one, other, np.concatenate([target, *added]), *rest])


def write_session(path, seed, n_trials=240):
    """Binned spikes of four areas that differ in rate. Busy units are coupled more often.

    Four more pairs join VISp to LGd, in the stimulus `a` alone.
    """
    rng, areas = np.random.default_rng(seed), np.repeat(["VISp", "VISl", "CA1", "LGd"], 6)
    chances = rng.lognormal(np.log(np.repeat([0.08, 0.15, 0.05, 0.08], 6)), 0.3)
    counts = rng.random((n_trials, 25, len(areas))) < chances
    stimulus = np.resize(["a", "b"], n_trials)
    anywhere = [rng.choice(len(areas), 2, False, chances / chances.sum()) for _ in range(4)]
    excess = zip(rng.permutation(6)[:4], 18 + rng.permutation(6)[:4], strict=True)
    for pairs, joined in ((anywhere, stimulus != ""), (excess, stimulus == "a")):
        for pair in pairs:
            added = rng.random((n_trials, 25, 2)) < 0.04
            added[joined, :, 1] = added[joined, :, 0]
            counts[:, :, list(pair)] |= added
    np.savez(path, counts=counts, bin_s=0.01, area=areas, stimulus=stimulus)
    return path


def signs_of(table, count):
    """From connections.tsv, those of single inputs."""
    signs, single = (
        np.zeros((count, count)),
        table[~table["pre"].str.contains(",")] if len(table) else table,
    )
    for row in single.itertuples():
        signs[int(row.pre), int(row.post)] = np.sign(row.weight)
    return signs


def known_network(folder, name):
    """A recording of `synapses`, with its units numbered by their place, and its true signs."""
    recording = read_spikes(folder / f"{name}_spikes.parquet")
    truth = pd.read_csv(folder / f"{name}_truth.tsv", sep="\t", dtype={"pre": str, "post": str})
    signs = truth.pivot(index="pre", columns="post", values="sign").fillna(0)
    places = tuple(map(str, range(len(recording.units))))
    return replace(recording, units=places), signs.loc[
        list(recording.units), list(recording.units)
    ].to_numpy()


def matthews(signs, truth):
    apart = ~np.eye(len(truth), dtype=bool)
    return matthews_corrcoef(truth[apart], signs[apart])


def with_bursts(rng, times, chance):
    parts = [times]
    while len(parts[-1]):
        parts.append(evoked(rng, parts[-1], chance, 0.003, 0.001))
    return np.concatenate(parts)


def network(seed, n_seen=20, n_hidden=60, seconds=1800):
    """Integrate-and-fire units, a fifth inhibitory and a third bursting. Also returns the signs."""
    rng, count = np.random.default_rng(seed), n_seen + n_hidden
    sign = np.where(np.arange(count) % 5 == 0, -1, 1)
    weights = (rng.random((count, count)) < 0.1) * rng.lognormal(0, 0.4, (count, count))
    weights *= np.where(sign > 0, 0.08, -0.2)[:, None] * ~np.eye(count, dtype=bool)
    delays = rng.integers(2, 7, (count, count))
    drive = rng.normal(np.where(sign > 0, 0.52, 0.68), 0.05)
    bursting = (np.arange(count) % 3 == 1) * 0.5
    steps, units = _integrate(weights, delays, drive, bursting, int(seconds / 0.0005), rng)
    times = (steps + rng.random(len(steps))) * 0.0005
    return as_recording([times[units == unit] for unit in range(n_seen)]), np.sign(
        weights[:n_seen, :n_seen]
    )


@njit
def _integrate(weights, delays, drive, bursting, n_steps, rng):
    count, steps, units = len(drive), [0], [0]
    voltage, current, arriving = np.zeros(count), np.zeros(count), np.zeros((8, count))
    free, next_in_burst, state = np.zeros(count), np.full(count, -1), 0.0
    for step in range(n_steps):
        state += -state / 100 + 0.007 * rng.standard_normal()
        for unit in range(count):
            current[unit] += arriving[step % 8, unit] / 4 - current[unit] / 4
            arriving[step % 8, unit] = 0
            leak = (drive[unit] + state - voltage[unit]) / 20
            voltage[unit] += leak + current[unit] + 0.25 * (rng.random() - 0.5)
            if (voltage[unit] > 1 and step >= free[unit]) or step == next_in_burst[unit]:
                steps.append(step)
                units.append(unit)
                voltage[unit], free[unit] = 0, step + 4
                if rng.random() < bursting[unit]:
                    next_in_burst[unit] = step + 6 + int(5 * rng.random())
                for target in range(count):
                    arriving[(step + delays[unit, target]) % 8, target] += weights[unit, target]
    return np.array(steps), np.array(units)


def hollow_gaussian(recording, level=0.05):
    """Signs by the method of Stark and Abeles: the best 1 ms bin against its baseline."""
    count, lags = len(recording.units), np.arange(-50, 51)
    window = np.exp(-0.5 * (np.arange(-30, 31) / 10) ** 2) * np.where(np.arange(-30, 31), 1, 0.4)
    signs, causal = np.zeros((count, count)), (lags >= 1) & (lags <= 5)
    for pre, post in zip(*np.nonzero(~np.eye(count, dtype=bool)), strict=True):
        first, second = recording.spikes_of(pre), recording.spikes_of(post)
        start, stop = np.searchsorted(second, [first - 0.0505, first + 0.0505])
        near = [
            second[start[has] + n] - first[has]
            for n in range((stop - start).max() + 1)
            for has in [np.flatnonzero(start + n < stop)]
        ]
        seen = np.histogram(np.concatenate(near), len(lags), (-0.0505, 0.0505))[0]
        base = convolve1d(1.0 * seen, window / window.sum())[causal]
        tails = counts_of.sf(seen[causal] - 1, base).min(), counts_of.cdf(seen[causal], base).min()
        signs[pre, post] = [1, -1][np.argmin(tails)] * (
            min(tails) < level / (10 * count * (count - 1))
        )
    return signs
