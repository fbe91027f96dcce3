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


def detectable_weights(
    model: Model, bars: dict[int, float], rng: np.random.Generator
) -> dict[int, float]:
    """By order, the |w| that is found with 80% power in the median of some random sets of nodes."""
    detectable = {}
    for order, bar in bars.items():
        draws = (rng.choice(model.rows.n_nodes, order, replace=False) for _ in range(TYPICAL_SETS))
        sets = sorted({tuple(sorted(draw.tolist())) for draw in draws})
        tests = weigh_evidence(model, sets, dict.fromkeys(sets, np.inf))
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
    base: Model, trained: Model, found: set[Edge], held: np.ndarray, orders: range
) -> dict[int, Gain]:
    """What each order of a fit to the other rows adds to the log pseudolikelihood of those `held`.

    Fields and the shared state come from `base`, a model of all rows without hyperedges, for every
    order alike: the few other repeats of a condition would predict too badly.
    """
    gains = dict.fromkeys(orders, Gain(0.0, 0.0))
    nodes, scores = sorted(set().union(*found)), {}
    for order in [*sorted({len(edge) for edge in found}, reverse=True), 1]:
        trained = trained.with_edges(edge for edge in found if len(edge) <= order)
        scores[order] = _log_pseudolikelihood(base, trained, nodes)[held]
    for lower, order in pairwise(sorted(scores)):
        gains[order] = _mean_by_trial(scores[order] - scores[lower], base.rows.trials[held])
    return gains


def _log_pseudolikelihood(base: Model, trained: Model, nodes: list[int]) -> np.ndarray:
    """Of each of `base`'s rows, with the couplings of `trained`."""

    def of_node(node: int) -> np.ndarray:
        theta, own = trained.nodes[node].theta, base.rows.of[node]
        log_odds = np.array(list(theta.values()), np.float32) @ base.features(node, theta, own)
        miss = abs(own.residual(own.shifted(base.nodes[node].odds, log_odds)))
        return np.log(np.maximum(1 - miss, 1e-6))

    total = np.zeros(base.rows.n_rows)
    for node, values in zip(nodes, base.map(of_node, nodes, "Scoring"), strict=True):
        total[base.rows.of[node].live] += values
    return total


def _mean_by_trial(values: np.ndarray, trials: np.ndarray) -> Gain:
    _, labels = np.unique(trials, return_inverse=True)
    sums = np.bincount(labels, values - values.mean())
    return Gain(float(values.mean()), float(sums.std(ddof=1) * np.sqrt(len(sums)) / len(values)))
