"""The Ising paper's second simulation: a 3-tensor model on the triangles of a real network."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

import numpy as np

from tensift.ising.hypergraphs import Couplings, Edge, node_degrees, signed_couplings
from tensift.ising.lasso import check_work
from tensift.ising.sampler import Chains, memory, sample_ising
from tensift.paper.ising_experiments import recover
from tensift.paper.replicates import Experiment, Row, measured

SAMPLES = 4000
LAGS = (1, 2, 4, 8, 16, 32, 64)


def experiment(triangles: list[Edge], replicates: int) -> Experiment:
    users = 1 + max(map(max, triangles))
    check_work(SAMPLES, users, 3)
    case = {"users": users, "triangles": len(triangles), "samples": SAMPLES}
    return Experiment("ising_network", partial(_replicate, edges=triangles), [case], replicates)


def scaled_couplings(edges: list[Edge], degrees: np.ndarray, rng: np.random.Generator) -> Couplings:
    """w = ±1/√(largest degree among its nodes), so that no node's Σw² exceeds 1.

    Equal positive couplings would freeze the hubs, and leave nothing to recover.
    """
    signs = signed_couplings(edges, 1.0, rng)
    return {edge: sign / np.sqrt(degrees[list(edge)].max()) for edge, sign in signs.items()}


def _replicate(
    rng: np.random.Generator, edges: list[Edge], users: int, triangles: int, samples: int
) -> Iterator[Row]:
    degrees = node_degrees(edges, users)
    truth = scaled_couplings(edges, degrees, rng)
    yield from _mixing(truth, users, samples, rng)
    x = sample_ising(truth, users, samples, random_state=rng)
    for method in ("paper", "default"):
        yield from scores(recover(x, 3, method), truth, degrees, method)


def _mixing(truth: Couplings, users: int, n_chains: int, rng: np.random.Generator) -> Iterator[Row]:
    """How well chains remember their state, beside how well they seem to remember another's."""
    chains = Chains(truth, users, n_chains, random_state=rng)
    start = chains.advance(LAGS[-1])
    for lag, sweeps in zip(LAGS, np.diff(LAGS, prepend=0), strict=True):
        now = chains.advance(int(sweeps))
        remembered = memory(start, now)
        yield measured("memory of the slowest user", remembered.max(), sweeps=lag)
        yield measured("mean memory", remembered.mean(), sweeps=lag)
        yield measured(
            "slowest by chance", memory(start, np.roll(now, 1, axis=0)).max(), sweeps=lag
        )


def scores(found: Couplings, truth: Couplings, degrees: np.ndarray, method: str) -> Iterator[Row]:
    """Precision and recall with signs, by the largest true degree among a hyperedge's nodes."""

    def by_class(edges: list[Edge]) -> Counter[int]:
        return Counter(1 << int(degrees[list(edge)].max()).bit_length() - 1 for edge in edges)

    right = by_class([edge for edge, weight in found.items() if weight * truth.get(edge, 0) > 0])
    totals = {"precision": by_class(list(found)), "recall": by_class(list(truth))}
    for measure, total in totals.items():
        for least in sorted(total):
            labels = {"method": method, "least_degree": least, "most_degree": 2 * least - 1}
            yield labels | {"measure": measure, "value": right[least], "out_of": total[least]}
