"""ZITS as a scikit-learn estimator."""

import hashlib
import inspect
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import Tags, TransformerTags, check_array
from sklearn.utils.validation import check_is_fitted

from tensift.containers.contacts import Bins, Cell, Contacts, Pixels
from tensift.containers.selection import Chosen, cell_positions, for_each_cell
from tensift.errors import InputError, listing
from tensift.settings import checked, described, with_settings
from tensift.zits import maps
from tensift.zits.fit import fit_zits
from tensift.zits.likelihood import Array
from tensift.zits.model import FittedModel
from tensift.zits.pixels import cis_pixels
from tensift.zits.settings import ZitsSettings

Data = Contacts | ArrayLike
Batches = Iterable[Any] | None
MAX_DENSE_ELEMENTS = 2**29
_ARGUMENTS = {
    "contacts": "The result of `read_contacts`, or one chromosome's counts as (cells, N, N).",
    "y": "Ignored.",
    "batches": "Each cell's batch: in the cells' order, or by name as a dict or a Series.",
    "chrom": "One chromosome. It may be left out if only one is modelled.",
    "cells": "Names, positions, a slice or a mask, as for `Contacts.select`. All by default.",
    "depth_factor": "A zero is false if it would be a contact with no masking, at this many times "
    "the depth. By default 10; for `paper`, 1.",
}


def _documented[Public: Callable[..., Any]](method: Public) -> Public:
    """Describe the arguments, which the methods share, before a docstring's `Returns`."""
    own = {name: _ARGUMENTS[name] for name in list(inspect.signature(method).parameters)[1:]}
    summary, _, returned = (method.__doc__ or "").partition(" Returns ")
    method.__doc__ = (
        f"{summary}\n\nArgs:\n{described(own)}\nReturns:\n    {returned[:1].upper()}{returned[1:]}"
    )
    return method


