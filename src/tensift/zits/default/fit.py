"""Fit the default model: the embedding, its clusters, the mean maps, and then the count model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from tensift.containers.contacts import Contacts
from tensift.parallel import thread_map
from tensift.progress import track
from tensift.zits.deeper import fit_slopes
from tensift.zits.default.clusters import Clusters, find_clusters, real_separation
from tensift.zits.default.copy_number import CopyNumber
from tensift.zits.default.count_fit import (
    CLEAR_EVIDENCE,
    CountFit,
    PairSample,
    fit_count_model,
    fit_with_duplicates,
)
from tensift.zits.default.count_model import CountModel
from tensift.zits.default.doublets import doublet_scores
from tensift.zits.default.embedding import Embedded, fit_embedding, with_copy_number
from tensift.zits.default.mean_maps import MeanMaps, Offsets, Regression
from tensift.zits.default.model import DefaultParameters, MeanModel, PlacedCells
from tensift.zits.depths import Depths
from tensift.zits.likelihood import Array
from tensift.zits.mixture import Cloud, one_hot
from tensift.zits.model import Outcome, cell_states
from tensift.zits.pixels import CisPixels, cis_pixels
from tensift.zits.quality import DUPLICATED, Quality
from tensift.zits.settings import ZitsSettings

MAX_DISTANCE = 256  # of the maps, in bins; the embedding sees all distances
MAX_MAP_FACTORS = 10
MAP_PIXELS, FEWEST_FOR_MAPS = 10**8, 500  # the mean maps of a larger study come from a sample
SAMPLED_ELEMENTS = 5_000_000
SAMPLED_PAIRS = 60_000
HELD_OUT_STEP = 3  # every third chromosome is enough to judge zeros by
# Overdispersion makes zeros too, and it takes more pairs to tell dropout's pattern from it.
OVERDISPERSED, PAIRS_IF_OVERDISPERSED = 0.1, 300_000
DUPLICATES = (
    "About {rate:.0%} of the contacts are duplicates, such as PCR makes. The fit does not take "
    "them for dropout, but they overstate depth and add noise. Remove them if you can: for lists "
    "of contacts, --drop-duplicates does."
)
KARYOTYPES = (
    "Groups of cells differ in several chromosomes' shares of their contacts, as cell lines with "
    "different karyotypes do. The first factors of the embedding hold that difference."
)


def fit_default(
    contacts: Contacts,
    cells: Array,
    depths: Depths,
    quality: Quality,
    batch: Array,
    settings: ZitsSettings,
    rng: np.random.Generator,
) -> Outcome:
    """Fit to the `cells` that are sound. `depths`, `quality` and `batch` are theirs."""
    (embedding, points, amplitude, _), cloud, clusters = embed_and_cluster(
        contacts, cells, depths, quality, batch, settings, rng
    )
    mixture, splits, rings, kinds, cautions = clusters
    positions = mixture.likely_positions(points, amplitude, embedding.noise)
    # Alternating along the first factor gives two halves with the same mix of cells.
    placed = PlacedCells(positions, positions[:, 0].argsort().argsort() % 2, depths)
    wanted = settings.rank or max(embedding.n_significant, len(mixture.centres) - 1)
    n_factors = min(wanted, MAX_MAP_FACTORS, embedding.rank)
    duplicate_rate = quality.pooled_duplicate_rate
    drawn = np.arange(len(cells))
    if (most := int(MAP_PIXELS / np.diff(contacts.cell_offsets)[cells].mean())) < len(cells):
        drawn = np.sort(rng.permutation(drawn)[: max(most, FEWEST_FOR_MAPS)])
    maps = _MapFit(contacts, cells[drawn], placed[drawn], settings, rng)
    means, counts, sample, held_out = maps.run(n_factors, duplicate_rate)
    slopes = fit_slopes(held_out.count, held_out.weight, counts.model.predict(held_out.context))
    if duplicate_rate > DUPLICATED:
        cautions += (DUPLICATES.format(rate=duplicate_rate),)
    if embedding.copy_number:
        cautions += (KARYOTYPES,)
    real_shares = real_separation(mixture, cloud, embedding.n_significant)
    return Outcome(
        parameters=DefaultParameters(
            embedding, mixture, real_shares, means, counts.model, splits, rings, kinds
        ),
        states=cell_states(point=points, amplitude=amplitude, half=placed.half),
        max_distance=max(maps.pooled.shape[1] for maps in means.maps) - 1,
        loss=counts.losses,
        loss_name="Negative log-likelihood per pair",
        converged=counts.converged,
        chosen={
            "Rank of the cell embedding": embedding.rank,
            "Factors above the noise": embedding.n_significant,
            **_describe(counts.model, sample),
        },
        cautions=cautions,
        deeper_slopes=slopes,
    )


def embed_and_cluster(
    contacts: Contacts,
    cells: Array,
    depths: Depths,
    quality: Quality,
    batch: Array,
    settings: ZitsSettings,
    rng: np.random.Generator,
) -> tuple[Embedded, Cloud, Clusters]:
    """A given `rank` is spent on the tiles alone."""
    totals, least_rank = depths.by_chromosome, max(2, (settings.n_clusters or 0) - 1)
    tiled = fit_embedding(
        contacts, cells, depths, settings.rank, least_rank, settings.smoothing, rng
    )

    def clustered(own: Embedded) -> tuple[Embedded, Cloud, Clusters]:
        cloud = Cloud(own.points, own.amplitude, one_hot(batch))
        known = quality.short_share, own.embedding, own.yardsticks, settings.n_clusters
        return own, cloud, find_clusters(cloud, *known, rng)

    if settings.rank:
        return clustered(tiled)
    if not (copy_number := CopyNumber.fit(totals, rng.spawn(1)[0])):
        # Doublets and shallow cells can fill the valleys between karyotypes that clusters reveal.
        _, cloud, clusters = result = clustered(tiled)
        groups = clusters.mixture.membership(cloud) @ one_hot(np.array(clusters.kinds))
        groups *= 1 - doublet_scores(clusters.mixture, cloud)[:, None]
        if not (copy_number := CopyNumber.fit(totals, rng, groups)):
            return result
    return clustered(with_copy_number(copy_number, depths, tiled))


@dataclass(frozen=True, eq=False)
class _MapFit:
    contacts: Contacts
    cells: Array
    placed: PlacedCells
    settings: ZitsSettings
    rng: np.random.Generator

    def run(
        self, n_factors: int, duplicate_rate: float
    ) -> tuple[MeanModel, CountFit, PairSample, PairSample]:
        """The second sample of pairs is judged by maps that its own cells had no part in."""
        regression, origin, to_factors = self._regression(n_factors)
        offsets = Offsets.fit(self.contacts, self.cells, self.placed.depths)
        bins = self.contacts.bins

        def mean_maps(index: int, pixels: CisPixels, in_halves: bool = False) -> MeanMaps:
            rates = offsets.rates(self.placed.depths, index, min(pixels.n_bins - 1, MAX_DISTANCE))
            mappable = bins.mappable[bins.span(bins.modelled_chroms[index])]
            return regression.mean_maps(pixels, mappable, rates, in_halves)

        everywhere = range(len(bins.modelled_chroms))
        means = MeanModel(
            offsets, origin, to_factors, self._each(mean_maps, everywhere, "Fitting maps")
        )
        sample = self._sample_pairs(means, everywhere, SAMPLED_PAIRS)
        duplicated = self.settings.zero_inflation and duplicate_rate > DUPLICATED
        if duplicated:
            counts = fit_with_duplicates(sample, duplicate_rate)
        else:
            counts = fit_count_model(sample, "constant" if self.settings.zero_inflation else "none")
        in_halves = partial(mean_maps, in_halves=True)
        if (
            duplicated
            or counts.dropout_evidence < CLEAR_EVIDENCE
            or not self.settings.zero_inflation
        ):
            some = everywhere[::HELD_OUT_STEP]
            maps = list(means.maps)
            maps[::HELD_OUT_STEP] = self._each(in_halves, some, "Judging zeros")
            held_out = self._sample_pairs(replace(means, maps=tuple(maps)), some, SAMPLED_PAIRS)
            return means, counts if duplicated else counts.with_cautious_dropout(), sample, held_out

        # Only where dropout is plain can its pattern be told from a misfit of the counts' shape.
        means = replace(means, maps=self._each(in_halves, everywhere, "Fitting dropout"))
        size = counts.model.predict(sample.context).size
        overdispersed = np.average(1 / size, weights=sample.count) > OVERDISPERSED
        sample = self._sample_pairs(
            means, everywhere, PAIRS_IF_OVERDISPERSED if overdispersed else SAMPLED_PAIRS
        )
        return means, fit_count_model(sample, "varying"), sample, sample

    def _each[Result](
        self, job: Callable[[int, CisPixels], Result], indices: range, label: str
    ) -> tuple[Result, ...]:
        chroms = self.contacts.bins.modelled_chroms
        results = thread_map(
            lambda index: job(index, cis_pixels(self.contacts, chroms[index], self.cells)),
            indices,
        )
        return tuple(track(results, label, len(indices)))

    def _regression(self, n_factors: int) -> tuple[Regression, Array, Array]:
        """The regression on whitened leading factors, and the shift and matrix that make them."""
        depth, positions = self.placed.depths.total, self.placed.positions
        # Deep cells count for more, but a few of them must not make the map.
        weight = 1 / (1 + depth / np.median(depth))
        information = weight * depth / (weight @ depth)
        origin = information @ positions
        leading = np.eye(len(origin))[:, :n_factors]
        centred = (positions - origin) @ leading
        covariance = (centred.T * information) @ centred + 1e-9 * leading.T @ leading
        whitening = np.linalg.inv(np.linalg.cholesky(covariance)).T
        halves = np.eye(2)[self.placed.half] * weight[:, None]
        regression = Regression(centred @ whitening, halves, self.settings.smoothing)
        return regression, origin, leading @ whitening

    def _sample_pairs(self, means: MeanModel, indices: range, n_pairs: int) -> PairSample:
        """Pairs from a few cells of each chromosome: the cost does not grow with the cells."""
        n_cells = max(2, SAMPLED_ELEMENTS // sum(means.maps[n].pooled.size for n in indices))
        totals = self.placed.depths.by_chromosome.sum(axis=0)
        generators = self.rng.spawn(len(totals))

        def of_chromosome(index: int) -> PairSample:
            rng, chrom = generators[index], self.contacts.bins.modelled_chroms[index]
            drawn = rng.permutation(len(self.cells))[:n_cells]
            reach = means.maps[index].pooled.shape[1] - 1
            observed = cis_pixels(self.contacts, chrom, self.cells[drawn]).band(reach)
            around = observed if self.settings.smoothing else None
            context = means.context(index, self.placed[drawn], reach, around)
            size = n_pairs * totals[index] / totals[indices].sum()
            return PairSample.draw(observed, context, size, rng)

        return PairSample.concatenate(list(thread_map(of_chromosome, indices)))


def _describe(counts: CountModel, sample: PairSample) -> dict[str, float]:
    """The count model's choices, averaged over the pairs as their contacts weigh them."""
    intensity, dropout, size = counts.predict(sample.context)
    own_share = 1 - 1 / counts.local_totals(sample.context)[1]
    weight = sample.weight * intensity

    def typical(values: Array) -> float:
        return float(f"{np.average(values, weights=weight):.2g}")

    return {
        "Overdispersion (1 / negative binomial size)": typical(1 / np.asarray(size)),
        "Dropout probability": typical(dropout),
        "Weight of a cell's own nearby contacts": typical(own_share),
    }
