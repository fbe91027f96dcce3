"""Fit the default model: the embedding, its clusters, the mean maps, and then the count model."""

import numpy as np

from tensift.containers.contacts import Contacts
from tensift.parallel import thread_map
from tensift.progress import track
from tensift.zits.batches import cluster_in_batches
from tensift.zits.count_fit import PairSample, fit_count_model
from tensift.zits.count_model import STEPS, CountModel, context_of
from tensift.zits.default_model import DefaultParameters, MeanModel
from tensift.zits.depths import Depths
from tensift.zits.embedding import fit_embedding
from tensift.zits.likelihood import Array
from tensift.zits.mean_maps import MeanMaps, fit_mean_maps
from tensift.zits.model import Outcome
from tensift.zits.offsets import Offsets
from tensift.zits.pixels import cis_pixels
from tensift.zits.settings import ZitsSettings

MAX_DISTANCE = 256  # of the maps, in bins; the embedding sees all distances
MAX_MAP_FACTORS = 10
SAMPLED_ELEMENTS = 5_000_000
SAMPLED_PAIRS = 60_000


def fit_default(
    contacts: Contacts,
    cells: Array,
    depths: Depths,
    batch: Array,
    settings: ZitsSettings,
    rng: np.random.Generator,
) -> Outcome:
    """Fit to the `cells` that have usable contacts. `depths` and `batch` are theirs."""
    least_rank = max(2, (settings.n_clusters or 0) + batch.max() - 1)
    embedding, points, amplitude = fit_embedding(
        contacts, cells, settings.rank, least_rank, settings.smoothing, rng
    )
    mixture, cautions = cluster_in_batches(
        points, amplitude, batch, embedding.n_significant, settings.n_clusters, rng
    )
    positions = embedding.positions(points, amplitude)
    n_factors = min(max(embedding.n_significant, len(mixture.centres) - 1), MAX_MAP_FACTORS)
    means = _fit_means(contacts, cells, depths, positions, n_factors, settings.smoothing)
    sample = _sample_pairs(contacts, cells, depths, positions, means, settings.smoothing, rng)
    counts, losses, converged = fit_count_model(sample, settings.zero_inflation)
    return Outcome(
        DefaultParameters(embedding, mixture, means, counts),
        np.column_stack([points, amplitude]),
        max(maps.pooled.shape[1] for maps in means.maps) - 1,
        losses,
        "Negative log-likelihood per pair",
        converged,
        {
            "Rank of the cell embedding": points.shape[1],
            "Factors above the noise": embedding.n_significant,
            **_describe(counts, sample),
        },
        cautions,
    )


def _fit_means(
    contacts: Contacts,
    cells: Array,
    depths: Depths,
    positions: Array,
    n_factors: int,
    smoothing: bool,
) -> MeanModel:
    # Deep cells count for more, but a few of them must not make the map.
    weight = 1 / (1 + depths.total / np.median(depths.total))
    information = weight * depths.total / (weight @ depths.total)
    origin = information @ positions
    leading = (positions - origin)[:, :n_factors]
    covariance = (leading.T * information) @ leading + 1e-9 * np.eye(leading.shape[1])
    to_factors = (
        np.eye(len(origin))[:, :n_factors] @ np.linalg.inv(np.linalg.cholesky(covariance)).T
    )
    factors = (positions - origin) @ to_factors
    halves = np.eye(2)[positions[:, 0].argsort().argsort() % 2] * weight[:, None]
    bins = contacts.bins
    offsets = Offsets.fit(contacts, cells, depths)

    def of_chromosome(index: int) -> MeanMaps:
        chrom = bins.modelled_chroms[index]
        pixels = cis_pixels(contacts, chrom, cells)
        reach = min(pixels.n_bins - 1, MAX_DISTANCE)
        rates = offsets.rates(depths, index, reach)
        mappable = bins.mappable[bins.span(chrom)]
        return fit_mean_maps(pixels, mappable, factors, halves, rates, smoothing)

    indices = range(len(bins.modelled_chroms))
    maps = track(thread_map(of_chromosome, indices), "Fitting maps", len(indices))
    return MeanModel(offsets, origin, to_factors, tuple(maps))


def _sample_pairs(
    contacts: Contacts,
    cells: Array,
    depths: Depths,
    positions: Array,
    means: MeanModel,
    smoothing: bool,
    rng: np.random.Generator,
) -> PairSample:
    """Pairs from a few cells of each chromosome, so that the cost does not grow with the cells."""
    n_cells = max(2, SAMPLED_ELEMENTS // sum(maps.pooled.size for maps in means.maps))
    shares = depths.by_chromosome.sum(axis=0) / depths.total.sum()
    generators = rng.spawn(len(shares))

    def of_chromosome(index: int) -> PairSample:
        drawn = generators[index].permutation(len(cells))[:n_cells]
        expected = means.expected(index, positions[drawn], depths[drawn], MAX_DISTANCE)
        pixels = cis_pixels(contacts, contacts.bins.modelled_chroms[index], cells[drawn])
        observed = pixels.band(expected.shape[2] - 1)
        depth = means.offsets.depth(depths[drawn])
        context = context_of(observed, expected, depth, len(STEPS) if smoothing else 0)
        return PairSample.draw(observed, context, SAMPLED_PAIRS * shares[index], generators[index])

    return PairSample.concatenate(list(thread_map(of_chromosome, range(len(shares)))))


def _describe(counts: CountModel, sample: PairSample) -> dict[str, float]:
    """The count model's choices, averaged over the pairs as their contacts weigh them."""
    intensity, dropout, size = counts.predict(sample.context)
    own_share = 1 - 1 / counts.local_totals(sample.context)[1]
    weight = sample.weight * intensity

    def typical(values: Array) -> float:
        return float(f"{np.average(values, weights=weight):.2g}")

    return {
        "Overdispersion (1 / negative binomial size)": typical(1 / size),
        "Dropout probability": typical(dropout),
        "Weight of a cell's own nearby contacts": typical(own_share),
    }
