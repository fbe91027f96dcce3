"""Picks the triples or 4-sets worth a score, at a cost that follows the spikes.

When nodes are mostly off, few sets are all on in any row. So counting such rows is cheap, and the
sets whose count lies furthest from what their rates and pairs predict go on to the scan.
"""

from math import comb

import numpy as np
from numba import njit
from scipy.special import comb as choices

from tensift.ising.default.model import Model
from tensift.ising.default.rows import Rows
from tensift.parallel import thread_map
from tensift.progress import track

KEPT_PER_NODE = 300
LEAST_DEVIANCE = 6.0
PRIOR_COUNT = 20  # coincidences, by which a pair's lift is drawn to the usual one
BUSIEST = 0.2  # mean share of rows that are on; beyond, a count says too little of a score
SMALL_SCAN = 10**11  # operations
OPERATIONS_PER_COUNT = 200  # of a matrix product, in the time that a count takes
FEWEST_COUNTED_ROWS = 256  # below this, the work is in visiting the candidates


def scan_work(x: np.ndarray, order: int) -> tuple[float, bool]:
    """The time of one order's scan in operations, and whether it is screened. x: (nodes, rows)."""
    n_nodes, n_rows = x.shape
    full = 4.0 * max(n_rows, FEWEST_COUNTED_ROWS) * comb(n_nodes, order)
    if order not in (3, 4) or full < SMALL_SCAN:
        return full, False
    in_row = np.zeros(n_rows, np.uint16)
    for values in np.ascontiguousarray(x):
        in_row += _on(values)
    if in_row.sum() > BUSIEST * x.size:
        return full, False
    counts = sets_in_rows(in_row, order) + comb(n_nodes, order)
    screened = OPERATIONS_PER_COUNT * (counts + KEPT_PER_NODE * n_nodes * n_rows / 8)
    return min(full, screened), screened < full


def sets_in_rows(in_row: np.ndarray, order: int) -> float:
    """How many sets of this order all rows hold, given each row's number of nodes."""
    rows_with = np.bincount(in_row)
    return float(rows_with @ choices(np.arange(len(rows_with)), order))


def _on(values: np.ndarray) -> np.ndarray:
    """Where a node has its rarer value."""
    return min(values < 0, values > 0, key=np.count_nonzero)


