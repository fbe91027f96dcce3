"""The node-wise lasso beside liblinear, skglm, celer and adelie."""

import json
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import HERE, Row, benchmark, best_cpu_s, peer_python, run_process

LAMBDAS = np.geomspace(0.15, 0.035, 10)
N_ROWS = 1400
FAST_PEERS = ["skglm", "celer", "adelie", "adelie in float32"]
# nodes, order, and the numbers of nodes on which liblinear and the other peers are timed
CASES = [(32, 4, 2, 8), (64, 3, 3, 16), (64, 4, 1, 1)]


def simulated(n_nodes, order, n_rows=N_ROWS):
    from tensift import sample_ising
    from tensift.ising.hypergraphs import random_regular, signed_couplings

    couplings = signed_couplings(random_regular(n_nodes, order, 3, 0), 0.3, 0)
    return sample_ising(couplings, n_nodes, n_rows, random_state=0)


def objective(x, node, coefficients, penalty):
    margin = sum(b * x[:, [node, *others]].prod(axis=1) for others, b in coefficients.items())
    return np.logaddexp(0, -margin).mean() + penalty * sum(map(abs, coefficients.values()))


def run_peers(x, order, nodes, peers, tolerances):
    from tensift import nodewise_lasso_path

    path = list(zip(nodewise_lasso_path(x, order, LAMBDAS), LAMBDAS, strict=True))
    ours = [[objective(x, r, fits[r], penalty) for fits, penalty in path] for r in nodes]
    case = dict(x=x, order=order, nodes=nodes, lambdas=LAMBDAS, objectives=ours)  # noqa: C408
    with tempfile.TemporaryDirectory() as folder:
        np.savez(Path(folder, "case.npz"), tolerances=tolerances, **case)
        script = [peer_python("lasso"), HERE / "peers" / "lasso_paths.py"]
        return json.loads(run_process([*script, Path(folder, "case.npz"), *peers]).stdout)


def own_seconds(n_nodes, order, n_rows, threads):
    return json.loads(
        run_process([sys.executable, __file__, n_nodes, order, n_rows], threads=threads).stdout
    )


@benchmark
def lasso_accuracy():
    """The lasso's objective.

    The largest difference from liblinear at a tolerance of 1e-9, over 4 nodes and 10 values of λ
    from 0.15 to 0.035, on 1,400 rows from random hypergraphs of degree 3 with w = ±0.3.
    """
    for n_nodes, order in [(32, 2), (24, 3), (16, 4), (13, 5)]:
        peers = run_peers(simulated(n_nodes, order), order, range(4), ["liblinear"], [1e-9])
        gap = peers["liblinear"]["gap"]
        yield Row(f"Order {order}, {n_nodes} nodes", f"{gap:.0e}", "≤ 1e-7", gap <= 1e-7)


@benchmark
def lasso_speed():
    """The lasso path's speed.

    CPU time on one thread, for all nodes and 10 values of λ from 0.15 to 0.035, on 1,400 rows from
    random hypergraphs of degree 3 with w = ±0.3. Peers are timed on the stated number of nodes and
    scaled to all. They get warm starts where they have them, a design matrix built outside the
    timing, and the loosest power of ten as tolerance that comes within 1e-7 of Tensift's objective.
    """
    for n_nodes, order, few, more in CASES:
        x, case = simulated(n_nodes, order), f"p={n_nodes}, k={order}"
        ours = own_seconds(n_nodes, order, N_ROWS, threads=1)["cpu"]
        yield Row(f"{case}: Tensift", f"{ours:.3f} s")
        for count, peers, target in [(few, ["liblinear"], 300), (more, FAST_PEERS, 20)]:
            results = run_peers(x, order, range(count), peers, 10.0 ** -np.arange(3, 12))
            seconds = {name: r["seconds"] * n_nodes / count for name, r in results.items()}
            for name, result in results.items():
                reached = f"tolerance {result['tolerance']:.0e}, within {result['gap']:.0e}"
                yield Row(
                    f"{case}: {name}, from {count} nodes", f"{seconds[name]:.2f} s ({reached})"
                )
            fastest = min(seconds, key=seconds.get)
            ratio = seconds[fastest] / ours
            yield Row(
                f"{case}: speed-up on {fastest}", f"{ratio:.0f}×", f"≥ {target}×", ratio >= target
            )
        yield Row(f"{case}: the same, against our aim", f"{ratio:.0f}×", "aim: 40×", ratio >= 40)
    one, two = (own_seconds(64, 4, 5000, threads)["wall"] for threads in (1, 2))
    yield Row("p=64, k=4, n=5,000: two cores against one", f"{one / two:.2f}×")


if __name__ == "__main__":
    from tensift import nodewise_lasso_path

    n_nodes, order, n_rows = map(int, sys.argv[1:])
    x = simulated(n_nodes, order, n_rows)
    cpu = best_cpu_s(lambda: nodewise_lasso_path(x, order, LAMBDAS))
    started = time.perf_counter()
    nodewise_lasso_path(x, order, LAMBDAS)
    print(json.dumps({"cpu": cpu, "wall": time.perf_counter() - started}))
