"""What a result is worth: the couplings that could have been detected, and each order's gain."""

from itertools import pairwise

import numpy as np

from tensift.ising.default.evidence import Evidence, weigh_evidence
from tensift.ising.default.model import Model
from tensift.ising.hypergraphs import Edge
from tensift.ising.result import Gain

POWER_Z = 0.8416  # the normal quantile of 80% power
TYPICAL_SETS = 15
LARGEST_DETECTABLE = 5.0  # a w that leaves nothing to chance
HELD_OUT = 0.2
FEWEST_HELD_OUT = 4  # trials
# A z falls by a tenth without the held-out trials, give or take 0.45.
SURE_MARGIN, HOPELESS_MARGIN = 2.0, 0.75


def detectable_weights(
    model: Model, bars: dict[int, float], rng: np.random.Generator
) -> dict[int, float]:
    """By order, the |w| that is found with 80% power in the median of some random sets of nodes."""
    detectable = {}
    for order, bar in bars.items():
        draws = (rng.choice(model.rows.n_nodes, order, replace=False) for _ in range(TYPICAL_SETS))
        tests = weigh_evidence(model, sorted({tuple(sorted(draw.tolist())) for draw in draws}))
        median = float(np.median([_weight_at(bar + POWER_Z, test) for test in tests.values()]))
        if median < LARGEST_DETECTABLE:
            detectable[order] = median
    return detectable


def _weight_at(z: float, test: Evidence) -> float:
    """The |w| whose likelihood ratio has this root, if it makes rare coincidences more frequent."""
    weights = np.geomspace(1e-4, LARGEST_DETECTABLE, 2000)
    jump = max(test.jump, 1e-2)
    log_rate = np.minimum(2 * weights * jump, 50)
    deviance = 2 * test.information / jump**2 * (log_rate * np.exp(log_rate) - np.expm1(log_rate))
    return float(np.interp(z**2, deviance, weights))


def held_out_gains(
    model: Model, z: dict[Edge, float], bars: dict[int, float], rng: np.random.Generator
) -> dict[int, Gain]:
    """What each order adds to the log pseudolikelihood of trials that were held out.

    Hyperedges are chosen and weighed again without those trials. Fields come from all trials,
    for every order alike: the few other repeats of a condition would predict too badly.
    """
    rows = model.rows
    n_held = int(HELD_OUT * rows.n_trials)
    if n_held < FEWEST_HELD_OUT:
        return {}
    hopeful = sorted(edge for edge in z if z[edge] > bars[len(edge)] - HOPELESS_MARGIN)
    gains = dict.fromkeys(bars, Gain(0.0, 0.0))
    if not hopeful:
        return gains
    held = np.isin(rows.trials, rng.choice(rows.n_trials, n_held, replace=False))
    sure = {e for e in model.edges if z[e] > bars[len(e)] + SURE_MARGIN}
    trained = Model(rows.subset(~held)).with_edges(sure)
    tests = weigh_evidence(trained, [edge for edge in hopeful if edge not in sure])
    chosen = sure | {edge for edge, test in tests.items() if test.z > bars[len(edge)]}
    scores = {}
    for order in [*sorted({len(edge) for edge in chosen}, reverse=True), 1]:
        trained = trained.with_edges(edge for edge in chosen if len(edge) <= order)
        scores[order] = _log_pseudolikelihood(model, trained, sorted(set().union(*chosen)))[held]
    for lower, order in pairwise(sorted(scores)):
        gains[order] = _mean_by_trial(scores[order] - scores[lower], rows.trials[held])
    return gains


def _log_pseudolikelihood(model: Model, trained: Model, nodes: list[int]) -> np.ndarray:
    """Of each of `model`'s rows, with the couplings of `trained`."""

    def of_node(node: int) -> np.ndarray:
        theta = trained.nodes[node].theta
        log_odds = np.array(list(theta.values()), np.float32) @ model.features(node, theta)
        return -np.log1p(model.shifted(node, np.ones_like(log_odds), log_odds))

    return sum(model.map(of_node, nodes, "Scoring"), np.zeros(model.rows.n_rows))


def _mean_by_trial(values: np.ndarray, trials: np.ndarray) -> Gain:
    _, labels = np.unique(trials, return_inverse=True)
    sums = np.bincount(labels, values - values.mean())
    return Gain(float(values.mean()), float(sums.std(ddof=1) * np.sqrt(len(sums)) / len(values)))
