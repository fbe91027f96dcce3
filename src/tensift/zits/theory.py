"""The ZITS paper's theory: identifiability, and the ZIP distribution's hurdle form and tail."""

from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import gammaln, xlogy

from tensift.errors import InputError
from tensift.zits.model import FittedModel
from tensift.zits.paper.model import Factors, PaperParameters

DEPENDENT = 1e-7  # unit columns whose least singular value is below this
MOST_SUBSETS = 200_000


@dataclass(frozen=True)
class Identifiability:
    """The paper's sufficient condition: krank(α) + ½·krank([β; ξ]) ≥ components + 1."""

    locus_rank: int
    cell_rank: int
    components: int

    @property
    def margin(self) -> float:
        return self.locus_rank + self.cell_rank / 2 - (self.components + 1)

    @property
    def holds(self) -> bool:
        """If so, the factors are unique up to scale and order. If not, they still may be."""
        return self.margin >= 0


def identifiability(model: FittedModel) -> list[Identifiability]:
    """The condition on each chromosome of a model fitted with `method="paper"`."""
    if not isinstance(model.parameters, PaperParameters):
        raise InputError("The identifiability condition is for models fitted with method='paper'.")
    return [_check(f, model.labels) for f in model.parameters.factors]


def _check(factors: Factors, labels: np.ndarray) -> Identifiability:
    # Cells of one cluster repeat a row, which changes no rank; an empty cluster adds no row.
    clusters = np.unique(labels[labels >= 0])
    weights = [w for w in (factors.intensity_weights, factors.dropout_weights) if w is not None]
    return Identifiability(
        locus_rank=kruskal_rank(factors.locus_embedding),
        cell_rank=kruskal_rank(np.vstack([w[clusters] for w in weights])),
        components=factors.locus_embedding.shape[1],
    )


def kruskal_rank(matrix: np.ndarray) -> int:
    """The largest k such that any k columns are linearly independent."""
    norms = np.linalg.norm(matrix, axis=0)
    if not norms.all():
        return 0
    columns = np.linalg.qr(matrix / norms).R.T  # the same angles, in few dimensions
    rank = int(np.linalg.matrix_rank(columns, DEPENDENT))
    if rank == len(columns):
        return rank
    for size in range(2, rank + 1):
        if comb(len(columns), size) > MOST_SUBSETS:
            raise InputError(
                f"The Kruskal rank of {len(columns)} dependent columns needs more than "
                f"{MOST_SUBSETS:,} subsets to be tried. Lower the rank or add basis functions."
            )
        subsets = columns[np.array(list(combinations(range(len(columns)), size)))]
        if np.linalg.matrix_rank(subsets, DEPENDENT).min() < size:
            return size - 1
    return rank


def error_rate(n_loci: int, n_cells: int, rank: int, n_clusters: int, n_basis: int) -> float:
    """(QRL + KR + 2KL) / (N²K), which bounds the mean squared errors up to logarithms."""
    parameters = n_basis * n_clusters * rank + n_cells * n_clusters + 2 * n_cells * rank
    return parameters / (n_loci**2 * n_cells)


def hurdle_probability(counts: ArrayLike, intensity: float, dropout: float) -> np.ndarray:
    """P(C = counts) for ZIP(p, λ) in hurdle form: a coin for C > 0, then a Poisson cut at zero."""
    counts = np.asarray(counts)
    poisson_positive = -np.expm1(-intensity)
    passes = (1 - dropout) * poisson_positive
    truncated = (
        np.exp(xlogy(counts, intensity) - intensity - gammaln(counts + 1)) / poisson_positive
    )
    return np.where(counts == 0, 1 - passes, passes * truncated)


def orlicz_norm(intensity: float, dropout: float) -> float:
    """The ψ₁ norm of ZIP(p, λ): the t at which E exp(C/t) = 2."""
    return float(1 / np.log1p(np.log((2 - dropout) / (1 - dropout)) / intensity))


def tail_bound(counts: ArrayLike, intensity: float, dropout: float) -> np.ndarray:
    """The paper's bound on P(C > counts): 2·(1 + log((2-p)/(1-p)) / λ)^-counts."""
    return 2 * np.exp(-np.asarray(counts) / orlicz_norm(intensity, dropout))
