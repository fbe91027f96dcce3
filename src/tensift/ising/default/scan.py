"""A shortlist from all candidates of one order, by their scores in the pseudolikelihood.

A candidate is a head joined to a tail, so the scores of a tile of candidates are a matrix product
of the heads' features with the tails'. Features are made for a few rows at a time and never kept.
Where most nodes are decided in each row, triples are summed from the few that are left.
The z of the scan is rough: it only decides what is worth a test.
"""

import threading
from collections.abc import Iterator
from math import comb

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

from tensift.ising.default.model import Model
from tensift.ising.default.screen import scan_work, screened_sets, sets_in_rows
from tensift.ising.hypergraphs import Edge, node_sets
from tensift.parallel import thread_count, thread_map
from tensift.progress import track

ROWS = 1024  # in one matrix product
SETS, WORDS = 8192, 8  # scored at a time; a word has 64 rows
MOST_HEADS = 2048
MOST_TAILS = 1024
SPARSE = 0.05  # share of triples that count in a row, below which visiting them beats a product
LAGS = 8  # rows over which dependence within a trial is followed
THREADED_WORK = 10**8


class Moments:
    """What the variance and skewness of a product of nodes are estimated from."""

    def __init__(self, model: Model) -> None:
        rows, centred = model.rows, model.centred
        self.screened: dict[int, np.ndarray | None] = {}  # by order, once it has been scanned
        self.live = np.zeros((rows.n_nodes, -(-rows.n_rows // 64)), np.uint64)  # a bit for each row
        for words, own in zip(self.live.view(np.uint8), centred, strict=True):
            words[: -(-rows.n_rows // 8)] = np.packbits(own != 0, bitorder="little")
        lags = range(1, min(LAGS, rows.n_rows) * rows.dependent + 1)
        same = [(rows.trials[lag:] == rows.trials[:-lag]).astype(np.float32) for lag in lags]

        def own_sums(node: int) -> list[float]:
            own = centred[node]
            return [own**2 @ own, *((own[lag:] * same[lag - 1]) @ own[:-lag] for lag in lags)]

        def together(part: slice) -> np.ndarray:
            squares = centred[:, part] ** 2
            return squares @ squares.T

        sums = np.array(list(rows.map(own_sums, range(rows.n_nodes))))
        sums /= rows.n_rows * model.variances[:, None]
        self.jumps, self.memories = sums[:, 0].copy(), sums[:, 1:].copy()
        # How much more than by chance two nodes vary in the same strata, and in the same rows.
        by_chance = rows.n_rows * np.outer(model.variances, model.variances)
        self.comodulation = np.maximum(model.covariation / by_chance, 0.5)
        self.coincidence = rows.summed(together) / by_chance / self.comodulation


def scan(model: Model, moments: Moments, order: int, floor: float, most: int) -> list[Edge]:
    """Up to `most` candidates whose rough z is above `floor`, the best first."""
    if order not in moments.screened:
        is_screened = scan_work(model.rows.x, order)[1]
        moments.screened[order] = screened_sets(model, order) if is_screened else None
    scanner = Scanner(model, moments, order)
    if (sets := moments.screened[order]) is not None:
        z = scanner.rough_z(sets, scanner.sparse_scores(sets))
        best = np.argsort(-z, kind="stable")[: min(most, (z > floor).sum())]
        return [tuple(edge) for edge in sets[best].tolist()]
    tiles = list(scanner.tiles())
    small = order == 2 or model.rows.n_rows * comb(model.rows.n_nodes, order) < THREADED_WORK
    results = (map if small else thread_map)(lambda tile: scanner.best(tile, floor, most), tiles)
    z, edges = np.empty(0, np.float32), np.empty((0, order), np.int32)
    for tile_z, tile_edges in track(results, f"Scanning order {order}", len(tiles)):
        if len(tile_z):
            z, edges = np.concatenate([z, tile_z]), np.concatenate([edges, tile_edges])
            best = np.argsort(-z, kind="stable")[:most]
            z, edges = z[best], edges[best]
    return [tuple(edge) for edge in edges.tolist()]


class Scanner:
    def __init__(self, model: Model, moments: Moments, order: int) -> None:
        self.scratch = threading.local()
        self.centred, self.live = model.centred, moments.live
        # While the model is empty these are the residuals, and one product does the work of two.
        self.n_parts = 1 if model.is_empty else 2
        # Pairs need no pass over the rows. Both are worked out here, before any thread starts.
        self.residuals = model.residuals if order > 2 else self.centred
        self.pair_scores = model.pair_scores if order == 2 else None
        self.order, self.n_rows, self.map = order, model.rows.n_rows, model.rows.map
        unexplained = np.maximum(model.unexplained / model.variances, 0.01)
        power = (2 * order - 1) / order**2
        spread = np.sqrt(model.variances * unexplained**power)
        n_terms = 1 if self.n_parts == 1 else order
        self.spread, self.scale = spread, n_terms * self.n_rows**0.5
        jumps = moments.jumps * n_terms ** (1 / order)
        comodulation = moments.comodulation ** (2 / order)
        self.moments = (jumps, moments.memories, comodulation, moments.coincidence)

    def sparse_scores(self, sets: np.ndarray) -> np.ndarray:
        """A score skips the rows in which any of its nodes is decided."""
        scores = np.zeros(len(sets))
        step = min(SETS, len(sets) // thread_count() + 1)
        shares = [slice(first, first + step) for first in range(0, len(sets), step)]
        list(
            self.map(
                lambda own: _add_scores(
                    self.centred, self.residuals, self.live, sets[own], scores[own]
                ),
                shares,
            )
        )
        return scores

    def rough_z(self, sets: np.ndarray, scores: np.ndarray) -> np.ndarray:
        scores = scores / (sets.shape[1] if self.n_parts == 1 else 1)
        variances = (self.scale * self.spread[sets].prod(axis=1, dtype=float)) ** 2
        return np.array(
            [
                _refined(*own, self.moments)
                for own in zip(scores, variances, sets.astype(np.int64), strict=True)
            ]
        )

    def tiles(self) -> Iterator[tuple[slice, slice]]:
        """Ranges of heads and tails that hold every candidate once, and little else."""
        n_nodes, order = len(self.centred), self.order
        heads = node_sets(n_nodes, order // 2)
        self.heads = heads[np.argsort(heads[:, -1], kind="stable")]
        self.tails = node_sets(n_nodes, order - order // 2)
        self.by_rows = order == 3 and n_nodes <= MOST_HEADS and self._live_triples() < SPARSE
        width = MOST_TAILS if self.by_rows else int(np.clip(len(self.tails) // 64, 128, MOST_TAILS))
        for start in range(0, len(self.tails), width):
            stop = min(start + width, len(self.tails))
            n_heads = int(np.searchsorted(self.heads[:, -1], self.tails[stop - 1, 0]))
            for first in range(0, n_heads, MOST_HEADS):
                yield slice(first, min(first + MOST_HEADS, n_heads)), slice(start, stop)

    def _live_triples(self) -> float:
        """The mean share of a row's triples in which no node is decided."""
        in_row = np.zeros(self.n_rows, np.uint16)
        for values in self.centred:
            in_row += values != 0
        return sets_in_rows(in_row, 3) / (self.n_rows * comb(len(self.centred), 3))

    def best(
        self, tile: tuple[slice, slice], floor: float, most: int
    ) -> tuple[np.ndarray, np.ndarray]:
        head_range, tail_range = tile
        heads, tails = self.heads[head_range], self.tails[tail_range]
        z = self._scores(heads, tails)
        spreads = self.spread[heads].prod(axis=1) * self.scale, self.spread[tails].prod(axis=1)
        _standardise(z, heads, tails, *spreads, self.moments, float(floor))
        found = np.flatnonzero(z > 0)
        found = found[np.argsort(-z.flat[found], kind="stable")[:most]]
        head, tail = np.divmod(found, len(tails))
        return z[head, tail], np.hstack([heads[head], tails[tail]])

    def _scores(self, heads: np.ndarray, tails: np.ndarray) -> np.ndarray:
        """Over the nodes of each candidate, the sum of one's residual times the others' product."""
        if (pairs := self.pair_scores) is not None:
            return (pairs[heads, tails.T] + pairs[tails.T, heads]) * np.float32(self.n_parts / 2)
        scores = np.zeros((len(heads), len(tails)), np.float32)
        if self.by_rows:
            _add_triples(self.centred, self.residuals, tails, scores)
            return scores / np.float32(3 if self.n_parts == 1 else 1)
        for start in range(0, self.n_rows, ROWS):
            size = min(ROWS, self.n_rows - start)
            head_plain, head_mixed = self._features("heads", heads, start, size)
            tail_plain, tail_mixed = self._features("tails", tails, start, size)
            if self.n_parts == 1:
                scores += head_plain @ tail_plain.T
            else:
                scores += head_plain @ tail_mixed.T
                scores += head_mixed @ tail_plain.T
        return scores

    def _features(
        self, side: str, sets: np.ndarray, start: int, size: int
    ) -> tuple[np.ndarray, np.ndarray]:
        # Each thread keeps its memory: fresh pages for every product cost a sixth of a scan.
        own, needed = vars(self.scratch), self.n_parts * len(sets) * size
        if len(own.get(side, ())) < needed:
            own[side] = np.empty(2 * needed, np.float32)
        plain = own[side][: len(sets) * size].reshape(len(sets), size)
        mixed = own[side][plain.size : needed].reshape(len(sets), size * (self.n_parts - 1))
        _products(self.centred, self.residuals, sets, start, plain, mixed)
        return plain, mixed


@njit(cache=True, nogil=True, fastmath=True)
def _products(
    centred: np.ndarray,
    residuals: np.ndarray,
    sets: np.ndarray,
    start: int,
    plain: np.ndarray,
    mixed: np.ndarray,
) -> None:
    """For rows from `start`: each set's product of centred nodes, and the sum of those products
    in which one node is replaced by its residual. `mixed` may have no columns.
    """
    stop = start + plain.shape[1]
    for index in range(len(sets)):
        product, derivative = plain[index], mixed[index]
        for place in range(sets.shape[1]):
            node = centred[sets[index, place]][start:stop]
            residual = residuals[sets[index, place]][start:stop]
            if place == 0:
                for row in range(len(derivative)):
                    derivative[row] = residual[row]
                for row in range(len(product)):
                    product[row] = node[row]
            else:
                for row in range(len(derivative)):
                    derivative[row] = derivative[row] * node[row] + product[row] * residual[row]
                for row in range(len(product)):
                    product[row] *= node[row]


@njit(cache=True, nogil=True, fastmath=True)
def _add_scores(
    centred: np.ndarray,
    residuals: np.ndarray,
    live: np.ndarray,
    sets: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Of three or more nodes. A few rows at a time, so that the nodes' values stay in the cache."""
    one, order = np.uint64(1), sets.shape[1]
    for start in range(0, live.shape[1], WORDS):
        for index in range(len(sets)):
            a, b, c, d = sets[index, 0], sets[index, 1], sets[index, 2], sets[index, -1]
            total = np.float32(0)
            for word in range(start, min(start + WORDS, live.shape[1])):
                bits = live[a, word] & live[b, word] & live[c, word] & live[d, word]
                while bits:
                    lowest: int = trailing_zeros(bits)  # type: ignore[call-arg]
                    row = np.uint64(64 * word) + np.uint64(lowest)
                    bits &= bits - one
                    plain, mixed = (
                        centred[a, row] * centred[b, row],
                        residuals[a, row] * centred[b, row],
                    )
                    mixed = (mixed + centred[a, row] * residuals[b, row]) * centred[
                        c, row
                    ] + plain * residuals[c, row]
                    plain *= centred[c, row]
                    for place in range(3, order):
                        node = sets[index, place]
                        mixed = mixed * centred[node, row] + plain * residuals[node, row]
                        plain *= centred[node, row]
                    total += mixed
            scores[index] += total


@njit(cache=True, nogil=True, fastmath=True)
def _add_triples(
    centred: np.ndarray, residuals: np.ndarray, tails: np.ndarray, scores: np.ndarray
) -> None:
    """Of each node with each later pair in `tails`, from the undecided nodes of each row."""
    n_nodes, first, last = len(centred), tails[0, 0], tails[-1, 0]
    places = np.full((last + 1 - first, n_nodes), -1, np.int32)
    for tail in range(len(tails)):
        places[tails[tail, 0] - first, tails[tail, 1]] = tail
    nodes, values = np.empty(n_nodes, np.uint32), np.empty((2, n_nodes), np.float32)
    for row in range(centred.shape[1]):
        count = 0
        for node in range(n_nodes):
            nodes[count], values[0, count] = node, centred[node, row]
            values[1, count] = residuals[node, row]
            count += centred[node, row] != 0
        for b in range(1, count):
            if not first <= nodes[b] <= last:
                continue
            for c in range(b + 1, count):
                tail = places[nodes[b] - first, nodes[c]]
                plain = values[0, b] * values[0, c]
                mixed = values[1, b] * values[0, c] + values[0, b] * values[1, c]
                for a in range(np.uint64(b * (tail >= 0))):
                    scores[nodes[a], np.uint64(tail)] += plain * values[1, a] + mixed * values[0, a]


@njit(cache=True, nogil=True, error_model="numpy")
def _standardise(
    scores: np.ndarray,
    heads: np.ndarray,
    tails: np.ndarray,
    head_spread: np.ndarray,
    tail_spread: np.ndarray,
    moments: tuple,
    floor: float,
) -> None:
    """Turn the score of each head joined to each tail into a rough z, or 0 if below `floor`."""
    nodes = np.empty(heads.shape[1] + tails.shape[1], np.int64)
    for head in range(len(heads)):
        # No refinement raises z by more than the root of 2.
        least = np.float32(0.7 * floor * head_spread[head])
        for tail in range(len(tails)):
            score = scores[head, tail]
            scores[head, tail] = 0
            if abs(score) <= least * tail_spread[tail] or heads[head, -1] >= tails[tail, 0]:
                continue
            for place in range(heads.shape[1]):
                nodes[place] = heads[head, place]
            for place in range(tails.shape[1]):
                nodes[heads.shape[1] + place] = tails[tail, place]
            z = _refined(score, (head_spread[head] * tail_spread[tail]) ** 2, nodes, moments)
            if z > floor:
                scores[head, tail] = z


@njit(cache=True, nogil=True, error_model="numpy")
def _refined(score: float, variance: float, nodes: np.ndarray, moments: tuple) -> float:
    """The z of a Poisson count with the score's variance and skewness, from `Moments`."""
    jumps, memories, comodulation, coincidence = moments
    inflation = 1.0
    for lag in range(memories.shape[1]):
        memory = 2.0
        for node in nodes:
            memory *= memories[node, lag]
        inflation += memory
    jump = max(inflation, 1.0)
    variance *= jump
    strongest = 1.0
    for place in range(len(nodes)):
        jump *= jumps[nodes[place]]
        for earlier in range(place):
            variance *= comodulation[nodes[earlier], nodes[place]]
            strongest = max(strongest, coincidence[nodes[earlier], nodes[place]])
    if len(nodes) > 2:
        variance *= strongest
    excess = max(score * jump / variance, -0.999)
    if abs(excess) < 1e-3:
        return abs(score) / np.sqrt(variance)
    deviance = 2 * ((1 + excess) * np.log1p(excess) - excess) / excess**2
    return abs(score) * np.sqrt(deviance / variance)
