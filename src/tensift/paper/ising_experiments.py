"""The Ising paper's simulations: recovery on regular hypergraphs, and the role of incoherence."""

from collections.abc import Iterator

import numpy as np

from tensift.ising.fit import fit_ising
from tensift.ising.hypergraphs import Couplings, random_regular, signed_couplings
from tensift.ising.lasso import merge_nodes, nodewise_lasso_path
from tensift.ising.sampler import sample_ising
from tensift.ising.settings import IsingSettings
from tensift.ising.theory import recovery_conditions, sample_size_rate
from tensift.paper.replicates import Experiment, Row, measured, success

WEIGHT = 0.3
SAMPLE_SIZES = (250, 400, 600, 900, 1400, 2200, 3600, 6000)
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
        Experiment("ising_recovery", recovery, regular, 8 if quick else 40),
        Experiment("ising_incoherence", diamond_conditions, diamonds, 1 if quick else 3),
        Experiment("ising_incoherence", diamond_recovery, diamonds, 6 if quick else 30),
    ]


def recovery(
    rng: np.random.Generator, order: int, nodes: int, degree: int, weight: float
) -> Iterator[Row]:
    truth = signed_couplings(random_regular(nodes, order, degree, rng), weight, rng)
    x = sample_ising(truth, nodes, max(SAMPLE_SIZES), random_state=rng)
    for n in SAMPLE_SIZES:
        scaled = n / sample_size_rate(nodes, order, degree)
        for method in ("paper", "theory", "default"):
            exact = same_signs(recover(x[:n], order, method), truth)
            yield success("recovery", exact, method=method, samples=n, scaled_samples=scaled)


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
        path = nodewise_lasso_path(x[:n], 4, np.geomspace(0.4, 1 / np.sqrt(n), 25))
        any_penalty = any(same_signs(merge_nodes(nodes), truth) for nodes in path)
        yield success("recovery", any_penalty, method="hindsight", samples=n)
        for method in ("paper", "default"):
            exact = same_signs(recover(x[:n], 4, method), truth)
            yield success("recovery", exact, method=method, samples=n)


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
