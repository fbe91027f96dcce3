"""The default model: offsets, real cell factors, overdispersion and each cell's own structure."""

from dataclasses import dataclass

import numpy as np

from tensift.containers.contacts import Contacts
from tensift.zits.clustering import Mixture
from tensift.zits.count_model import MARGIN, CountModel, context_of
from tensift.zits.depths import Depths
from tensift.zits.embedding import Embedding
from tensift.zits.likelihood import Array, Prediction
from tensift.zits.mean_maps import MeanMaps
from tensift.zits.offsets import Offsets


@dataclass(frozen=True, eq=False)
class MeanModel:
    """A cell's expected counts, from its depths and its position in the embedding."""

    offsets: Offsets
    origin: Array  # of the map factors, in the embedding
    to_factors: Array  # (embedding's factors, map factors)
    maps: tuple[MeanMaps, ...]  # one for each modelled chromosome

    def expected(self, chromosome: int, positions: Array, depths: Depths, reach: int) -> Array:
        maps = self.maps[chromosome]
        reach = min(reach, maps.pooled.shape[1] - 1)
        rates = self.offsets.rates(depths, chromosome, reach)
        return maps.expected((positions - self.origin) @ self.to_factors, rates)


@dataclass(frozen=True, eq=False)
class DefaultParameters:
    """A cell's scores are its point in the embedding, followed by its amplitude."""

    embedding: Embedding
    mixture: Mixture
    means: MeanModel
    counts: CountModel

    def scores(self, contacts: Contacts, cells: Array) -> Array:
        return np.column_stack(self.embedding.project(contacts, cells))

    def place(self, scores: Array, batch: Array) -> tuple[Array, Array]:
        """The embedding, and the probability of each cluster."""
        points, amplitude = scores[:, :-1], scores[:, -1]
        points = self.mixture.corrected(points, amplitude, batch)
        membership = self.mixture.membership(points, amplitude)
        return self.embedding.positions(points, amplitude), membership

    def predict(
        self, chromosome: int, scores: Array, depths: Depths, reach: int, observed: Array | None
    ) -> Prediction:
        """Cells' bands, given the contacts around each pair if `observed` reaches MARGIN further."""
        positions = self.embedding.positions(scores[:, :-1], scores[:, -1])
        return self._predict(chromosome, positions, depths, reach, observed)

    def predict_typical(
        self, chromosome: int, scores: Array, depths: Depths, reach: int
    ) -> Prediction:
        """The band of the average of these cells."""
        position = self.embedding.positions(scores[:, :-1], scores[:, -1]).mean(axis=0)
        return self._predict(chromosome, position[None], depths.average(), reach, None)

    def _predict(
        self, chromosome: int, positions: Array, depths: Depths, reach: int, observed: Array | None
    ) -> Prediction:
        expected = self.means.expected(chromosome, positions, depths, reach + MARGIN)
        n_neighbourhoods = 0 if observed is None else len(self.counts.log_trust)
        own = expected if observed is None else observed[..., : expected.shape[2]]
        context = context_of(own, expected, self.means.offsets.depth(depths), n_neighbourhoods)
        intensity, dropout, size = self.counts.predict(context)
        dropout *= expected > 0
        return Prediction(
            *(np.asarray(band)[..., : reach + 1] for band in (intensity, dropout, size))
        )
