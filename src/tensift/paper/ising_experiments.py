"""The Ising paper's simulations: recovery on regular hypergraphs, and the role of incoherence."""

from collections.abc import Iterator

import numpy as np

from tensift.ising.fit import fit_ising
from tensift.ising.hypergraphs import Couplings, random_regular, signed_couplings
from tensift.ising.paper.lasso import merge_nodes, nodewise_lasso_path
from tensift.ising.paper.theory import recovery_conditions, sample_size_rate
from tensift.ising.sampler import sample_ising
from tensift.ising.settings import IsingSettings
from tensift.paper.replicates import Experiment, Row, measured, success

WEIGHT = 0.3
SAMPLE_SIZES = (150, 250, 400, 600, 900, 1500, 3000, 6000)
BASE_NODES, BASE_DEGREE = 24, 3
DIAMOND_WEIGHTS = (0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.5)
DIAMOND_PATHS = 4
DIAMOND_NODES = 2 * (DIAMOND_PATHS + 2)
DIAMOND_SAMPLE_SIZES = (2_000, 20_000)
POPULATION_ROWS = 100_000


def experiments(quick: bool) -> list[Experiment]:
    nodes, degrees = ((12, 24, 36), (1, 3, 6)) if quick else ((12, 24, 48), (1, 3, 6))
    shapes = sorted({(p, BASE_DEGREE) for p in nodes} | {(BASE_NODES, d) for d in degrees})
    regular = [
        {"order": order, "nodes": p, "degree": d, "weight": WEIGHT}
        for order in (3, 4)
        for p, d in shapes
    ]
    diamonds = [{"weight": weight} for weight in DIAMOND_WEIGHTS]
    return [
        Experiment("ising_recovery", recovery, regular, 4 if quick else 30),
        Experiment("ising_incoherence", diamond_conditions, diamonds, 1),
        Experiment("ising_incoherence", diamond_recovery, diamonds, 4 if quick else 30),
    ]


def recovery(
    rng: np.random.Generator, order: int, nodes: int, degree: int, weight: float
) -> Iterator[Row]:
    truth = signed_couplings(random_regular(nodes, order, degree, rng), weight, rng)
    x = sample_ising(truth, nodes, max(SAMPLE_SIZES), random_state=rng)
    for n in SAMPLE_SIZES:
        scaled = n / sample_size_rate(nodes, order, degree)
        for method in ("paper", "hindsight", "theory", "default"):
            row = success("recovery", recovers(x[:n], truth, method), method=method, samples=n)
            yield row
            yield row | {"table": "ising_scaling", "scaled_samples": scaled}


def diamond(weight: float) -> Couplings:
    """Two ends joined by several paths of two steps, where each vertex is a pair of nodes.

    The ends share no hyperedge, but the stronger the paths, the better each predicts the other.
    """
    ends, middles = [(0, 1), (2, 3)], [(i, i + 1) for i in range(4, DIAMOND_NODES, 2)]
    return {end + middle: weight for end in ends for middle in middles}


def diamond_conditions(rng: np.random.Generator, weight: float) -> Iterator[Row]:
    truth = diamond(weight)
    x = sample_ising(truth, DIAMOND_NODES, POPULATION_ROWS, random_state=rng)
    conditions = recovery_conditions(truth, x)
    for name in ("incoherence", "c_min", "d_max"):
        yield measured(name, getattr(conditions, name), method="", samples=POPULATION_ROWS)


def diamond_recovery(rng: np.random.Generator, weight: float) -> Iterator[Row]:
    truth = diamond(weight)
    x = sample_ising(truth, DIAMOND_NODES, max(DIAMOND_SAMPLE_SIZES), random_state=rng)
    for n in DIAMOND_SAMPLE_SIZES:
        for method in ("paper", "hindsight", "default"):
            yield success("recovery", recovers(x[:n], truth, method), method=method, samples=n)


def recovers(x: np.ndarray, truth: Couplings, method: str) -> bool:
    """Whether a method finds exactly the true signs; `hindsight` may take any λ of a fine grid."""
    order = max(map(len, truth))
    if method != "hindsight":
        return same_signs(recover(x, order, method), truth)
    # Useless features flood in below about three times their slope's noise, which is 1/(2√n).
    lambdas = np.exp(np.arange(np.log(0.3), np.log(1.25 / np.sqrt(len(x))), -0.08))
    return any(
        same_signs(merge_nodes(fit), truth) for fit in nodewise_lasso_path(x, order, lambdas)
    )


def recover(x: np.ndarray, order: int, method: str) -> Couplings:
    """What `tensift ising` finds: by default, as in the paper with BIC, or with the theory's λ."""
    settings = IsingSettings(
        order=order,
        method="default" if method == "default" else "paper",
        penalty="theory" if method == "theory" else "bic",
    )
    return fit_ising(x, settings, appraise=False).couplings


def same_signs(found: Couplings, truth: Couplings) -> bool:
    return found.keys() == truth.keys() and all(found[e] * w > 0 for e, w in truth.items())
