"""Detection curves of the default Ising estimator, beside tests that are told where to look."""

from functools import cache

import numpy as np
from harness import Row, benchmark

UNITS = 40
RUNS = 20
GROUPS = 5  # planted in each run
POWER = 0.8
AIM = 1.25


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


def robust_p(case, group):
    """Tensift's own test of one hyperedge, on its columns alone, with all its subsets fitted."""
    from tensift.ising.default.evidence import weigh_evidence
    from tensift.ising.default.levels import Levels
    from tensift.ising.default.model import Model, proper_subsets
    from tensift.ising.default.rows import Rows

    rows = Rows(case.x[:, group].T, case.trials, case.strata.T)
    edges = [tuple(range(len(group)))]
    [test] = weigh_evidence(Model(rows).with_edges(proper_subsets(edges)), edges).values()
    return Levels(2, range(2, 3), 0.05, False, rows.degrees_of_freedom).p_value(test.z)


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
    keep_all = {"order": max(size, 3), "min_active": 0, "shared_spikes": 2}
    case = preprocessed(counts, conditions, coding="spike", **keep_all)
    fit, rising = case.fit(), preprocessed(counts, conditions, **keep_all).fit()
    level = fit.thresholds[size]
    strata = (conditions[:, None] * counts.shape[1] + np.arange(counts.shape[1])).ravel()
    for group in groups:
        yield {
            "any hyperedge within them": any(set(e) <= set(group) for e in fit.couplings),
            "the same, derivative coding": any(set(e) <= set(group) for e in rising.couplings),
            "told: coincidences": coincidence_p(case.x[:, group], strata) < level / 2,
            "their own hyperedge": group in fit.couplings,
            "told: robust": robust_p(case, group) < level,
            "told: interaction": interaction_p(case.x[:, group], strata) < level,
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
    fit = case.fit()
    for group in groups:
        yield {
            "their own hyperedge": group in fit.couplings,
            "told: interaction": interaction_p(case.x[:, group], 0 * case.x[:, 0])
            < fit.thresholds[size],
        }


def curves_of(verdicts, size, effects, runs):
    curves = {}
    for step, effect in enumerate(effects):
        rngs = (np.random.default_rng([size, step, run]) for run in range(runs))
        found = [verdict for rng in rngs for verdict in verdicts(rng, size, effect)]
        for label in found[0]:
            curves.setdefault(label, []).append(np.mean([verdict[label] for verdict in found]))
    return curves


@benchmark
def ising_power_synchrony():
    """Detecting synchronous spikes planted in real ones.

    Groups of 2, 3 or 4 of 40 random units of `allen_flashes` (3,750 bins; trials shuffled within
    condition) get extra spikes in the same bins; 100 groups for each point, `spike` coding unless
    stated. Three tests are told the units, and use Tensift's corrected level. The robust one is
    Tensift's own test of that hyperedge. The other two also know that bins are independent and that
    nothing drifts: the likelihood ratio of the highest term of the units' table, with a field for
    each bin and condition; and the count of bins in which all spike, which shows synchrony but
    cannot tell it from coupled pairs. Ratios are of the extra spikes needed for 80% detection.
    """
    comparisons = [
        ("their own hyperedge", "told: robust"),
        ("their own hyperedge", "told: interaction"),
        ("any hyperedge within them", "told: coincidences"),
    ]
    events = np.array([6, 10, 15, 22, 33, 50, 75, 110, 170])
    for size in (2, 3, 4):
        curves = curves_of(synchrony_verdicts, size, events, RUNS)
        yield from curve_rows(f"{size} units", "extra spikes", events, curves, comparisons)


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
