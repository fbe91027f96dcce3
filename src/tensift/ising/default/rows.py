"""The rows that the default method fits: which may be dependent, and which share their fields."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from tensift.ising.default import kernels
from tensift.ising.default.windows import NO_WINDOWS, WIDEST_WINDOW, in_blocks
from tensift.parallel import thread_map

MOST_CLUSTERS = 1024  # more trials are merged: variances are precise enough by then
THREADED_ROWS = 20_000  # with fewer, calls are so short that handing over the GIL costs more
PART_ROWS = 2048  # of a sum over rows, so that its temporary arrays stay in the cache


@dataclass(frozen=True)
class Weights:
    """One node's rows, at its current fit."""

    residual: np.ndarray  # 1 or 0 for x = +1 or -1, less its probability μ
    variance: np.ndarray  # μ(1-μ), or what takes its place within a window
    leverage: np.ndarray  # of a row on its own fields: 1/m in a stratum of m like rows
    # Added to the residuals, this gives the score of the likelihood that is conditional on each
    # stratum's total, to first order. Without it, m repeats inflate a weight by m/(m-1).
    adjustment: np.ndarray
    inverse_totals: np.ndarray  # of the variance in each stratum


class Rows:
    """`x` is (nodes, rows) of ±1, or 0 if missing.

    `trials` is (rows,) and `strata` (factors, rows), of integers. `losses` are those of `Samples`.
    """

    def __init__(
        self,
        x: np.ndarray,
        trials: np.ndarray | None,
        strata: np.ndarray | None,
        losses: np.ndarray | None = None,
    ) -> None:
        self.x, self.losses = np.ascontiguousarray(x, dtype=np.int8), losses
        self.n_nodes, self.n_rows = x.shape
        ups, counts = np.transpose(
            [(np.count_nonzero(own > 0), np.count_nonzero(own)) for own in self.x]
        )
        self.known, self.has_gaps = counts / self.n_rows, bool((counts < self.n_rows).any())
        self.means = ((2 * ups - counts) / counts.clip(1)).astype(np.float32)
        self.rarer_shares = (1 - np.abs(self.means)) / 2 * self.known  # rows with the rarer value
        self.trials = _numbered(np.arange(self.n_rows) if trials is None else trials)
        self.n_trials = int(self.trials.max()) + 1
        self.dependent = self.n_trials < self.n_rows
        self.n_clusters = min(self.n_trials, MOST_CLUSTERS)
        self.clusters = (self.trials * self.n_clusters // self.n_trials).astype(np.uint32)
        factors = np.zeros((1, self.n_rows), np.int64) if strata is None else strata
        self.factors = np.array([_numbered(factor) for factor in factors])
        # Short runs of one trial's rows can be conditioned on exactly. One factor may be those.
        self.window_factor = next(filter(self._is_windows, range(len(self.factors))), None)
        self.of = list(self.map(lambda node: NodeRows(self, node), range(self.n_nodes)))

    @property
    def rarer_values(self) -> np.ndarray:
        return np.where(self.means < 0, 1, -1)

    def map[Item, Result](
        self, function: Callable[[Item], Result], items: Iterable[Item]
    ) -> Iterator[Result]:
        return (thread_map if self.n_rows >= THREADED_ROWS else map)(function, items)

    def summed(self, of_part: Callable[[slice], np.ndarray]) -> np.ndarray:
        """A sum over all rows, in an order that does not depend on the threads."""
        starts = range(0, self.n_rows, PART_ROWS)
        return reduce(
            np.add, self.map(lambda start: of_part(slice(start, start + PART_ROWS)), starts)
        )

    def given(self, node: int, others: Iterable[int]) -> NodeRows:
        """The node's rows in which these others are known too."""
        gapped = [other for other in others if self.known[other] < 1 and other != node]
        return NodeRows(self, node, gapped) if gapped else self.of[node]

    def deviations(self, node: int, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """From the node's mean, which also stands for what is missing."""
        values = self.x[node][rows]
        return values - self.means[node] * (abs(values) if self.has_gaps else 1)

    def _is_windows(self, factor: int) -> bool:
        labels = self.factors[factor]
        steps = np.diff(labels) != 0
        in_trials = steps.sum() == labels.max() and not np.diff(self.trials)[~steps].any()
        return bool(in_trials and 1 < np.bincount(labels).max() <= WIDEST_WINDOW)

    def subset(self, chosen: np.ndarray) -> Rows:
        x = self.x.compress(chosen, axis=1)
        rows = Rows(x, self.trials[chosen], self.factors[:, chosen], self.losses)
        # So that coefficients keep their meaning.
        rows.means, rows.rarer_shares = self.means, self.rarer_shares
        return rows

    @cached_property
    def leverages(self) -> tuple[float, float]:
        """The mean leverage of a trial and of a row, on the fields that span several trials."""
        of_trials = of_rows = 0.0
        for index, factor in enumerate(self.factors):
            if index == self.window_factor:
                continue
            cells = np.sort(factor * self.n_trials + self.trials)
            spans = np.bincount(cells[np.diff(cells, prepend=-1) > 0] // self.n_trials)
            if (shared := spans > 1).any():
                sizes = np.bincount(factor)[shared]
                of_trials += np.average(1 / spans[shared], weights=sizes)
                of_rows += shared.sum() / sizes.sum()
        return min(of_trials, float(kernels.MOST_LEVERAGE)), of_rows


class NodeRows:
    """The rows that say something of one node: those whose strata hold both of its values.

    A unit that is mostly silent has few, since a window without a spike gives its rows away.
    """

    def __init__(self, rows: Rows, node: int, needed: Sequence[int] = ()) -> None:
        known = reduce(np.logical_and, rows.x[list(needed)], rows.x[node] != 0)
        live = kernels.undecided_rows(rows.x[node], rows.factors, np.flatnonzero(known))
        # Rows that are all decided say nothing, but keep every array in shape.
        live = (
            live if len(live) else np.flatnonzero(known) if known.any() else np.zeros(1, np.int64)
        )
        self.live = live if len(live) < rows.n_rows else slice(None)
        self.windows, window = NO_WINDOWS, rows.window_factor
        if window is not None:
            order, self.windows = in_blocks(rows.x[node][live] | 1, rows.factors[window][live])
            self.live = live[order]
        self.x, self.clusters = rows.x[node][self.live] | 1, rows.clusters[self.live]
        self.n_clusters = rows.n_clusters
        own = [_numbered(f[self.live]) for place, f in enumerate(rows.factors) if place != window]
        factors = np.array(own, np.int64).reshape(-1, len(self.x))
        self._firsts = np.r_[0, np.cumsum(factors.max(axis=1) + 1)]
        self._labels = (factors + self._firsts[:-1, None]).astype(np.uint32)
        sizes = np.bincount(self._labels.ravel())
        self._corrections = sizes / np.maximum(sizes - 1, 1)

    def of(self, values: np.ndarray) -> np.ndarray:
        """From a value for every row, those of these rows."""
        return values if isinstance(self.live, slice) else values.take(self.live, mode="wrap")

    def residual(self, odds: np.ndarray) -> np.ndarray:
        """1 or 0 for x = +1 or -1, less its probability."""
        miss, variance = np.empty((2, len(odds)), np.float32)
        kernels.chances(self.x, odds, self.windows, miss, variance)
        return self.x * miss

    def shifted(self, odds: np.ndarray, log_odds: np.ndarray | float) -> np.ndarray:
        """The odds once `log_odds` is added to those of +1, and the fields are refitted."""
        odds = odds * np.exp(np.clip(-self.x * log_odds, -30, 30), dtype=np.float32)
        kernels.fit_fields(self.x, odds, self.windows, self._labels, self._firsts)
        return odds

    def weigh(self, odds: np.ndarray) -> Weights:
        arrays = (*np.zeros((4, len(odds)), np.float32), np.zeros(self._firsts[-1]))
        kernels.weigh(self.x, odds, self.windows, self._labels, self._corrections, arrays)
        return Weights(*arrays)

    def project_out_fields(self, features: np.ndarray, weights: Weights) -> None:
        kernels.project_out(
            features,
            weights.variance,
            weights.inverse_totals,
            self.windows,
            self._labels,
            self._firsts,
        )

    def cluster_sums(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Of the products of `first` and `second`."""
        sums = np.zeros(self.n_clusters)
        kernels.add_by_label(first, second, self.clusters, sums)
        return sums

    @cached_property
    def cluster_shares(self) -> np.ndarray:
        return np.bincount(self.clusters, minlength=self.n_clusters) / len(self.x)


def _numbered(labels: np.ndarray) -> np.ndarray:
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def variances_of(x: np.ndarray, centred: np.ndarray) -> np.ndarray:
    """Of each value, given the expectation that `centred` lacks. A missing one has none."""
    return abs(x) - (x - centred) ** 2
