"""ZITS as a scikit-learn estimator."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from tensift.containers.contacts import Contacts
from tensift.errors import InputError, listing
from tensift.settings import checked
from tensift.zits import maps
from tensift.zits.arrays import as_contacts
from tensift.zits.fit import fit_zits
from tensift.zits.likelihood import Array
from tensift.zits.model import FittedModel, Placement
from tensift.zits.pixels import cis_pixels
from tensift.zits.settings import ZitsSettings

Data = Contacts | ArrayLike
Chosen = Iterable[str | int] | str | int | None
MAX_DENSE_ELEMENTS = 2**29


@dataclass(kw_only=True, eq=False, repr=False)
class ZITS(ZitsSettings, ClusterMixin, BaseEstimator):
    """Cluster and denoise single-cell Hi-C with a zero-inflated tensor model with smoothing.

    Data are the result of `read_contacts`, or one chromosome's counts as (cells, N, N). Map methods
    return (cells, N, N) for one `chrom` (optional if there is only one) and for `cells`, given by
    name or position (all by default).

    Fitted attributes: `labels_` (-1 for a cell without usable contacts), `confidence_`,
    `embedding_`, `n_clusters_`, `cells_`, `distance_profile_`, `loss_`, `chosen_` (what the fit
    chose), `cautions_` (sentences to read) and `model_` (everything, as plain data).
    """

    def fit(self, contacts: Data, y: None = None, *, batches: Iterable[Any] | None = None) -> Self:
        """Fit to `contacts`. `batches` names each cell's batch, which is then corrected for."""
        settings = checked(ZitsSettings, self.get_params())
        contacts = as_contacts(contacts)
        return self._adopt(fit_zits(contacts, settings, _batch_names(batches, contacts)))

    @classmethod
    def from_model(cls, model: FittedModel) -> Self:
        return cls(**vars(model.settings))._adopt(model)

    def _adopt(self, model: FittedModel) -> Self:
        self.model_ = model
        self.labels_, self.confidence_ = model.labels, model.confidence
        self.embedding_, self.n_clusters_ = model.embedding, model.n_clusters
        self.cells_, self.distance_profile_ = model.cells, model.distance_profile
        self.loss_, self.chosen_, self.cautions_ = model.loss, model.chosen, model.cautions
        return self

    def fit_transform(self, contacts: Data, y: None = None, **options: Any) -> Array:
        return self.fit(contacts, **options).embedding_

    def transform(self, contacts: Data, *, batches: Iterable[Any] | None = None) -> Array:
        """Place cells in the embedding, without refitting."""
        return self._place(contacts, batches).embedding

    def predict(self, contacts: Data, *, batches: Iterable[Any] | None = None) -> Array:
        """Assign cells to the fitted clusters."""
        return self._place(contacts, batches).labels

    def intensity(self, chrom: str | None = None, cells: Chosen = None) -> Array:
        """λ of fitted cells."""
        return maps.to_dense(self._fitted_maps(chrom, cells).intensity)

    def dropout(self, chrom: str | None = None, cells: Chosen = None) -> Array:
        """p of fitted cells."""
        return maps.to_dense(self._fitted_maps(chrom, cells).dropout)

    def cluster_maps(self, chrom: str | None = None) -> Array:
        """(clusters, N, N): λ of each cluster's average cell."""
        chrom = self._chromosome(chrom)
        return maps.to_dense(maps.cluster_maps(self.model_, chrom))

    def false_zero_probability(
        self, contacts: Data, chrom: str | None = None, cells: Chosen = None
    ) -> Array:
        """The probability that an observed zero is false; 0 where a contact was observed."""
        return self._cell_maps(lambda own: own.false_zero, contacts, chrom, cells)

    def false_zeros(self, contacts: Data, chrom: str | None = None, cells: Chosen = None) -> Array:
        """True for the zeros that are more likely false than not."""
        return self.false_zero_probability(contacts, chrom, cells) > 0.5

    def impute(self, contacts: Data, chrom: str | None = None, cells: Chosen = None) -> Array:
        """The observed counts, with false zeros replaced by λ."""
        return self._cell_maps(lambda own: own.imputed, contacts, chrom, cells, keep_far=True)

    def denoise(self, contacts: Data, chrom: str | None = None, cells: Chosen = None) -> Array:
        """Each cell's expected map, given the model and its own contacts."""
        return self._cell_maps(lambda own: own.denoised, contacts, chrom, cells, keep_far=True)

    def _place(self, contacts: Data, batches: Iterable[Any] | None) -> Placement:
        check_is_fitted(self)
        contacts = as_contacts(contacts, like=self.model_.bins)
        return self.model_.place(contacts, _batch_names(batches, contacts))

    def _chromosome(self, chrom: str | None) -> str:
        check_is_fitted(self)
        modelled = self.model_.bins.modelled_chroms
        if chrom is None and len(modelled) > 1:
            raise InputError(f"Choose one chromosome with chrom=, from: {listing(modelled)}.")
        return modelled[0] if chrom is None else chrom

    def _fitted_maps(self, chrom: str | None, cells: Chosen) -> maps.Prediction:
        chrom = self._chromosome(chrom)
        return maps.fitted_maps(self.model_, chrom, self._positions(self.cells_, cells, chrom))

    def _cell_maps(
        self,
        band_of: Callable[[maps.CellMaps], Array],
        contacts: Data,
        chrom: str | None,
        cells: Chosen,
        keep_far: bool = False,
    ) -> Array:
        """With `keep_far`, pairs beyond the model's reach hold their observed counts."""
        chrom = self._chromosome(chrom)
        contacts = self.model_.on_own_bins(as_contacts(contacts, like=self.model_.bins))
        positions = self._positions(contacts.cells, cells, chrom)
        dense = maps.to_dense(band_of(maps.cell_maps(self.model_, contacts, chrom, positions)))
        if keep_far:
            pixels = cis_pixels(contacts, chrom, positions, usable=False)
            far = pixels.distance > self.model_.max_distance
            k, i, j = pixels.cell[far], pixels.first[far], (pixels.first + pixels.distance)[far]
            dense[k, i, j] = dense[k, j, i] = pixels.count[far]
        return dense

    def _positions(self, names: tuple[str, ...], cells: Chosen, chrom: str) -> Array:
        everyone = np.arange(len(names))
        chosen = everyone if cells is None else [cells] if isinstance(cells, str | int) else cells
        index = {name: k for k, name in enumerate(names)}
        try:
            positions = [index[c] if isinstance(c, str) else everyone[c] for c in chosen]
        except (KeyError, IndexError) as error:
            raise InputError(
                f"There is no such cell: {error}. Names look like '{names[0]}'."
            ) from None
        span = self.model_.bins.span(chrom)
        if len(positions) * (span.stop - span.start) ** 2 > MAX_DENSE_ELEMENTS:
            raise InputError(
                f"Dense maps of {chrom} for {len(positions):,} cells would take over 2 GiB. "
                "Ask for fewer at a time with cells=."
            )
        return np.array(positions, np.int64)


def _batch_names(batches: Iterable[Any] | None, contacts: Contacts) -> list[str] | None:
    if batches is None:
        return None
    names = [str(batch) for batch in batches]
    if len(names) != len(contacts):
        raise InputError(f"There are {len(contacts):,} cells, but {len(names):,} batch names.")
    return names
