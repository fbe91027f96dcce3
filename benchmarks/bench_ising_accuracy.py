"""False findings, recovery and intervals of the default Ising estimator."""

import zlib
from functools import partial
from itertools import combinations
from unittest.mock import patch

import numpy as np
from harness import Row, benchmark, on_all_cores

NULL_RUNS = 200
MOST_FALSE_RUNS = 16  # the 97.5% quantile of Binomial(200, 0.05)
RECOVERY_RUNS = 300
RECOVERY_ROWS = np.array([480, 540, 600, 660])
LAMBDAS = np.geomspace(0.15, 0.05, 24)
CLEAR_Z = 8


def seeded(name, runs):
    return (np.random.default_rng([zlib.crc32(name.encode()), run]) for run in range(runs))


def signs(couplings):
    return {edge: weight > 0 for edge, weight in couplings.items()}


def fitted(make, rng):
    case = make(rng)
    return case.fit(), case.truth


def null_rows(nulls):
    for name, make in nulls.items():
        runs = on_all_cores(partial(fitted, make), seeded(name, NULL_RUNS))
        wrong = sum(bool(fit.couplings.keys() - truth.keys()) for fit, truth in runs)
        result = f"{wrong} of {NULL_RUNS} ({wrong / NULL_RUNS:.1%})"
        yield Row(name, result, f"5%: at most {MOST_FALSE_RUNS}", wrong <= MOST_FALSE_RUNS)


@benchmark
def ising_nulls_simulated():
    """Runs with any false hyperedge, in simulated data.

    Orders 2 to 4 are searched, at the default level of 0.05. The target allows for binomial error.
    Spiking units (20, in 150 trials of 25 bins) go through the default preprocessing.
    """
    from ising_cases import independent, regular, repeated, sparse, spiking, sticky

    nulls = {
        "Independent units": independent,
        "Units on in 2-5% of rows": sparse,
        "Pairs only (p=24, degree 3, w=±0.3, n=5,000)": partial(
            regular, n=5000, p=24, degrees={2: 3}
        ),
        "Pairs only, barely detectable (n=400)": partial(regular, n=400, p=24, degrees={2: 3}),
        "Pairs only, 5 rows in each stratum": partial(
            repeated, repeats=5, n=3000, p=20, degrees={2: 3}
        ),
        "12 trials of very dependent rows": sticky,
        "Smoothed trials": partial(spiking, coding="derivative"),
    }
    for coding in ("derivative", "spike"):
        responding = partial(spiking, response=1, coding=coding)
        for repeats in (5, 15, 150):
            nulls[f"Shared response, {repeats} repeats, `{coding}`"] = partial(
                responding, repeats=repeats
            )
        nulls[f"Shared response and slow drift, `{coding}`"] = partial(
            responding, repeats=75, drift=0.5
        )
    yield from null_rows(nulls)


def state_nulls():
    import ising_cases as cases

    def in_state(log_gain):
        return partial(cases.in_state, log_gain=log_gain)

    return {
        "A gain for each trial": in_state(cases.trial_gain),
        "1 to 5 smooth factors of both signs, over 50 to 200 ms": in_state(cases.latent_factors),
        "The same factors, with fast parts": in_state(
            partial(cases.latent_factors, process=cases.rough)
        ),
        "Up and down states": in_state(cases.up_and_down),
        "One common gain over 10 or 20 ms": in_state(cases.fast_gain),
        "Jitter of the onset by 15 ms": partial(cases.in_state, jitter=0.015),
    }


@benchmark
def ising_nulls_state():
    """Runs with any hyperedge, in units that share only a state.

    24 independent Poisson units of 4 to 20 Hz, with a response to the stimulus, in 300 trials of 50
    bins. The state scales each unit's rate by a loading of its own. Orders 2 to 4 are searched.
    """
    yield from null_rows(state_nulls())


