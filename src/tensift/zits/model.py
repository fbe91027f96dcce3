"""A fitted ZITS model of either method, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from tensift.containers.bins import Bins
from tensift.containers.contacts import Contacts
from tensift.containers.rebin import rebin
from tensift.zits.depths import Depths, genome_edges
from tensift.zits.likelihood import Array, Prediction
from tensift.zits.settings import ZitsSettings


def cell_states(**columns: Array) -> Array:
    """What a method needs to know of each cell, as one array with named columns."""
    layout = [(name, float, column.shape[1:]) for name, column in columns.items()]
    return np.array(list(zip(*columns.values(), strict=True)), layout)


@runtime_checkable
class Parameters(Protocol):
    """What either method has fitted."""

    def states(self, contacts: Contacts, cells: Array) -> Array:
        """The `cell_states` of new cells."""

    def place(self, states: Array, batch: Array) -> tuple[Array, Array]:
        """The embedding, and the probability of each cluster."""

    def predict(
        self, chromosome: int, states: Array, depths: Depths, reach: int, observed: Array | None
    ) -> Prediction:
        """Cells' bands; given their neighbours, if `observed` reaches further than `reach`."""

    def predict_typical(
        self, chromosome: int, states: Array, depths: Depths, reach: int
    ) -> Prediction:
        """The band of the average of these cells, which share a cluster."""


class Outcome(NamedTuple):
    """What either method's fit returns."""

    parameters: Parameters
    states: Array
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
    parameters: Parameters
    cluster_order: Array  # the parameters' number for each cluster, largest cluster first
    states: Array  # of each cell
    depths: Depths
    batch_names: tuple[str, ...]
    batch: Array  # each cell's position in `batch_names`
    max_distance: int  # of the maps, in bins
    loss: Array
    loss_name: str
    converged: bool
    chosen: dict[str, int | float]
    cautions: tuple[str, ...]
    digests: tuple[str, ...] = ()  # of each cell's counts, if the cells came as an array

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
        return self._place(self.states, self.depths, self.batch)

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
        """Cells' states, depths and fitted positions (-1 for new cells).

        A fitted cell, known by its name and its depths, keeps its state: that is free of its own
        noise, which the parameters have absorbed.
        """
        depths = Depths.of(contacts, cells)
        known = self.fitted_positions([contacts.cells[cell] for cell in cells])
        known[np.any(self.depths.by_chromosome[known] != depths.by_chromosome, axis=1)] = -1
        states = self.states[known]
        if np.any(known < 0):
            states[known < 0] = self.parameters.states(contacts, cells[known < 0])
        return states, depths, known

    def place(self, contacts: Contacts, batches: Sequence[str] | None = None) -> Placement:
        """Embed and classify cells. A batch that the fit did not see is not corrected."""
        states, depths, known = self.measure(self.on_own_bins(contacts), np.arange(len(contacts)))
        batch = np.where(known < 0, -1, self.batch[known])
        if batches is not None:
            index = {name: position for position, name in enumerate(self.batch_names)}
            batch = np.array([index.get(name, -1) for name in batches])
        return self._place(states, depths, batch)

    def _place(self, states: Array, depths: Depths, batch: Array) -> Placement:
        embedding, membership = self.parameters.place(states, batch)
        embedding = np.pad(embedding, [(0, 0), (0, max(0, 2 - embedding.shape[1]))])
        usable = depths.total > 0
        membership = membership[:, self.cluster_order] * usable[:, None]
        labels = np.where(usable, membership.argmax(axis=1), -1)
        return Placement(embedding * usable[:, None], labels, membership.max(axis=1))
