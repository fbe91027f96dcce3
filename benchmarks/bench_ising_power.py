"""Detection curves of the default Ising estimator, beside tests that are told where to look."""

import json
import time
from functools import cache, partial

import numpy as np
from harness import CACHE, HERE, Row, benchmark, on_all_cores, peer_python, run_process

UNITS = 40
RUNS = 20
GROUPS = 5  # planted in each run
POWER = 0.8
AIM = 1.25
MOST_SPIKES = {2: 60, 3: 25, 4: 20}
KEEP_ALL = {"order": 4, "min_rate": 0, "shared_spikes": 2}
SPADE_RUNS, SURROGATES = 4, 100


def effect_at_power(effects, shares):
    """Where a detection curve first reaches 80%, interpolated on a log scale."""
    shares = np.maximum.accumulate(shares)
    if shares[-1] < POWER:
        return np.inf
    after = int(np.argmax(shares >= POWER))
    span = slice(max(after - 1, 0), after + 1)
    return float(np.exp(np.interp(POWER, shares[span], np.log(effects[span]))))


def curve_rows(name, unit, effects, curves, comparisons):
    needed = {label: effect_at_power(effects, shares) for label, shares in curves.items()}
    for label, shares in curves.items():
        points = ", ".join(f"{e:g}: {s:.0%}" for e, s in zip(effects, shares, strict=True))
        yield Row(f"{name}, {label}, by {unit}", points)
    for ours, told in comparisons:
        if np.isinf(needed[ours]) and np.isinf(needed[told]):
            yield Row(f"{name}: {ours} / {told}", "neither reaches 80%")
            continue
        ratio = needed[ours] / needed[told]
        result = f"{needed[ours]:.3g} / {needed[told]:.3g} = {ratio:.2f}"
        yield Row(f"{name}: {ours} / {told}", result, f"aim ≤ {AIM}", ratio <= AIM)


def interaction_p(x, strata):
    """The likelihood ratio of the highest term of the columns' table, with fields by stratum."""
    from scipy.special import chdtrc, xlogy

    size = x.shape[1]
    table = np.zeros((strata.max() + 1, *[2] * size))
    np.add.at(table, (strata, *(x > 0).astype(int).T), 1)
    columns = set(range(1, size + 1))
    fields = [tuple(columns - {column}) for column in columns]

    def log_likelihood(summed_out):
        """Of the log-linear model that keeps these margins, by iterative proportional fitting."""
        margins = {axes: table.sum(axes, keepdims=True) for axes in summed_out}
        fitted = np.ones_like(table)
        for _ in range(100):
            for axes, margin in margins.items():
                fitted *= margin / np.maximum(fitted.sum(axes, keepdims=True), 1e-300)
        return xlogy(table, fitted).sum()

    null = log_likelihood([*fields, *((0, column) for column in columns)])
    return chdtrc(1, max(2 * (log_likelihood([*fields, (0,)]) - null), 0))


def common_level(n_nodes, size, highest):
    from tensift.ising.default.levels import Levels

    return Levels(n_nodes, range(2, highest + 1), 0.05, False, np.inf).threshold(size, 1)


def coincidence_p(x, strata):
    """The Poisson tail of the number of rows in which all columns are on, given each stratum."""
    from scipy.special import pdtrc

    sizes = np.bincount(strata)
    shares = [np.bincount(strata, column > 0) / np.maximum(sizes, 1) for column in x.T]
    return pdtrc((x > 0).all(axis=1).sum() - 1, sizes @ np.prod(shares, axis=0))


@cache
def flash_counts():
    from ising_cases import BIN_S, real_recording, real_samples

    from tensift.spikes.binning import bin_spikes

    recording, samples = real_recording("allen_flashes"), real_samples("allen_flashes", "spike")
    units = [recording.units.index(name) for name in samples.nodes]
    counts = bin_spikes(recording, recording.presentations.start, samples.window, BIN_S, units)
    return counts, recording.presentations.condition


def planted_flashes(rng, size, events):
    from tensift.spikes.repeats import shuffled_within

    real, conditions = flash_counts()
    units = rng.choice(real.shape[2], UNITS, replace=False)
    counts = np.stack([real[shuffled_within(conditions, rng), :, unit] for unit in units], axis=2)
    groups = [tuple(range(size * group, size * (group + 1))) for group in range(GROUPS)]
    for group in groups:
        moments = rng.choice(counts[:, :, 0].size, events, replace=False)
        counts.reshape(-1, UNITS)[np.ix_(moments, group)] += 1
    return counts, conditions, groups


def synchrony_verdicts(rng, size, events):
    from ising_cases import preprocessed

    counts, conditions, groups = planted_flashes(rng, size, events)
    case = preprocessed(counts, conditions, **KEEP_ALL | {"order": max(size, 3)})
    fit = case.fit()
    level = common_level(UNITS, size, max(size, 3))
    strata = (conditions[:, None] * counts.shape[1] + np.arange(counts.shape[1])).ravel()
    for group in groups:
        yield {
            "any hyperedge within them": any(set(e) <= set(group) for e in fit.couplings),
            "told: coincidences": coincidence_p(case.x[:, group], strata) < level / 2,
            "their own hyperedge": group in fit.couplings,
        }