def order_nulls():
    from ising_cases import coupled_spikes, in_state, up_and_down

    clique = list(combinations(range(4), 2))
    webs = [*clique, (4, 5), (4, 6), (5, 6), (6, 7)]
    triples = [(0, 1, 2), (3, 4, 5), (6, 7, 8)]
    escorted = [(0, 1, 2), (4, 5, 6)]
    escorts = [(unit, own[-1] + 1) for own in escorted for unit in own]
    return {
        "Strong pairs (odds × 3)": partial(coupled_spikes, groups=webs, strength=np.log(3)),
        "Barely detectable pairs (odds × 2)": partial(
            coupled_spikes, groups=webs, strength=np.log(2)
        ),
        "Strong triples (odds × 100)": partial(
            coupled_spikes, groups=triples, strength=np.log(100)
        ),
        "Barely detectable triples (odds × 15)": partial(
            coupled_spikes, groups=triples, strength=np.log(15)
        ),
        "Triples (odds × 15) whose units each pair with a fourth (odds × 3)": partial(
            coupled_spikes, groups=[*escorted, *escorts], strength=np.log([15] * 2 + [3] * 6)
        ),
        "Pairs with shared spikes, in up and down states": partial(
            in_state, log_gain=up_and_down, groups=[(0, 1), (2, 3), (4, 5), (6, 7)], min_rate=0
        ),
        "Triples with shared spikes, in up and down states": partial(
            in_state, log_gain=up_and_down, groups=triples, min_rate=0
        ),
    }


@benchmark
def ising_nulls_order():
    """Runs with a false hyperedge, in spikes that have only pairs, or only triples.

    20 units on in 3 to 12% of 7,500 bins. Ten pairs join four units and three more all to all; or
    three triples have higher odds when all of their units are on. In the last two rows, separate
    groups share spikes among the units of `ising_nulls_state`. Orders 2 to 4 are searched.
    """
    yield from null_rows(order_nulls())


def shifted_nulls():
    from ising_cases import shifted

    return {
        "`allen_flashes`, 40 units": partial(shifted, name="allen_flashes", n_units=40),
        "`allen_gratings`, 20 units": partial(shifted, name="allen_gratings", n_units=20),
        "`retina`, 20 units in 100 repeats": partial(
            shifted, name="retina", n_units=20, n_trials=100
        ),
    }


@benchmark
def ising_nulls_shifted():
    """Runs with any hyperedge, in real spikes with each unit shifted in each trial.

    Shifts of up to one window keep all slow state. Each run draws its own units, since a scan of
    order 4 over all of them would take minutes. `retina` has bins of 20 ms.
    """
    yield from null_rows(shifted_nulls())


@benchmark
def ising_nulls_real():
    """Runs with any hyperedge, in real spikes with each unit's trials shuffled.

    Default settings: orders 2 and 3 of 281 units (flashes) and 54 (gratings). A block is 30
    flashes, or one of the three runs of gratings.
    """
    from ising_cases import real_blocks, shuffled

    nulls = {}
    for name in ("allen_flashes", "allen_gratings"):
        nulls[f"`{name}`, within condition"] = partial(shuffled, name=name)
        nulls[f"`{name}`, within condition and block"] = partial(
            shuffled, name=name, blocks=real_blocks(name)
        )
    yield from null_rows(nulls)


@benchmark
def ising_replication():
    """Pairs in `allen_gratings`, and their replication between halves of the trials.

    The target is for the default. The other rows show what each allowance for shared state removes.
    """
    from ising_cases import real_recording

    from tensift import TensorIsing, preprocess_spikes
    from tensift.ising.default.state import MOST_FACTORS

    for name, timescale, state, factors in (
        ("Default", 0.05, None, MOST_FACTORS),
        ("Only the strongest factor as given", 0.05, True, 1),
        ("`--no-shared-state`", 0.05, False, 0),
        ("`--no-shared-state --timescale 0`", 0, False, 0),
    ):
        [rows] = preprocess_spikes(real_recording("allen_gratings"), timescale=timescale).values()
        with patch("tensift.ising.default.state.MOST_FACTORS", factors):
            ising = TensorIsing(shared_state=state).fit(rows)
        pairs, halves = sum(len(edge) == 2 for edge in ising.couplings_), ising.replication_[2]
        share = halves.both / min(halves.one, halves.other)
        both = f"{halves.both} of {halves.one} and {halves.other} ({share:.0%})"
        for measure, result, target, met in (
            ("pairs", str(pairs), "≥ 150", pairs >= 150),
            ("pairs in both halves", both, "≥ 85%", share >= 0.85),
        ):
            yield Row(f"{name}: {measure}", result, *((target, met) if state is None else ()))