@with_settings(ZitsSettings)
@dataclass(kw_only=True, eq=False, repr=False)
class ZITS(ZitsSettings, ClusterMixin, BaseEstimator):
    """Cluster and denoise single-cell Hi-C with a zero-inflated tensor model with smoothing.

    Args:
        **settings
    Attributes:
        cells_: The fitted cells' names.
        labels_: Each cell's cluster, of `n_clusters_`, or -1 if it has no usable contact.
        confidence_: The probability of that cluster.
        subclusters_: Its part of that cluster, such as `2a`, where a finer split is supported.
        doublet_score_: The probability that it is a mix of two clusters. `doublets_` has the calls.
        cycle_: Its place in the cell cycle, from mitosis (0) to 1. NaN where cells show no cycle.
        embedding_: Each cell's factors.
        distance_profile_: Each cell's contacts, in classes of distance.
        loss_: The loss at each iteration.
        chosen_: What the fit chose, by name.
        cautions_: Sentences to read.
        model_: Everything, as plain data.
    """

    @_documented
    def fit(self, contacts: Data, y: None = None, *, batches: Batches = None) -> Self:
        """Fit the model, correcting for batches. Returns the fitted estimator."""
        settings = checked(ZitsSettings, self.get_params())
        cells = as_contacts(contacts)
        model = fit_zits(cells, settings, _batch_names(batches, cells))
        return self._adopt(model if cells is contacts else replace(model, digests=_digests(cells)))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        tags.transformer_tags = TransformerTags()
        return tags

    @classmethod
    def _from_model(cls, model: FittedModel) -> Self:
        return cls(**vars(model.settings))._adopt(model)

    def _adopt(self, model: FittedModel) -> Self:
        self.model_ = model
        self.labels_, self.confidence_ = model.labels, model.confidence
        self.subclusters_, self.cycle_ = model.subclusters, model.traits.cycle
        self.doublet_score_, self.doublets_ = model.traits.doublet_score, model.doublets
        self.embedding_, self.n_clusters_ = model.embedding, model.n_clusters
        self.cells_, self.distance_profile_ = model.cells, model.distance_profile
        self.loss_, self.chosen_, self.cautions_ = model.loss, model.chosen, model.cautions
        return self

    @_documented
    def fit_transform(self, contacts: Data, y: None = None, *, batches: Batches = None) -> Array:
        """Fit the model. Returns `embedding_`."""
        return self.fit(contacts, batches=batches).embedding_

    @_documented
    def transform(self, contacts: Data, *, batches: Batches = None) -> Array:
        """Place cells in the embedding, without refitting. Returns (cells, factors)."""
        return self._place(contacts, batches).embedding

    @_documented
    def predict(self, contacts: Data, *, batches: Batches = None) -> Array:
        """Assign cells to the fitted clusters. Returns their numbers, as in `labels_`."""
        return self._place(contacts, batches).labels

    @_documented
    def predict_proba(self, contacts: Data, *, batches: Batches = None) -> Array:
        """The probability of each fitted cluster. Returns (cells, clusters)."""
        return self._place(contacts, batches).probabilities

    @_documented
    def novel(self, contacts: Data, *, batches: Batches = None) -> Array:
        """Find the cells that fit no cluster, as those of another type do. Returns a mask."""
        placed = self._place(contacts, batches)
        return np.asarray(placed.with_novelty(as_contacts(contacts, like=placed.bins)).novel)

    @_documented
    def intensity(self, chrom: str | None = None, cells: Chosen | None = None) -> Array:
        """The intensity λ of fitted cells. Returns (cells, N, N)."""
        return maps.to_dense(self._fitted_maps(chrom, cells).intensity)

    @_documented
    def dropout(self, chrom: str | None = None, cells: Chosen | None = None) -> Array:
        """The dropout probability p of fitted cells. Returns (cells, N, N)."""
        return maps.to_dense(self._fitted_maps(chrom, cells).dropout)

    @_documented
    def cluster_maps(self, chrom: str | None = None) -> Array:
        """λ of each cluster's average cell. Returns (clusters, N, N)."""
        chrom = self._chromosome(chrom)
        return maps.to_dense(maps.cluster_maps(self.model_, chrom))

    @_documented
    def false_zero_probability(
        self,
        contacts: Data,
        chrom: str | None = None,
        cells: Chosen | None = None,
        *,
        depth_factor: float | None = None,
    ) -> Array:
        """The probability that a zero is false. Returns (cells, N, N), with 0 at contacts."""
        return self._cell_maps(lambda own: own.false_zero, contacts, chrom, cells, depth_factor)

    @_documented
    def false_zeros(
        self,
        contacts: Data,
        chrom: str | None = None,
        cells: Chosen | None = None,
        *,
        depth_factor: float | None = None,
    ) -> Array:
        """The zeros that are more likely false than not. Returns a mask of (cells, N, N)."""
        return self.false_zero_probability(contacts, chrom, cells, depth_factor=depth_factor) > 0.5

    @_documented
    def impute(
        self,
        contacts: Data,
        chrom: str | None = None,
        cells: Chosen | None = None,
        *,
        depth_factor: float | None = None,
    ) -> Array:
        """The observed counts, with false zeros replaced by λ. Returns (cells, N, N)."""
        return self._cell_maps(
            lambda own: own.imputed, contacts, chrom, cells, depth_factor, keep_far=True
        )

    @_documented
    def denoise(
        self, contacts: Data, chrom: str | None = None, cells: Chosen | None = None
    ) -> Array:
        """Each cell's expected map, given the model and its contacts. Returns (cells, N, N)."""
        return self._cell_maps(lambda own: own.denoised, contacts, chrom, cells, 1, keep_far=True)

    def _place(self, contacts: Data, batches: Batches) -> FittedModel:
        check_is_fitted(self)
        cells = as_contacts(contacts, like=self.model_.bins)
        return self.model_.applied_to(
            self._recognised(cells, contacts), _batch_names(batches, cells)
        )

    def _recognised(self, cells: Contacts, data: Data) -> Contacts:
        """An array's cells have no names, so those that were fitted are known by their counts."""
        if cells is data or not self.model_.digests:
            return cells
        if (digests := _digests(cells)) == self.model_.digests:
            return cells  # equal cells keep their own places
        name_of = dict(zip(self.model_.digests, self.cells_, strict=True))
        return replace(cells, cells=tuple(name_of.get(own, "") for own in digests))

    def _chromosome(self, chrom: str | None) -> str:
        check_is_fitted(self)
        modelled = self.model_.bins.modelled_chroms
        if chrom is None and len(modelled) > 1:
            raise InputError(f"Choose one chromosome with chrom=, from: {listing(modelled)}.")
        return modelled[0] if chrom is None else chrom

    def _fitted_maps(self, chrom: str | None, cells: Chosen | None) -> maps.Prediction:
        chrom = self._chromosome(chrom)
        return maps.fitted_maps(self.model_, chrom, self._positions(self.cells_, cells, chrom))

    def _cell_maps(
        self,
        band_of: Callable[[maps.CellMaps], Array],
        contacts: Data,
        chrom: str | None,
        cells: Chosen | None,
        depth_factor: float | None,
        keep_far: bool = False,
    ) -> Array:
        """With `keep_far`, pairs beyond the model's reach hold their observed counts."""
        chrom = self._chromosome(chrom)
        given = as_contacts(contacts, like=self.model_.bins)
        positions = self._positions(given.cells, cells, chrom)
        contacts = self.model_.on_own_bins(self._recognised(given, contacts))
        dense = maps.to_dense(
            band_of(maps.cell_maps(self.model_, contacts, chrom, positions, None, depth_factor))
        )
        if keep_far:
            pixels = cis_pixels(contacts, chrom, positions, usable=False)
            far = pixels.distance > self.model_.max_distance
            k, i, j = pixels.cell[far], pixels.first[far], (pixels.first + pixels.distance)[far]
            dense[k, i, j] = dense[k, j, i] = pixels.count[far]
        return dense

    def _positions(self, names: tuple[str, ...], cells: Chosen | None, chrom: str) -> Array:
        positions = cell_positions(names, slice(None) if cells is None else cells)
        span = self.model_.bins.span(chrom)
        if len(positions) * (span.stop - span.start) ** 2 > MAX_DENSE_ELEMENTS:
            raise InputError(
                f"Dense maps of {chrom} for {len(positions):,} cells would take over 2 GiB. "
                "Ask for fewer at a time with cells=."
            )
        return positions


