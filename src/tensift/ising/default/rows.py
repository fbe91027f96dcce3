"""The rows that the default method fits: which may be dependent, and which share their fields."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from tensift.ising.default import field_kernels

MOST_CLUSTERS = 1024  # more trials are merged: variances are precise enough by then


@dataclass(frozen=True)
class Weights:
    """One node's rows, at its current fit."""

    variance: np.ndarray  # μ(1-μ)
    leverage: np.ndarray  # of a row on its own fields: 1/m in a stratum of m like rows
    # Added to the residuals, this gives the score of the likelihood that is conditional on each
    # stratum's total, to first order. Without it, m repeats inflate a weight by m/(m-1).
    adjustment: np.ndarray
    inverse_totals: np.ndarray  # of the variance in each stratum


class Rows:
    """`x` is (nodes, rows) of ±1; `trials` is (rows,) and `strata` (factors, rows) of integers."""

    def __init__(self, x: np.ndarray, trials: np.ndarray | None, strata: np.ndarray | None) -> None:
        self.x = np.ascontiguousarray(x, dtype=np.int8)
        self.n_nodes, self.n_rows = x.shape
        self.means = self.x.mean(axis=1, dtype=np.float64).astype(np.float32)
        self.trials = _numbered(np.arange(self.n_rows) if trials is None else trials)
        self.n_trials = int(self.trials.max()) + 1
        self.dependent = self.n_trials < self.n_rows
        self.n_clusters = min(self.n_trials, MOST_CLUSTERS)
        self.clusters = (self.trials * self.n_clusters // self.n_trials).astype(np.uint32)
        self.cluster_shares = np.bincount(self.clusters) / self.n_rows
        factors = np.zeros((1, self.n_rows)) if strata is None else strata
        self._factors = np.array([_numbered(factor) for factor in factors])
        self._firsts = np.r_[0, np.cumsum(self._factors.max(axis=1) + 1)]
        self._labels = (self._factors + self._firsts[:-1, None]).astype(np.uint32)
        sizes = np.bincount(self._labels.ravel())
        self._corrections = sizes / np.maximum(sizes - 1, 1)

    def subset(self, chosen: np.ndarray) -> "Rows":
        rows = Rows(self.x[:, chosen], self.trials[chosen], self._factors[:, chosen])
        rows.means = self.means  # so that coefficients keep their meaning
        return rows

    def fit_fields(self, node: int, odds: np.ndarray) -> None:
        field_kernels.fit_fields(self.x[node], odds, self._labels, self._firsts)

    def weigh(self, node: int, odds: np.ndarray) -> Weights:
        by_row = np.zeros((3, self.n_rows), np.float32)
        arrays = (*by_row, np.zeros(self._firsts[-1]))
        field_kernels.weigh(self.x[node], odds, self._labels, self._corrections, arrays)
        return Weights(*arrays)

    def project_out_fields(self, features: np.ndarray, weights: Weights) -> None:
        field_kernels.project_out(
            features, weights.variance, weights.inverse_totals, self._labels, self._firsts
        )

    def cluster_sums(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Of the products of `first` and `second`."""
        sums = np.zeros(self.n_clusters)
        field_kernels.add_by_label(first, second, self.clusters, sums)
        return sums

    @cached_property
    def degrees_of_freedom(self) -> float:
        """Of a variance that is estimated from the trials, less those that the fields use up."""
        if not self.dependent:
            return np.inf
        effective = 1 / float(self.cluster_shares @ self.cluster_shares)
        return max(effective * (1 - self._leverages[0]) - 1, 0.5)

    def inflation(self, cluster_squares: float, row_squares: float) -> float:
        """How much dependence within trials raises the variance of a sum; never less than 1."""
        if not (self.dependent and cluster_squares > row_squares > 0):
            return 1.0
        # Fields of few trials absorb part of what a trial's rows share, so that part is scaled up.
        of_trials, of_rows = self._leverages
        restored = (1 - min(of_rows, of_trials)) / (1 - of_trials)
        return 1 + (cluster_squares / row_squares - 1) * restored

    @cached_property
    def _leverages(self) -> tuple[float, float]:
        """The mean leverage of a trial and of a row, on the fields that span several trials."""
        of_trials = of_rows = 0.0
        for factor in self._factors:
            sizes = np.bincount(factor)
            spans = np.bincount(np.unique(factor * self.n_trials + self.trials) // self.n_trials)
            if (shared := spans > 1).any():
                of_trials += np.average(1 / spans[shared], weights=sizes[shared])
                of_rows += shared.sum() / sizes[shared].sum()
        return min(of_trials, float(field_kernels.MOST_LEVERAGE)), of_rows


def _numbered(labels: np.ndarray) -> np.ndarray:
    return np.unique(labels, return_inverse=True)[1].astype(np.int64)
