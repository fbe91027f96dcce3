"""The paper's model: log λ and logit(1 - p) are low-rank in one smooth locus embedding."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tensift.containers.contacts import Contacts
from tensift.errors import InputError
from tensift.parallel import thread_map
from tensift.zits.bands import Pairs, modelled_pairs, take_pairs, to_band
from tensift.zits.depths import Depths
from tensift.zits.likelihood import Array, Prediction, count_constant, count_terms, dropout_of
from tensift.zits.mixture import softmax
from tensift.zits.model import Traits, cell_states
from tensift.zits.pixels import ALL_ROWS, CisPixels, cis_pixels

MAX_LOG_INTENSITY = 30


@dataclass(frozen=True, eq=False)
class Factors:
    """One chromosome's parameters. Per-cluster embeddings have block-diagonal weights."""

    locus_embedding: Array  # α = HΓ: (loci, components), with columns of unit norm
    intensity_weights: Array  # β̄: (clusters, components)
    dropout_weights: Array | None  # ξ̄, or None without zero inflation

    def intensity(self) -> Array:
        """λ: (clusters, loci, loci)."""
        return intensity_of(low_rank(self.locus_embedding, self.intensity_weights))

    def dropout(self) -> Array:
        """p: (clusters, loci, loci)."""
        if self.dropout_weights is None:
            return np.zeros((len(self.intensity_weights), *2 * [len(self.locus_embedding)]))
        return dropout_of(low_rank(self.locus_embedding, self.dropout_weights))

    def of_clusters(self, clusters: Array) -> Factors:
        of_dropout = None if self.dropout_weights is None else self.dropout_weights[clusters]
        return Factors(self.locus_embedding, self.intensity_weights[clusters], of_dropout)

    def log_likelihoods(self, pixels: CisPixels, mappable: Array) -> Array:
        """(cells, clusters): each cell's log-likelihood, were it in each cluster."""
        terms = count_terms(self.intensity(), self.dropout())
        all_zero = terms.zero[:, np.triu(np.outer(mappable, mappable), 1)].sum(axis=1)
        at = pixels.first, pixels.first + pixels.distance
        constant = count_constant(pixels.count)
        gains = [
            (nonzero - zero)[at] + pixels.count * per_count[at] + constant
            for zero, nonzero, per_count in zip(*terms, strict=True)
        ]
        by_cell = [np.bincount(pixels.cell, gain, pixels.n_cells) for gain in gains]
        return all_zero + np.column_stack(by_cell)


def joined(blocks: Sequence[Factors]) -> Factors:
    """The factors of several groups of clusters, each with an embedding of its own, as one."""
    from scipy.linalg import block_diag

    of_dropout = [block.dropout_weights for block in blocks if block.dropout_weights is not None]
    return Factors(
        np.hstack([block.locus_embedding for block in blocks]),
        block_diag(*(block.intensity_weights for block in blocks)),
        block_diag(*of_dropout) if of_dropout else None,
    )


def low_rank(locus_embedding: Array, weights: Array) -> Array:
    """Σ_l α_il α_jl w_rl, as (clusters, loci, loci)."""
    return (locus_embedding * weights[:, None, :]) @ locus_embedding.T


def intensity_of(log_intensity: Array) -> Array:
    return np.exp(np.minimum(log_intensity, MAX_LOG_INTENSITY))


@dataclass(frozen=True, eq=False)
class PaperParameters:
    """A cell's state is its `log_likelihood`, were it in each cluster."""

    factors: tuple[Factors, ...]  # one for each modelled chromosome
    mappable: tuple[Array, ...]

    def states(self, contacts: Contacts, cells: Array) -> Array:
        def of_chromosome(index: int) -> Array:
            pixels = cis_pixels(contacts, contacts.bins.modelled_chroms[index], cells)
            return self.factors[index].log_likelihoods(pixels, self.mappable[index])

        parts = list(thread_map(of_chromosome, range(len(self.factors))))
        return cell_states(log_likelihood=np.sum(parts, axis=0))

    def place(self, states: Array, batch: Array) -> tuple[Array, Array]:
        """The embedding (how much better each cluster fits), and each cluster's probability."""
        scores = states["log_likelihood"]
        mean = scores.mean(axis=1, keepdims=True)
        return (scores - mean) / (abs(mean) + 1e-12), softmax(scores)

    def traits(self, states: Array, batch: Array) -> Traits:
        return Traits.unknown(len(states))

    def share_unknown_pattern(
        self, contacts: Contacts, cells: Array, states: Array, batch: Array
    ) -> Array:
        raise InputError("The paper's model cannot tell novel cells. Fit the default method.")

    def predict(
        self,
        chromosome: int,
        states: Array,
        depths: Depths,
        pairs: Pairs,
        observed: Array | None,
        rows: slice = ALL_ROWS,
    ) -> Prediction:
        """Cells have the values of their clusters. An empty cell has none."""
        reach = int(pairs[1].max())
        clusters, of_cell = np.unique(states["log_likelihood"].argmax(axis=1), return_inverse=True)
        factors = self.factors[chromosome].of_clusters(clusters)
        modelled = (
            modelled_pairs(self.mappable[chromosome], reach) & (depths.total > 0)[:, None, None]
        )
        intensity, dropout = (
            take_pairs(
                (to_band(dense.astype(np.float32), reach)[of_cell] * modelled)[:, rows], pairs
            )
            for dense in (factors.intensity(), factors.dropout())
        )
        return Prediction(intensity, dropout, np.inf)

    def predict_typical(
        self, chromosome: int, states: Array, depths: Depths, pairs: Pairs
    ) -> Prediction:
        return self.predict(chromosome, states[:1], depths[:1], pairs, None)


def orthonormal_basis(n_loci: int, n_basis: int, kind: str = "spline") -> Array:
    """(n_loci, n_basis) columns that span cubic B-splines on even knots, or the slowest cosines."""
    if n_basis >= n_loci:
        return np.eye(n_loci)
    position = (np.arange(n_loci) + 0.5) / n_loci
    if kind == "cosine":
        functions = np.cos(np.pi * np.outer(position, np.arange(n_basis)))
    else:
        from scipy.interpolate import BSpline

        degree = min(3, n_basis - 1)
        knots = np.pad(np.linspace(0, 1, n_basis - degree + 1), degree, mode="edge")
        functions = BSpline.design_matrix(position, knots, degree).toarray()
    return np.linalg.qr(functions)[0]
