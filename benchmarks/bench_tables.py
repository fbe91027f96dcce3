"""Binary tables with missing values, and with rows that depend on their neighbours."""

import warnings
from functools import partial

import numpy as np
from bench_ising_power import effect_at_power
from bench_spike_questions import RUNS, null_row
from harness import Row, benchmark, on_all_cores

from tensift import sample_ising
from tensift.ising.fit import fit_ising
from tensift.ising.settings import IsingSettings

SHARES = (0.03, 0.1, 0.3)
CHAINS = {(n, n + 1): 0.7 for n in range(7)} | {(8, 9, 10): 0.6, (10, 11): -0.6}
PLANTED = {"pair": {(0, 1): 0.25}, "triple": {(0, 1, 2): 0.25}}


def found(x):
    return set(fit_ising(x, IsingSettings(), appraise=False).couplings)


def sampled(couplings, rows, share, seed):
    rng = np.random.default_rng(seed)
    with warnings.catch_warnings(action="ignore"):
        x = sample_ising(couplings, 16, rows, rng.uniform(-0.3, 0.3, 16), random_state=seed)
    return x * (rng.random(x.shape) >= share)


def false_count(couplings, share, seed):
    return len(found(sampled(couplings, 2000, share, seed)) - set(couplings))


def detected(couplings, share, rows, seed):
    """With the gaps, and in a full table of as many rows as the hyperedge has complete."""
    [edge], x = couplings, sampled(couplings, rows, share, seed)
    complete = sampled(couplings, rows, 0, seed)[x[:, edge].all(axis=1)]
    return edge in found(x), edge in found(complete)


@benchmark
def tables_with_gaps():
    """Tables with values missing at random.

    16 columns, at default settings. Nulls: runs with any false hyperedge, in 2,000 rows of
    independent columns, or of strongly coupled chains. Power: the rows for 80% detection of
    w = 0.25, over those needed when the hyperedge's own complete cases come as a full table; 60
    runs at each size.
    """
    for share in SHARES:
        for name, couplings in (("independent", {}), ("chains", CHAINS)):
            yield null_row(
                f"{share:.0%} missing, {name}",
                on_all_cores(partial(false_count, couplings, share), range(RUNS)),
            )
        for name, couplings in PLANTED.items():
            sizes = (np.geomspace(200, 700, 5) / (1 - share) ** len(*couplings)).round().astype(int)
            curves = [
                np.mean(on_all_cores(partial(detected, couplings, share, rows), range(60)), axis=0)
                for rows in sizes
            ]
            ours, own = (effect_at_power(sizes, curve) for curve in np.transpose(curves))
            yield Row(
                f"{share:.0%} missing, a {name}",
                f"{ours:,.0f} / {own:,.0f} = {ours / own:.2f}",
                "≤ 1.2",
                ours <= 1.2 * own,
            )


def switching(rows, rates, seed):
    rng = np.random.default_rng(seed)
    flips = rng.random((rows, 12)) < np.geomspace(*rates, 12)
    return len(
        found((1 - 2 * ((rng.integers(2, size=12) + flips.cumsum(axis=0)) % 2)).astype("i1"))
    )


def taken_for_dependent(seed):
    x = sampled(CHAINS, 100 * 2 ** (seed % 6), 0, seed)
    return any(
        "Neighbouring" in own
        for own in fit_ising(x, IsingSettings(order=2), appraise=False).cautions
    )


@benchmark
def tables_in_time_order():
    """Tables whose rows depend on their neighbours.

    Runs with any false hyperedge among 12 independent columns, each of which switches at random
    with a given chance in each row. No trials are given.
    """
    for rows, rates in (
        (5000, (0.01, 0.01)),
        (5000, (0.002, 0.3)),
        (1000, (0.1, 0.1)),
        (1000, (0.005, 0.005)),
        (2000, (0.35, 0.35)),
    ):
        chance = " to ".join(map(str, sorted(set(rates))))
        yield null_row(
            f"{rows:,} rows, chance {chance}",
            on_all_cores(partial(switching, rows, rates), range(RUNS)),
        )
    count = sum(on_all_cores(taken_for_dependent, range(RUNS)))
    yield Row("Independent rows that were taken for dependent", f"{count} of {RUNS}")
