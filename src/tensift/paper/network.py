"""The Ising paper's second simulation: a 3-tensor model on the triangles of a real network."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from tensift.errors import InputError
from tensift.ising.hypergraphs import Couplings, Edge, node_degrees, signed_couplings
from tensift.ising.paper.lasso import check_work
from tensift.ising.sampler import Chains, memory, sample_ising
from tensift.paper.ising_experiments import recover
from tensift.paper.replicates import Experiment, Row, measured
from tensift.tables import read_table

Friends = dict[str, set[str]]

MOST_TRIANGLES = 1_000_000
SAMPLES = 4000
LAGS = (1, 2, 4, 8, 16, 32, 64)


def read_triangles(path: Path, users: int | None) -> list[Edge]:
    """The triangles among `users` connected users, or among all, with users numbered from 0.

    Users in no triangle are left out, since the model says nothing of them.
    """
    friends = read_friends(path)
    triangles = _triangles(friends, path)
    if users is not None:
        kept = _connected_users(friends, Counter(u for t in triangles for u in t), users)
        triangles = [triangle for triangle in triangles if kept.issuperset(triangle)]
    names = sorted({user for triangle in triangles for user in triangle})
    if len(names) < 4:
        raise InputError(
            f"{path} has too few triangles for a 3-tensor model: they join only {len(names)} of "
            "the users kept. Its first two columns must name the two ends of each friendship."
        )
    number = {name: i for i, name in enumerate(names)}
    return sorted(tuple(sorted(number[user] for user in triangle)) for triangle in triangles)


def read_friends(path: Path) -> Friends:
    # A header, if there is one, reads as one more friendship, which is in no triangle.
    table = read_table(path, header=False)
    if table.shape[1] < 2:
        raise InputError(f"{path} needs two columns, which name the two ends of each friendship.")
    friends = defaultdict(set)
    for row, one, other in table.iloc[:, :2].itertuples():
        if not one or not other:
            raise InputError(
                f"{path}, row {row}: the first two columns must hold the two names of a "
                "friendship. Remove any column of row numbers."
            )
        if one != other:
            friends[one].add(other)
            friends[other].add(one)
    return dict(friends)


def _triangles(friends: Friends, path: Path) -> list[tuple[str, str, str]]:
    later = {user: {friend for friend in own if friend > user} for user, own in friends.items()}
    triangles: list[tuple[str, str, str]] = []
    for a, own in later.items():
        triangles += [(a, b, c) for b in own for c in own & later[b]]
        if len(triangles) > MOST_TRIANGLES:
            raise InputError(
                f"{path} has more than {MOST_TRIANGLES:,} triangles. Use a part of it."
            )
    return triangles


def _connected_users(friends: Friends, degrees: Counter[str], count: int) -> set[str]:
    """Search breadth first among users in triangles, from one of median degree, friends by name.

    If that user's component is too small, the search starts from the next one in order of degree.
    """
    ranked = sorted(degrees, key=lambda user: (degrees[user], user))
    best: list[str] = []
    seen: set[str] = set()
    for start in ranked[len(ranked) // 2 :] + ranked[: len(ranked) // 2]:
        if start in seen or len(best) >= count:
            continue
        reached = [start]
        seen.add(start)
        for user in reached:
            new = sorted(f for f in friends[user] if f in degrees and f not in seen)
            reached += new
            seen.update(new)
        best = max(best, reached, key=len)
    return set(best[:count])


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
