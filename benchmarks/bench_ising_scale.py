"""Time and memory of the default Ising estimator on 555 nodes. Run as a script, it is one fit."""

import json
import sys
import tempfile
import time
from math import comb
from pathlib import Path
from unittest.mock import patch

import numpy as np
from harness import DATA, Row, benchmark, run_process

from tensift import preprocess_spikes, read_spikes
from tensift.ising.default import scan, screen, search
from tensift.ising.fit import fit_ising
from tensift.ising.settings import IsingSettings
from tensift.results import read_own_table

NODES = 555
REFERENCE_SIDE = 4096


def reference_s(n_rows, n_nodes, order):
    """The time of a float32 product of 4·n·C(p,k) operations, scaled from the best of 3 parts."""
    left, right = np.ones((2, REFERENCE_SIDE, n_rows), np.float32)
    times = []
    for _ in range(3):
        started = time.perf_counter()
        left @ right.T
        times.append(time.perf_counter() - started)
    return min(times) * 4 * comb(n_nodes, order) / (2 * REFERENCE_SIDE**2)


def timed_fit(n_rows, n_nodes, order):
    from ising_cases import regular

    rng = np.random.default_rng(order)
    regular(rng, 3000, 12, {order: 1}).fit()  # loads the compiled code
    case = regular(rng, n_rows, n_nodes, {order: 3})
    scans = dict.fromkeys(range(2, order + 1), 0.0)

    def timed_scan(model, moments, scanned_order, *limits):
        started = time.perf_counter()
        shortlist = scan.scan(model, moments, scanned_order, *limits)
        scans[scanned_order] = max(scans[scanned_order], time.perf_counter() - started)
        return shortlist

    search.scan = timed_scan
    started = time.perf_counter()
    found = fit_ising(case.x, IsingSettings(order=order)).couplings
    fit_s = time.perf_counter() - started
    return {
        "fit_s": fit_s,
        "scan_s": sum(scans.values()),
        "reference_s": reference_s(n_rows, n_nodes, order),
        "planted": len(case.truth),
        "recovered": sum(found.get(edge, 0) * weight > 0 for edge, weight in case.truth.items()),
        "false": len(found.keys() - case.truth.keys()),
        "edges": sorted(found),
    }


def measured(n_rows, order, threads):
    cost = run_process([sys.executable, __file__, n_rows, NODES, order], threads=threads)
    return json.loads(cost.stdout) | {"peak_gib": cost.peak_gib}


def scale_rows(name, run):
    found = f"{run['recovered']} of {run['planted']}, and {run['false']} false"
    yield Row(f"{name}: recovered", found, "all", run["recovered"] == run["planted"])
    yield Row(f"{name}: memory", f"{run['peak_gib']:.2f} GiB", "≤ 4 GiB", run["peak_gib"] <= 4)
    for label, seconds, most in (
        ("slowest scan", run["scan_s"], 2),
        ("whole fit", run["fit_s"], 8),
    ):
        ratio = seconds / run["reference_s"]
        result = f"{seconds:.1f} s / {run['reference_s']:.1f} s = {ratio:.2f}"
        yield Row(f"{name}: {label} / matrix product", result, f"≤ {most}", ratio <= most)


@benchmark
def ising_scale():
    """The default Ising estimator on 555 nodes.

    Planted hyperedges of degree 3 with w=±0.3. Wall time on two cores, beside a float32 matrix
    product of 4·n·C(p,k) operations on the same cores, scaled from a part of 4,096 × n × 4,096. A
    scan covers all orders; the whole fit includes weights, detectable sizes and held-out gains. Of
    three pairs of runs on one core and two, the one with the median speed-up is shown.
    """
    pairs = [[measured(5000, 3, threads) for threads in (1, 2)] for _ in range(3)]
    one, two = sorted(pairs, key=lambda pair: pair[0]["fit_s"] / pair[1]["fit_s"])[1]
    yield from scale_rows("Order 3, n=5,000", two)
    for label, key in (("scan", "scan_s"), ("whole fit", "fit_s")):
        speed_up = one[key] / two[key]
        yield Row(
            f"Order 3: two cores against one, {label}", f"{speed_up:.2f}×", "≥ 1.7", speed_up >= 1.7
        )
    same = one["edges"] == two["edges"]
    yield Row(
        "Order 3: the same hyperedges on one core and two", "yes" if same else "no", "yes", same
    )


@benchmark
def ising_scale_order_4():
    """The default Ising estimator on 555 nodes, at order 4.

    By the method of `ising_scale`, with 3.9 billion candidates.
    """
    yield from scale_rows("Order 4, n=2,000", measured(2000, 4, 2))