def screened_sets(model: Model, order: int) -> np.ndarray:
    x = model.rows.x
    counts = np.array([np.count_nonzero(_on(values)) for values in x])
    by_rate = np.argsort(counts, kind="stable")  # the rarest first leave the fewest rows
    on: np.ndarray = np.empty(x.shape, bool)
    most = KEPT_PER_NODE * len(x)
    for own, node in zip(on, by_rate, strict=True):
        own[:] = _on(x[node])
    is_pair = np.zeros((len(on), len(on)), bool)
    for one, other in (edge for edge in model.edges if len(edge) == 2):
        is_pair[one, other] = is_pair[other, one] = True
    chances = (counts[by_rate] / on.shape[1]).astype(np.float32)
    lifts, extras = _lifts(on, chances, model.rows)
    extras = np.where(is_pair[np.ix_(by_rate, by_rate)], extras, 1).astype(np.float32)
    owners, rows = np.divmod(np.flatnonzero(on), on.shape[1])
    members = owners.astype(np.uint16)[np.argsort(rows, kind="stable")]
    ends = np.cumsum(np.bincount(rows, minlength=on.shape[1]))

    def starting_with(node: int) -> tuple[np.ndarray, np.ndarray]:
        buffers = np.empty(most // 4, np.float32), np.empty((most // 4, 4), np.int32)
        count = _outliers(
            node, order, np.flatnonzero(on[node]), members, ends, chances, lifts, extras, *buffers
        )
        return buffers[0][:count], buffers[1][:count, -order:]

    deviances, sets = [np.empty(0, np.float32)], [np.empty((0, order), np.int32)]
    firsts = range(len(on) - order + 1)
    for node, found in enumerate(
        track(thread_map(starting_with, firsts), f"Counting order {order}", len(firsts))
    ):
        deviances.append(found[0])
        sets.append(found[1])
        if node % 16 == 15 or node == firsts[-1]:
            best = np.argsort(-np.concatenate(deviances), kind="stable")[:most]
            deviances, sets = [np.concatenate(deviances)[best]], [np.concatenate(sets)[best]]
    return np.unique(np.sort(by_rate[sets[0]], axis=1), axis=0).astype(np.int32)


def _lifts(on: np.ndarray, chances: np.ndarray, rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """How much more than by chance two nodes are on together: as any others, and beyond that.

    Rows one apart show the response and the state, but nothing of a group that is to be found.
    """
    follows = np.r_[rows.trials[1:] == rows.trials[:-1], False]

    def meetings(part: slice) -> np.ndarray:
        own = on[:, part].astype(np.float32)
        following = on[:, part.start + 1 : part.stop + 1] & follows[:-1][part]
        lagged = own[:, : following.shape[1]] @ following.astype(np.float32).T
        return np.array([own @ own.T, lagged], float)

    together, apart = rows.summed(meetings)
    by_chance = np.outer(chances, chances) * (1 - np.eye(len(on)))

    def usual(counts: np.ndarray, expected: np.ndarray) -> np.ndarray:
        """The lifts that one factor gives."""
        excess = (counts * (expected > 0) - expected).sum(axis=1) / (expected.sum(axis=1) + 1)
        mean = np.average(excess, weights=expected.sum(axis=1) + 1)
        return 1 + np.outer(excess, excess).clip(0) / max(mean, 0.01) * (mean > 0)

    lifts = np.ones_like(together)
    if rows.dependent:
        counts, expected = apart + apart.T, 2 * follows.sum() * by_chance
        lifts = (counts + PRIOR_COUNT) / (expected + PRIOR_COUNT / usual(counts, expected))
    lifts *= usual(together, on.shape[1] * by_chance * lifts)
    return lifts.astype(np.float32), (together + 1) / (on.shape[1] * by_chance * lifts + 1)


@njit(cache=True, nogil=True, error_model="numpy")
def _outliers(
    first: int,
    order: int,
    rows: np.ndarray,
    members: np.ndarray,
    ends: np.ndarray,
    chances: np.ndarray,
    lifts: np.ndarray,
    extras: np.ndarray,
    deviances: np.ndarray,
    sets: np.ndarray,
) -> int:
    """Fill the buffers with the most deviant sets that start with `first`; return their number.

    `members` lists each row's nodes that are on, up to its place in `ends`. A triple has its first
    node twice.
    """
    n_nodes, found, floor = len(chances), 0, LEAST_DEVIANCE
    counts, shares = np.zeros((n_nodes, n_nodes), np.float32), np.empty(n_nodes, np.float32)
    places = np.empty(len(rows), np.int64)  # in each row, of the next member that can be second
    for index in range(len(rows)):
        places[index] = ends[rows[index]] - 1
        while members[places[index]] != first:
            places[index] -= 1
        places[index] += order == 4
    for second in range(first + (order == 4), n_nodes - 2 if order == 4 else first + 1):
        for index in range(len(rows)):
            end = ends[rows[index]]
            if places[index] < end and members[places[index]] == second:
                places[index] += 1
                for third in range(places[index], end):
                    row = counts[members[third]]
                    for fourth in range(np.uint64(third + 1), np.uint64(end)):
                        row[members[fourth]] += np.float32(1)
        head = len(ends) * chances[first]
        if order == 4:
            head *= chances[second] * lifts[first, second]
        for node in range(second + 1, n_nodes):
            shares[node] = (
                chances[node] * lifts[first, node] * (lifts[second, node] if order == 4 else 1)
            )
        for third in range(second + 1, n_nodes):
            row, lift, scale = counts[third], lifts[third], np.float32(head * shares[third])
            for fourth in range(np.uint64(third + 1), np.uint64(n_nodes)):
                seen, expected = row[fourth], scale * shares[fourth] * lift[fourth]
                row[fourth] = 0
                if (seen - expected) ** 2 < np.float32(2.5) * (seen + 2 * expected):
                    continue
                # Pairs of the model explain some of it: the strongest two that do not overlap.
                a, b, c, d = first, second, third, np.int64(fourth)
                ways = (
                    extras[a, b] * extras[c, d],
                    extras[a, c] * extras[b, d],
                    extras[a, d] * extras[b, c],
                )
                if order == 3:
                    ways = extras[c, d], extras[a, c], extras[a, d]
                expected *= max(ways) if seen > expected else min(ways)
                deviance = 2 * (seen * np.log((seen + 1e-9) / expected) - seen + expected)
                if deviance > floor:
                    deviances[found] = deviance
                    sets[found, 0], sets[found, 1], sets[found, 2], sets[found, 3] = a, b, c, d
                    found += 1
                    while found == len(deviances):
                        floor *= 1.2
                        found = _keep_above(floor, deviances, sets)
    return found


@njit(cache=True, nogil=True)
def _keep_above(floor: float, deviances: np.ndarray, sets: np.ndarray) -> int:
    kept = 0
    for index in range(len(deviances)):
        if deviances[index] > floor:
            deviances[kept] = deviances[index]
            for place in range(sets.shape[1]):
                sets[kept, place] = sets[index, place]
            kept += 1
    return kept
