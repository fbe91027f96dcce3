"""A fitted ZITS model of either method, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tensift.containers.bins import Bins
from tensift.containers.contacts import Contacts
from tensift.containers.rebin import rebin
from tensift.zits.default_model import DefaultParameters
from tensift.zits.depths import Depths, genome_edges
from tensift.zits.likelihood import Array
from tensift.zits.paper_model import PaperParameters
from tensift.zits.settings import ZitsSettings


class Outcome(NamedTuple):
    """What either method's fit returns."""

    parameters: PaperParameters | DefaultParameters
    scores: Array
    max_distance: int
    loss: Array
    loss_name: str
    converged: bool
    chosen: dict[str, int | float]
    cautions: tuple[str, ...] = ()


class Placement(NamedTuple):
    embedding: Array
    labels: Array  # -1 for a cell without usable contacts
    confidence: Array


@dataclass(frozen=True, eq=False, repr=False)
class FittedModel:
    settings: ZitsSettings
    bins: Bins
    cells: tuple[str, ...]
    parameters: PaperParameters | DefaultParameters
    cluster_order: Array  # the parameters' number for each cluster, largest cluster first
    scores: Array  # (cells, columns): what the parameters need to know of each cell
    depths: Depths
    batch_names: tuple[str, ...]
    batch: Array  # each cell's position in `batch_names`
    max_distance: int  # of the maps, in bins
    loss: Array
    loss_name: str
    converged: bool
    chosen: dict[str, int | float]
    cautions: tuple[str, ...]

    @property
    def n_clusters(self) -> int:
        return len(self.cluster_order)

    @property
    def embedding(self) -> Array:
        return self._placement.embedding

    @property
    def labels(self) -> Array:
        return self._placement.labels

    @property
    def confidence(self) -> Array:
        return self._placement.confidence

    @property
    def distance_edges(self) -> Array:
        return genome_edges(self.bins)

    @property
    def distance_profile(self) -> Array:
        return self.depths.by_distance

    @cached_property
    def _placement(self) -> Placement:
        return self._place(self.scores, self.depths, self.batch)

    @cached_property
    def _position(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.cells)}

    def fitted_positions(self, names: Sequence[str]) -> Array:
        """Where cells of these names stand among the fitted ones, or -1."""
        return np.array([self._position.get(name, -1) for name in names], np.int64)

    def on_own_bins(self, contacts: Contacts) -> Contacts:
        """The contacts on the model's bins, with its choice of mappable ones."""
        if contacts.bins.same_as(self.bins):
            return replace(contacts, bins=self.bins)
        return rebin(contacts, self.bins)

    def measure(self, contacts: Contacts, cells: Array) -> tuple[Array, Depths, Array]:
        """Cells' scores, depths and fitted positions (-1 for new cells).

        A fitted cell, known by its name and its depths, keeps its scores: they are free of its own
        noise, which the parameters have absorbed.
        """
        depths = Depths.of(contacts, cells)
        known = self.fitted_positions([contacts.cells[cell] for cell in cells])
        known[np.any(self.depths.by_chromosome[known] != depths.by_chromosome, axis=1)] = -1
        scores = self.scores[known]
        if np.any(known < 0):
            scores[known < 0] = self.parameters.scores(contacts, cells[known < 0])
        return scores, depths, known

    def place(self, contacts: Contacts, batches: Sequence[str] | None = None) -> Placement:
        """Embed and classify cells. A batch that the fit did not see is not corrected."""
        scores, depths, known = self.measure(self.on_own_bins(contacts), np.arange(len(contacts)))
        batch = np.where(known < 0, -1, self.batch[known])
        if batches is not None:
            index = {name: position for position, name in enumerate(self.batch_names)}
            batch = np.array([index.get(name, -1) for name in batches])
        return self._place(scores, depths, batch)

    def _place(self, scores: Array, depths: Depths, batch: Array) -> Placement:
        embedding, membership = self.parameters.place(scores, batch)
        embedding = np.pad(embedding, [(0, 0), (0, max(0, 2 - embedding.shape[1]))])
        usable = depths.total > 0
        membership = membership[:, self.cluster_order] * usable[:, None]
        labels = np.where(usable, membership.argmax(axis=1), -1)
        return Placement(embedding * usable[:, None], labels, membership.max(axis=1))
