"""A fitted ZITS model of either method, as plain data."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np

from tensift.containers.bins import Bins
from tensift.containers.contacts import Contacts
from tensift.containers.rebin import rebin
from tensift.zits.bands import Pairs
from tensift.zits.depths import Depths, genome_edges
from tensift.zits.likelihood import Array, Prediction
from tensift.zits.pixels import ALL_ROWS
from tensift.zits.settings import ZitsSettings

DOUBLET_CALL = 0.5
NOVEL_SHARE = 0.01  # of cells of known types, who lie further out by chance


def cell_states(**columns: Array) -> Array:
    """What a method needs to know of each cell, as one array with named columns."""
    layout = [(name, float, column.shape[1:]) for name, column in columns.items()]
    return np.array(list(zip(*columns.values(), strict=True)), layout)


def positions_among(known: Iterable[str], names: Iterable[str]) -> Array:
    index = {name: position for position, name in enumerate(known)}
    return np.array([index.get(name, -1) for name in names], np.int64)


class Traits(NamedTuple):
    """What the default method says of cells besides their clusters."""

    part: Array  # 0 or 1 in the next finer split of the cell's cluster; -1 if it has none
    cycle: Array
    doublet_score: Array
    misfit: Array  # the squared distance from the nearest cluster, in standard deviations

    @classmethod
    def unknown(cls, n_cells: int) -> Traits:
        return cls(np.full(n_cells, -1), *np.full((3, n_cells), np.nan))


@runtime_checkable
class Parameters(Protocol):
    """What either method has fitted."""

    def states(self, contacts: Contacts, cells: Array) -> Array:
        """The `cell_states` of new cells."""

    def place(self, states: Array, batch: Array) -> tuple[Array, Array]:
        """The embedding, and the probability of each cluster."""

    def traits(self, states: Array, batch: Array) -> Traits: ...

    def share_unknown_pattern(
        self, contacts: Contacts, cells: Array, states: Array, batch: Array
    ) -> Array:
        """Which new cells have a pattern in common that the model cannot express."""

    def predict(
        self,
        chromosome: int,
        states: Array,
        depths: Depths,
        pairs: Pairs,
        observed: Array | None,
        rows: slice = ALL_ROWS,
    ) -> Prediction:
        """Of each cell, for these pairs of `rows`; given their neighbours in `observed` bands."""

    def predict_typical(
        self, chromosome: int, states: Array, depths: Depths, pairs: Pairs
    ) -> Prediction:
        """For the average of these cells, which share a cluster."""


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
    deeper_slopes: Array | None = None


class Placement(NamedTuple):
    embedding: Array
    labels: Array  # -1 for a cell without usable contacts
    probabilities: Array  # (cells, clusters)
    traits: Traits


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
    deeper_slopes: Array | None = None  # see `seen_if_deeper`
    # For cells that the model was applied to, the fitted cells' limit of `Traits.misfit`.
    novel_beyond: float | None = None
    novel: Array | None = None  # and which of them fit no cluster, if that was asked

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
        return self._placement.probabilities.max(axis=1)

    @property
    def probabilities(self) -> Array:
        return self._placement.probabilities

    @property
    def traits(self) -> Traits:
        return self._placement.traits

    @property
    def subclusters(self) -> Array:
        """Names such as `2a`, or the cluster's own number where no finer split is supported."""
        ends = np.array(["a", "b", ""])[self.traits.part]
        return np.where(self.labels < 0, "", np.char.add(self.labels.astype(str), ends))

    @property
    def is_applied(self) -> bool:
        """Whether the cells were placed in a model that others made."""
        return self.novel_beyond is not None

    @property
    def doublets(self) -> Array:
        return self.traits.doublet_score > DOUBLET_CALL

    @property
    def _novelty_limit(self) -> float:
        if self.novel_beyond is not None:
            return self.novel_beyond
        misfit = self.traits.misfit[~self.doublets & np.isfinite(self.traits.misfit)]
        return float(np.quantile(misfit, 1 - NOVEL_SHARE)) if len(misfit) else 0.0

    @property
    def distance_edges(self) -> Array:
        return genome_edges(self.bins)

    @property
    def distance_profile(self) -> Array:
        return self.depths.by_distance

    @cached_property
    def _placement(self) -> Placement:
        embedding, membership = self.parameters.place(self.states, self.batch)
        embedding = np.pad(embedding, [(0, 0), (0, max(0, 2 - embedding.shape[1]))])
        usable = self.depths.total > 0
        membership = membership[:, self.cluster_order] * usable[:, None]
        labels = np.where(usable, membership.argmax(axis=1), -1)
        traits = Traits.unknown(len(usable))
        own = self.parameters.traits(self.states[usable], self.batch[usable])
        for whole, known in zip(traits, own, strict=True):
            whole[usable] = known
        return Placement(embedding * usable[:, None], labels, membership, traits)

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

    def applied_to(self, contacts: Contacts, batches: Sequence[str] | None = None) -> FittedModel:
        """The same parameters with these cells. A batch that the fit lacks is not corrected."""
        states, depths, known = self.measure(self.on_own_bins(contacts), np.arange(len(contacts)))
        batch = np.where(known < 0, -1, self.batch[known])
        if batches is not None:
            batch = positions_among(self.batch_names, batches)
        own = replace(self, cells=contacts.cells, states=states, depths=depths, batch=batch)
        return replace(own, digests=(), novel=None, novel_beyond=self._novelty_limit)

    def with_novelty(self, contacts: Contacts) -> FittedModel:
        """For the result of `applied_to`: mark cells that lie far out, or are of an unseen type."""
        novel, usable = self.traits.misfit > self._novelty_limit, np.flatnonzero(self.labels >= 0)
        if len(usable):
            novel[usable] |= self.parameters.share_unknown_pattern(
                self.on_own_bins(contacts), usable, self.states[usable], self.batch[usable]
            )
        return replace(self, novel=novel)
