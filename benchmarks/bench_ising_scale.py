"""Time and memory of the default Ising estimator on 555 nodes. Run as a script, it is one fit."""

import json
import sys
import time
from math import comb

import numpy as np
from harness import Row, benchmark, run_process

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

    from tensift.ising.default import search
    from tensift.ising.fit import fit_ising
    from tensift.ising.settings import IsingSettings

    rng = np.random.default_rng(order)
    regular(rng, 3000, 12, {order: 1}).fit()  # loads the compiled code
    case = regular(rng, n_rows, n_nodes, {order: 3})
    scans, scan = dict.fromkeys(range(2, order + 1), 0.0), search.scan

    def timed_scan(model, moments, scanned_order, *limits):
        started = time.perf_counter()
        shortlist = scan(model, moments, scanned_order, *limits)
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


if __name__ == "__main__":
    print(json.dumps(timed_fit(*map(int, sys.argv[1:]))))
