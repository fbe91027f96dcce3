"""The default model: offsets, real cell factors, overdispersion and each cell's own structure."""

from dataclasses import dataclass, replace

import numpy as np

from tensift.containers.contacts import Contacts
from tensift.zits.bands import Pairs
from tensift.zits.default.clusters import tempered, without_state
from tensift.zits.default.count_model import MARGIN, Context, CountModel, context_of
from tensift.zits.default.cycle import Ring
from tensift.zits.default.doublets import doublet_scores
from tensift.zits.default.embedding import Embedding
from tensift.zits.default.mean_maps import NO_HALF, MeanMaps, Offsets
from tensift.zits.default.novelty import in_unknown_groups
from tensift.zits.default.splits import Split
from tensift.zits.depths import Depths
from tensift.zits.likelihood import Array, Prediction
from tensift.zits.mixture import Cloud, Mixture, one_hot
from tensift.zits.model import Traits, cell_states
from tensift.zits.pixels import ALL_ROWS


@dataclass(frozen=True, eq=False)
class PlacedCells:
    """What the mean maps need to know of cells."""

    positions: Array  # in the embedding, before any batch correction
    half: Array  # which half of the fitted cells each belongs to
    depths: Depths

    def __getitem__(self, cells: Array) -> PlacedCells:
        return PlacedCells(self.positions[cells], self.half[cells], self.depths[cells])

    def average(self) -> PlacedCells:
        position = self.positions.mean(axis=0, keepdims=True)
        return PlacedCells(position, np.array([NO_HALF]), self.depths.average())


@dataclass(frozen=True, eq=False)
class MeanModel:
    """A cell's expected counts, from its depths and its position in the embedding."""

    offsets: Offsets
    origin: Array  # of the map factors, in the embedding
    to_factors: Array  # (embedding's factors, map factors)
    maps: tuple[MeanMaps, ...]  # one for each modelled chromosome

    def context(
        self,
        chromosome: int,
        cells: PlacedCells,
        reach: int,
        observed: Array | None,
        rows: slice = ALL_ROWS,
        trust: Array | None = None,
    ) -> Context:
        """Bands out to `reach`, or as far as the maps go."""
        maps = self.maps[chromosome]
        rates = self.offsets.rates(cells.depths, chromosome, min(reach, maps.pooled.shape[1] - 1))
        means = maps.of_cells(
            (cells.positions - self.origin) @ self.to_factors, cells.half, rates, rows
        )
        return context_of(means, self.offsets.depth(cells.depths), observed, trust)


@dataclass(frozen=True, eq=False)
class DefaultParameters:
    """A cell's state is its `point` in the embedding, its `amplitude` there, and its `half`."""

    embedding: Embedding
    mixture: Mixture
    real_shares: Array  # of the separation between each two clusters
    means: MeanModel
    counts: CountModel
    splits: tuple[Split, ...] = ()  # for each cluster
    rings: tuple[Ring | None, ...] = ()
    kinds: tuple[int, ...] = ()  # equal for clusters that only the asked number cuts apart

    def states(self, contacts: Contacts, cells: Array) -> Array:
        point, amplitude = self.embedding.project(contacts, cells)
        return cell_states(point=point, amplitude=amplitude, half=np.full(len(cells), NO_HALF))

    def place(self, states: Array, batch: Array) -> tuple[Array, Array]:
        cloud = self._cloud(states, batch)
        membership = tempered(self.mixture.membership(cloud), self.real_shares)
        return self.embedding.positions(self.mixture.corrected(cloud), cloud.amplitude), membership

    def traits(self, states: Array, batch: Array) -> Traits:
        cloud = self._cloud(states, batch)
        labels, flat = self.mixture.labels(cloud), self.mixture.flattened(cloud)
        factors = without_state(flat, self.embedding.n_state)
        traits = Traits.unknown(len(states))
        for label, (split, ring) in enumerate(zip(self.splits, self.rings, strict=True)):
            if split.is_supported:
                traits.part[labels == label] = split.mixture.labels(factors[labels == label])
            if ring:
                traits.cycle[labels == label] = ring.places(flat[labels == label])
        misfit = self.mixture.distances(cloud).min(axis=1)
        return traits._replace(doublet_score=doublet_scores(self.mixture, cloud), misfit=misfit)

    def share_unknown_pattern(
        self, contacts: Contacts, cells: Array, states: Array, batch: Array
    ) -> Array:
        if not (found := self.embedding.unexplained(contacts, cells)):
            return np.zeros(len(cells), bool)
        return in_unknown_groups(*found, self.mixture, self._cloud(states, batch))

    def whitened(self, states: Array, batch: Array) -> Array:
        """Positions in which the scatter within a cluster is round."""
        cloud = self._cloud(states, batch)
        return self.mixture.corrected(cloud) @ self.mixture.whitening() / cloud.amplitude[:, None]

    def _cloud(self, states: Array, batch: Array) -> Cloud:
        in_batch = one_hot(batch, len(self.mixture.batch_shifts))
        return Cloud(states["point"], states["amplitude"], in_batch)

    def predict(
        self,
        chromosome: int,
        states: Array,
        depths: Depths,
        pairs: Pairs,
        observed: Array | None,
        rows: slice = ALL_ROWS,
    ) -> Prediction:
        return self._predict(chromosome, self._placed(states, depths), pairs, observed, rows)

    def predict_typical(
        self, chromosome: int, states: Array, depths: Depths, pairs: Pairs
    ) -> Prediction:
        return self._predict(chromosome, self._placed(states, depths).average(), pairs, None)

    def _placed(self, states: Array, depths: Depths) -> PlacedCells:
        positions = self.mixture.likely_positions(
            states["point"], states["amplitude"], self.embedding.noise
        )
        return PlacedCells(positions, states["half"], depths)

    def _predict(
        self,
        chromosome: int,
        cells: PlacedCells,
        pairs: Pairs,
        observed: Array | None,
        rows: slice = ALL_ROWS,
    ) -> Prediction:
        if observed is None:  # no zero is being judged, so all cells' maps may serve
            cells = replace(cells, half=np.full(len(cells.half), NO_HALF))
        own = observed if len(self.counts.log_trust) else None
        reach = int(pairs[1].max()) + MARGIN
        trust, counts = self.counts.merged(reach)
        context = self.means.context(chromosome, cells, reach, own, rows, trust).at(pairs)
        intensity, dropout, size = counts.predict(context)
        return Prediction(intensity, dropout * (context.expected > 0), size)
