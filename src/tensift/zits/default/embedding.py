"""The cells' factors Z, shared by all chromosomes: principal components of their tile residuals.

A cell's own noise is kept out of its position: the Gram matrix loses its diagonal, and a fitted
cell is projected on loadings from which its own contribution is taken.
"""

from dataclasses import dataclass

import numpy as np

from tensift.containers.contacts import Contacts
from tensift.parallel import thread_map
from tensift.progress import track
from tensift.zits.default.copy_number import CopyNumber
from tensift.zits.default.tiles import OFFSETS, TileModel, level_widths, tile_counts
from tensift.zits.depths import Depths
from tensift.zits.likelihood import Array
from tensift.zits.pixels import cis_pixels

MAX_FACTORS = 30
REFERENCE_CELLS = 1000  # the most cells whose Gram matrix is formed
BLOCK_ELEMENTS = 2**22
EDGE_MARGIN = 1.05
SMALL_BULK = 6
LEAST_AMPLITUDE = 1e-3


@dataclass(frozen=True, eq=False)
class Embedding:
    tiles: tuple[TileModel, ...]  # one for each modelled chromosome
    loadings: Array  # (tiles of all chromosomes, factors)
    copy_number: CopyNumber | None  # its factors stand first
    mean_amplitude: float
    noise_ratio: Array  # for each factor, noise over signal variance in an average cell
    noise: Array  # for each factor, the variance of noise in the points
    n_significant: int

    def project(self, contacts: Contacts, cells: Array) -> tuple[Array, Array]:
        """Points (cells, factors), and each cell's amplitude: the share of signal in its point."""
        points, amplitude, _ = _sweep(self.tiles, self.loadings, contacts, cells)
        amplitude = _relative(amplitude, self.mean_amplitude)
        if self.copy_number:
            totals = Depths.of(contacts, cells).by_chromosome
            points = np.hstack([self.copy_number.points(totals, amplitude), points])
        return points, amplitude

    def positions(self, points: Array, amplitude: Array) -> Array:
        """Posterior means: free of depth, but drawn to the middle where a cell says little."""
        return points * amplitude[:, None] / (amplitude[:, None] ** 2 + self.noise_ratio)


def fit_embedding(
    contacts: Contacts,
    cells: Array,
    totals: Array,
    rank: int | None,
    least_rank: int,
    smoothing: bool,
    rng: np.random.Generator,
) -> tuple[Embedding, Array, Array]:
    """The embedding, with the points and amplitudes of the fitted cells.

    `totals` are their contacts on each chromosome. A given `rank` is spent on the tiles alone.
    """
    bins = contacts.bins
    copy_number = None if rank else CopyNumber.fit(totals, rng.spawn(1)[0])
    widths = [level_widths(len(bins.start[bins.span(c)]), smoothing) for c in bins.modelled_chroms]
    affordable = 4 * BLOCK_ELEMENTS // (OFFSETS * max(width.sum() for width in widths))
    reference = np.sort(rng.permutation(len(cells))[: np.clip(affordable, 200, REFERENCE_CELLS)])
    tiles, similarity = _similarity(contacts, cells[reference], widths)
    values, vectors = (part[..., ::-1] for part in np.linalg.eigh(similarity))
    n_significant, noise = _significant(values)
    rank = min(rank or max(n_significant, least_rank), len(values))
    values, weights = values[:rank], vectors[:, :rank]

    points = weights * values
    _, amplitude, loadings = _sweep(tiles, None, contacts, cells[reference], weights)
    if len(reference) < len(cells):
        own = np.zeros((len(cells), rank))
        own[reference] = weights
        points, amplitude, loadings = _refine(tiles, loadings, contacts, cells, own)
    unit = 1 / (points[:, 0].std() + 1e-12)
    mean_amplitude = float(np.sqrt(np.mean(amplitude**2))) + 1e-12
    points, amplitude = points * unit, _relative(amplitude, mean_amplitude)
    noise_share = noise**2 / (values**2 + 1e-12)
    if copy_number:
        points = np.hstack([copy_number.points(totals, amplitude), points])
        noise_share = np.append(copy_number.noise_share, noise_share)
    noise_share = np.minimum(noise_share, 0.5)
    embedding = Embedding(
        tiles,
        (loadings * unit).astype(np.float32),
        copy_number,
        mean_amplitude,
        noise_share / (1 - noise_share) + 1e-3,
        noise_share * points.var(axis=0) + 1e-12,
        min(n_significant, rank) + points.shape[1] - rank,
    )
    return embedding, points, amplitude