def write_session(path, n_trials, n_units=NODES, groups=10, seed=0):
    """Units with the rates and responses of `allen_flashes`, and planted groups of four."""
    rng, real = (
        np.random.default_rng(seed),
        np.load(DATA / "allen_flashes" / "counts.npz")["counts"],
    )
    chances = (real.reshape(150, 25, 10, -1).sum(axis=2) > 0).mean(axis=0)
    chances = chances[
        :, np.argsort(-chances.mean(axis=0))[:NODES][rng.permutation(NODES)[:n_units]]
    ]
    counts = np.array([rng.random(chances.shape, np.float32) < chances for _ in range(n_trials)])
    rates = chances.mean(axis=0)
    planted = np.sort(rng.permutation(np.flatnonzero(rates > 0.025))[: 4 * groups].reshape(-1, 4))
    for group, extra in zip(planted, np.geomspace(15, 150, groups), strict=True):
        by_chance = 25 * n_trials * rates[group].prod()
        rows = rng.integers(25 * n_trials, size=int(extra + 8 * by_chance**0.5))
        counts.reshape(-1, n_units)[rows[:, None], group] = True
    np.savez(path, counts=counts, bin_s=0.01)
    return {",".join(map(str, group)) for group in planted}


@benchmark
def ising_session():
    """A whole session at order 4.

    The whole command, control included, on 150,000 bins of the 555 busiest units of
    `allen_flashes`, redrawn independently from their responses. Ten groups of four get 15 to 150
    joint spikes, plus eight standard deviations of their count by chance. `--min-rate 0` keeps all
    units. The weakest groups can fall short of the bar for 3.9 billion candidates.
    The matrix product is that of `ising_scale`.
    """
    with tempfile.TemporaryDirectory() as folder:
        planted = write_session(Path(folder, "s.npz"), 6000)
        words = ["spikes", "s.npz", "--order", 4, "--min-rate", 0, "--out", "out"]
        cost = run_process(
            [Path(sys.executable).with_name("tensift"), *words], threads=2, cwd=folder
        )
        found = {row["nodes"] for row in read_own_table(Path(folder, "out", "hyperedges.tsv"))}
    product = reference_s(6000, NODES, 4) * 25
    yield Row(
        "Time / matrix product",
        f"{cost.wall_s:.0f} s / {product:,.0f} s = {cost.wall_s / product:.3f}",
        "≤ 0.15",
        cost.wall_s <= 0.15 * product,
    )
    yield Row("Memory", f"{cost.peak_gib:.1f} GiB", "≤ 4 GiB", cost.peak_gib <= 4)
    false = [
        own for own in found if not any(set(own.split(",")) <= set(p.split(",")) for p in planted)
    ]
    yield Row(
        "Planted groups",
        f"{len(found & planted)} of {len(planted)} found, and {len(false)} hyperedges outside them",
    )


@benchmark
def ising_screen():
    """What the screen of sparse data loses.

    Triples and 4-sets that the full scan reports, and how many of them the screened scan does too.
    The screen is forced on inputs that are small enough for both. It keeps as many candidates as
    are the share of triples that it keeps of a session's 555 units.
    """
    with tempfile.TemporaryDirectory() as folder:
        write_session(Path(folder, "s.npz"), 600, n_units=120)
        cases = {
            "Planted groups among 120 units": (read_spikes(Path(folder, "s.npz")), 4),
            "`retina`": (read_spikes(DATA / "retina" / "counts.npz"), 3),
            "`allen_gratings`": (read_spikes(DATA / "allen_gratings"), 3),
        }
    for name, (recording, order) in cases.items():
        [own], found = preprocess_spikes(recording).values(), []
        kept = max(
            screen.KEPT_PER_NODE
            * comb(len(own.nodes), 3)
            / comb(NODES, 3)
            * NODES
            / len(own.nodes),
            1,
        )
        for forced in (False, True):
            with (
                patch.object(scan, "scan_work", lambda x, k, forced=forced: (0, forced and k > 2)),
                patch.object(screen, "KEPT_PER_NODE", round(kept)),
            ):
                fit = fit_ising(
                    own.x, IsingSettings(order=order), own.trials, own.strata, appraise=False
                )
            found.append({edge for edge in fit.couplings if len(edge) > 2})
        yield Row(
            name,
            f"{len(found[0] & found[1])} of {len(found[0])}, and {len(found[1] - found[0])} others",
        )


if __name__ == "__main__":
    print(json.dumps(timed_fit(*map(int, sys.argv[1:]))))