def sparse_verdicts(rng, size, weight):
    """Three groups among 18 units, coupled only when all of a group are on."""
    from ising_cases import sparse

    case = sparse(rng)
    groups = [tuple(range(size * group, size * (group + 1))) for group in range(3)]
    states = (np.arange(2**size)[:, None] >> np.arange(size)) & 1
    for group in groups:
        rates = rng.uniform(0.02, 0.05, size)
        chances = np.where(states, rates, 1 - rates).prod(axis=1)
        chances[-1] *= np.exp(2**size * weight)
        case.x[:, group] = rng.choice(states, len(case.x), p=chances / chances.sum())
    case.order = 3
    fit, level = case.fit(), common_level(18, size, 3)
    for group in groups:
        yield {
            "their own hyperedge": group in fit.couplings,
            "told: interaction": interaction_p(case.x[:, group], 0 * case.x[:, 0]) < level,
        }


def listed(verdicts, size, effect, rng):
    return list(verdicts(rng, size, effect))


def curves_of(verdicts, size, effects, runs):
    curves = {}
    for step, effect in enumerate(effects):
        rngs = (np.random.default_rng([size, step, run]) for run in range(runs))
        results = on_all_cores(partial(listed, verdicts, size, effect), rngs)
        found = [verdict for result in results for verdict in result]
        for label in found[0]:
            curves.setdefault(label, []).append(np.mean([verdict[label] for verdict in found]))
    return curves


@benchmark
def ising_power_synchrony():
    """Detecting synchronous spikes planted in real ones.

    Groups of 2, 3 or 4 of 40 random units of `allen_flashes` (3,750 bins; trials shuffled within
    condition) get extra spikes in the same bins; 100 groups for each point. The told test knows the
    units, and that bins are independent and share no state. It counts the bins in which all spike,
    at Tensift's corrected level, and cannot tell a group from coupled pairs. Ratios are of the
    extra spikes needed for 80% detection.
    """
    comparisons = [("any hyperedge within them", "told: coincidences")]
    for size, events in {
        2: (33, 42, 50, 60, 75, 110),
        3: (10, 15, 20, 25, 33, 60),
        4: (6, 10, 15, 20, 25, 33, 60),
    }.items():
        curves = curves_of(synchrony_verdicts, size, np.array(events), RUNS)
        yield from curve_rows(
            f"{size} units", "extra spikes", np.array(events), curves, comparisons
        )
        needed, most = (
            effect_at_power(np.array(events), curves["their own hyperedge"]),
            MOST_SPIKES[size],
        )
        name = f"{size} units: extra spikes for 80% at their own order"
        yield Row(name, f"{needed:.1f}", f"≤ {most}", needed <= most)


def beside_spade(size, events, run):
    """For Tensift and for SPADE: the groups found, the findings across groups, and CPU seconds."""
    from ising_cases import preprocessed

    counts, conditions, groups = planted_flashes(np.random.default_rng([size, run]), size, events)
    started = time.process_time()
    ours = preprocessed(counts, conditions, **KEEP_ALL).fit().couplings
    seconds = time.process_time() - started
    np.save(path := CACHE / f"spade-{run}.npy", counts)
    command = [peer_python("elephant"), HERE / "peers" / "run_spade.py", path, SURROGATES]
    spade = json.loads(run_process(command).stdout)
    return [
        (
            np.mean([group in found for group in groups]),
            sum(not any(set(edge) <= set(group) for group in groups) for edge in found),
            cpu_s,
        )
        for found, cpu_s in ((ours, seconds), ({*map(tuple, spade["patterns"])}, spade["cpu_s"]))
    ]


@benchmark
def ising_spade():
    """Planted synchrony, beside elephant's SPADE on the same spikes.

    The spikes of `ising_power_synchrony`; 20 groups for each point. Tensift searches orders 2 to 4.
    SPADE takes bins of 10 ms, 100 surrogates dithered by 15 ms, its false discovery rate at 0.05,
    and pattern set reduction. A group counts if reported exactly. A finding is false if it lies
    within no group. Times are of the CPU, for preprocessing and one fit.
    """
    beside_spade(2, 60, 0)  # compiles, and builds the peer's environment
    times = []
    for size, most in MOST_SPIKES.items():
        for events in (most, 2 * most):
            runs = np.array(on_all_cores(partial(beside_spade, size, events), range(SPADE_RUNS)))
            (ours, theirs), false = runs[:, :, 0].mean(axis=0), runs[:, :, 1].sum(axis=0)
            result = f"{ours:.0%} and {theirs:.0%} found; {false[0]:.0f} and {false[1]:.0f} false"
            yield Row(f"{size} units, {events} extra spikes: Tensift and SPADE", result)
            times += list(runs[:, :, 2])
    ours, theirs = np.median(times, axis=0)
    result = f"{theirs:.1f} s / {ours:.2f} s = {theirs / ours:.0f}×"
    yield Row("Time: SPADE / Tensift", result, "aim ≥ 100×", theirs >= 100 * ours)


@benchmark
def ising_power_sparse():
    """Detecting couplings of units that are rarely on.

    18 units are on in 2-5% of 6,000 rows, and pairs or triples of them are coupled when all are on;
    120 groups for each point. The told test is the likelihood ratio for the highest term of the
    group's 2^k table, at Tensift's corrected level. Ratios are of the w needed for 80% detection.
    """
    comparisons = [("their own hyperedge", "told: interaction")]
    for size, weights in {
        2: (0.2, 0.25, 0.3, 0.35, 0.4, 0.6),
        3: (0.2, 0.3, 0.4, 0.5, 0.6),
    }.items():
        curves = curves_of(sparse_verdicts, size, np.array(weights), 40)
        yield from curve_rows(f"{size} units", "w", np.array(weights), curves, comparisons)