def _batch_names(batches: Batches, contacts: Contacts) -> list[str] | None:
    if batches is None:
        return None
    return [str(batch) for batch in for_each_cell(contacts.cells, batches, "the batches")]


def _digests(cells: Contacts) -> tuple[str, ...]:
    return tuple(hashlib.sha256(np.array(cell.pixels).data).hexdigest()[:16] for cell in cells)


def as_contacts(counts: Contacts | ArrayLike, like: Bins | None = None) -> Contacts:
    """Cells are named by their position. Maps may be symmetric, or hold one triangle."""
    if isinstance(counts, Contacts):
        return counts
    expected = "ZITS takes the result of read_contacts, or raw counts of shape (cells, N, N)."
    try:
        maps = check_array(counts, allow_nd=True, input_name="contacts")
    except ValueError as error:
        raise InputError(f"{expected} {error}") from None
    if maps.ndim != 3 or not 0 < maps.shape[1] == maps.shape[2]:
        raise InputError(f"{expected} These have the shape {maps.shape}.")
    bins = Bins.fixed({"chr1": maps.shape[1]}, 1) if like is None else like
    if len(bins.chroms) > 1 or len(bins) != maps.shape[1]:
        raise InputError(
            f"The counts have {maps.shape[1]:,} bins, but the model has {len(bins):,} in "
            f"{len(bins.chroms)} chromosome(s). Give data of the kind that it was fitted to."
        )
    return Contacts.from_cells(bins, (_cell(str(k), one) for k, one in enumerate(maps)))


def _cell(name: str, counts: np.ndarray) -> Cell:
    if not np.all((counts >= 0) & (counts < 2**31) & (counts == np.floor(counts))):
        raise InputError(
            f"Cell {name} has a negative, fractional or huge value. ZITS needs raw "
            "counts, not a normalised map."
        )
    if np.triu(counts, 1).any() and np.tril(counts, -1).any() and np.any(counts != counts.T):
        raise InputError(f"Cell {name} is not symmetric. Give symmetric maps, or one triangle.")
    upper = np.triu(np.maximum(counts, counts.T))
    bin1, bin2 = np.nonzero(upper)
    return Cell(name, Pixels(bin1, bin2, upper[bin1, bin2]), int(upper.sum(dtype=np.int64)))