def recovered(n_rows, rng):
    from ising_cases import regular

    from tensift.ising.paper.lasso import merge_nodes, nodewise_lasso_path

    case = regular(rng, n_rows, 32, {4: 3})
    path = map(merge_nodes, nodewise_lasso_path(case.x, 4, LAMBDAS))
    return [signs(found) == signs(case.truth) for found in (case.fit().couplings, *path)]


def recovery_rates(n_rows):
    rngs = seeded(f"recovery {n_rows}", RECOVERY_RUNS)
    runs = np.array(on_all_cores(partial(recovered, n_rows), rngs))
    return runs[:, 0].mean(), runs[:, 1:].mean(axis=0).max(), runs[:, 1:].any(axis=1).mean()


def rows_needed(rates):
    """For 80% recovery, from a line through the rates on the probit scale."""
    from scipy.special import ndtri

    probits = ndtri(np.clip(rates, 0.01, 0.99))
    slope, intercept = np.polyfit(RECOVERY_ROWS, probits, 1, w=np.exp(-(probits**2) / 6))
    return (ndtri(0.8) - intercept) / slope


@benchmark
def ising_recovery():
    """Exact signed recovery, beside the lasso with its best λ in hindsight.

    p=32, order 4, degree 3, w=±0.3; 300 runs at each n. The default searches orders 2 to 4 and sees
    no truth. The lasso knows the order, uses the AND rule, and picks among 24 values of λ by the
    truth: one for all runs at an n, or one for each run, which also tells it where to stop.
    """
    curves = np.transpose([recovery_rates(n_rows) for n_rows in RECOVERY_ROWS])
    names = ("Default", "Lasso, best λ at each n", "Lasso, best λ in each run")
    for name, rates in zip(names, curves, strict=True):
        points = (f"n={n}: {rate:.0%}" for n, rate in zip(RECOVERY_ROWS, rates, strict=True))
        yield Row(name, ", ".join(points))
    ours, *others = map(rows_needed, curves)
    for name, needed in zip(names[1:], others, strict=True):
        result = f"{ours:.0f} / {needed:.0f} = {ours / needed:.2f}"
        yield Row(f"Rows for 80%: Default / {name}", result, "≤ 1.1", ours <= 1.1 * needed)


@benchmark
def ising_intervals():
    """Recovery of mixed orders, and coverage of weight ± 1.96 se.

    100 runs of each model, with w=±0.3. A weight is clearly detected if its true size is at least 8
    standard errors. About 5% of runs are expected to have a false hyperedge.
    """
    from ising_cases import regular, repeated

    mixed = {2: 1, 3: 1, 4: 1}
    models = {
        "Orders 2, 3 and 4 (p=24, n=2,000)": partial(regular, n=2000, p=24, degrees=mixed),
        "Order 4 (p=32, n=1,400)": partial(regular, n=1400, p=32, degrees={4: 3}),
    }
    for repeats in (15, 5):
        models[f"Orders 2, 3 and 4, {repeats} repeats (p=20, n=4,500)"] = partial(
            repeated, repeats=repeats, n=4500, p=20, degrees=mixed
        )
    for name, make in models.items():
        exact, covered = [], []
        for fit, planted in on_all_cores(partial(fitted, make), seeded(name, 100)):
            exact.append(signs(fit.couplings) == signs(planted))
            for edge in fit.hyperedges:
                if abs(truth := planted.get(edge.nodes, 0)) >= CLEAR_Z * edge.se:
                    covered.append(abs(edge.weight - truth) <= 1.96 * edge.se)
        yield Row(
            f"{name}: exact recovery", f"{np.mean(exact):.0%}", "≥ 80%", np.mean(exact) >= 0.8
        )
        result = f"{np.mean(covered):.1%} of {len(covered):,}"
        yield Row(f"{name}: coverage", result, "≥ 92%", np.mean(covered) >= 0.92)