def _relative(amplitude: Array, mean: float) -> Array:
    return np.maximum(amplitude / mean, LEAST_AMPLITUDE)


def _similarity(
    contacts: Contacts, cells: Array, widths: list[Array]
) -> tuple[tuple[TileModel, ...], Array]:
    """Each chromosome's tile model, and the cosines between different cells' features."""

    def of_chromosome(index: int) -> tuple[TileModel, Array]:
        pixels = cis_pixels(contacts, contacts.bins.modelled_chroms[index], cells)
        model, features = TileModel.fit(tile_counts(pixels, widths[index]), widths[index])
        return model, features @ features.T

    models, gram = [], np.zeros((len(cells), len(cells)))
    parts = thread_map(of_chromosome, range(len(widths)))
    for model, part in track(parts, "Comparing cells", len(widths)):
        models.append(model)
        gram += part
    norms = _norms(gram.diagonal())
    np.fill_diagonal(gram, 0)
    return tuple(models), gram / np.outer(norms, norms)


def _norms(squares: Array) -> Array:
    return np.sqrt(squares + 1e-3)  # a cell that equals its expectation has only rounding error


def _significant(values: Array) -> tuple[int, float]:
    """How many eigenvalues (largest first) stand above the bulk of noise, and the bulk's spread.

    Noise follows a shifted Marchenko-Pastur law, whose edge is (2 + skewness) deviations above its
    mean. The smallest eigenvalue comes from centring, and is left out.
    """
    count, spread = min(MAX_FACTORS, len(values) // 3), 0.0
    while count and len(bulk := values[count:-1]) > 2:
        spread = bulk.std() + 1e-12
        skewness = np.mean(((bulk - bulk.mean()) / spread) ** 3)
        # The edge fluctuates, and a bulk of few values tells its own spread poorly.
        margin = EDGE_MARGIN + len(bulk) ** (-2 / 3) + (SMALL_BULK / len(bulk)) ** 2
        if values[count - 1] > bulk.mean() + margin * spread * (2 + max(skewness, 0)):
            return count, spread
        count -= 1
    return 0, spread


def _refine(
    tiles: tuple[TileModel, ...], loadings: Array, contacts: Contacts, cells: Array, own: Array
) -> tuple[Array, Array, Array]:
    """One power iteration over all cells, from the reference cells' loadings."""
    points, _, loadings = _sweep(tiles, loadings, contacts, cells, own)
    own, strengths, rotation = np.linalg.svd(points, full_matrices=False)
    loadings = loadings @ (rotation.T / (strengths + 1e-12))
    points, amplitude, _ = _sweep(tiles, loadings, contacts, cells)
    return points - own, amplitude, loadings


def _sweep(
    tiles: tuple[TileModel, ...],
    loadings: Array | None,
    contacts: Contacts,
    cells: Array,
    own: Array | None = None,
) -> tuple[Array, Array, Array]:
    """Go once through the cells, in blocks. Returns points, amplitudes and new loadings.

    `own` is each cell's weight in `loadings`. Without loadings, it stands for the points.
    """
    n_features = sum(model.share.size for model in tiles)
    size = max(8, BLOCK_ELEMENTS // n_features)
    blocks = [slice(first, first + size) for first in range(0, len(cells), size)]

    def of_block(block: slice) -> tuple[Array, Array, Array | float]:
        features, amplitude = _unit_features(tiles, contacts, cells[block])
        if own is None:
            return features @ np.asarray(loadings, np.float32), amplitude, 0.0
        points = own[block] if loadings is None else features @ loadings - own[block]
        return points, amplitude, features.T @ points.astype(np.float32)

    points, amplitudes, new_loadings = [], [], np.zeros((1, 1))
    for point, amplitude, part in track(thread_map(of_block, blocks), "Placing cells", len(blocks)):
        points.append(point)
        amplitudes.append(amplitude)
        new_loadings = new_loadings + part
    return np.vstack(points, dtype=float), np.hstack(amplitudes, dtype=float), new_loadings


def _unit_features(
    tiles: tuple[TileModel, ...], contacts: Contacts, cells: Array
) -> tuple[Array, Array]:
    chromosomes = zip(tiles, contacts.bins.modelled_chroms, strict=True)
    parts = [model.features(cis_pixels(contacts, chrom, cells)) for model, chrom in chromosomes]
    features = np.hstack([features for features, _ in parts])
    norms = _norms(np.einsum("kf,kf->k", features, features))
    features /= norms[:, None]
    return features, sum(strength for _, strength in parts) / norms
