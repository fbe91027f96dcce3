"""The cells' factors Z, shared by all chromosomes: principal components of their tile residuals.

A cell's own noise is kept out of its position: the Gram matrix loses its diagonal, and a fitted
cell is projected on loadings from which its own contribution is taken.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tensift.containers.contacts import Contacts
from tensift.parallel import thread_map
from tensift.progress import track
from tensift.zits.default.copy_number import CopyNumber
from tensift.zits.default.tiles import OFFSETS, TileModel, level_widths, tile_counts
from tensift.zits.depths import Depths
from tensift.zits.likelihood import Array
from tensift.zits.mixture import Cloud
from tensift.zits.pixels import cis_pixels

MAX_FACTORS = 30
REFERENCE_CELLS = 1000  # the most cells whose Gram matrix is formed
BLOCK_ELEMENTS = 2**22
EDGE_MARGIN = 1.05
SMALL_BULK = 6
LEAST_AMPLITUDE = 1e-3
SPARE_FACTORS = 6  # at the edge of the noise, where a rare type may lie
STATE_COLUMNS = 4
CELLS_FOR_COLUMN = 15  # of either kind


@dataclass(frozen=True, eq=False)
class ProfileAxes:
    """Principal components of the distance profile, which follows the cell cycle and quality."""

    centre: Array
    loadings: Array  # (classes of distance, columns)

    @classmethod
    def fit(cls, depths: Depths, n_columns: int) -> ProfileAxes:
        roots = _root_shares(depths)
        centre = roots.mean(axis=0)
        _, strengths, axes = np.linalg.svd(roots - centre, full_matrices=False)
        kept = np.flatnonzero(strengths[:-1] > 1e-9)[:n_columns]  # the shares sum to 1
        return cls(centre, axes[kept].T * np.sqrt(len(roots)) / strengths[kept])

    def of(self, depths: Depths) -> Array:
        return (_root_shares(depths) - self.centre) @ self.loadings


def _root_shares(depths: Depths) -> Array:
    # The root makes sampling noise the same in every class (Anscombe).
    return np.sqrt((depths.by_distance + 3 / 8) / np.maximum(depths.total, 1)[:, None])


class Yardsticks(NamedTuple):
    """For each factor, what the search for clusters measures it by."""

    effect: Array  # the root mean square log ratio between maps that lie one unit apart
    noise: Array  # the variance that it would have among cells that are all alike


@dataclass(frozen=True, eq=False)
class Embedding:
    tiles: tuple[TileModel, ...]  # one for each modelled chromosome
    loadings: Array  # (tiles of all chromosomes, factors)
    copy_number: CopyNumber | None  # its factors stand first
    mean_amplitude: float
    noise_ratio: Array  # for each factor, noise over signal variance in an average cell
    noise: Array  # for each factor, the variance of noise in the points
    n_significant: int
    # Points end in columns that only the clusters use: spare factors, and then the cell's state.
    n_spare: int = 0
    profile: ProfileAxes | None = None
    strengths: Array | None = None  # the tiles' factors give cosines of Σ point × point / strength
    n_reference: int = 0

    @property
    def n_state(self) -> int:
        return self.profile.loadings.shape[1] if self.profile else 0

    @property
    def rank(self) -> int:
        return len(self.noise) - self.n_spare - self.n_state

    def project(self, contacts: Contacts, cells: Array) -> tuple[Array, Array]:
        """Points (cells, factors), and each cell's amplitude: the share of signal in its point."""
        points, amplitude, _ = _sweep(self.tiles, self.loadings, contacts, cells)
        amplitude = _relative(amplitude, self.mean_amplitude)
        return _extended(self, points, amplitude, Depths.of(contacts, cells)), amplitude

    def unexplained(self, contacts: Contacts, cells: Array) -> tuple[Cloud, Array] | None:
        """New cells along any patterns that several of them share, and that the factors lack.

        Their unit is a standard deviation of noise. Also returns its root mean square log ratio.
        """
        if self.strengths is None:
            return None
        widths = [model.widths for model in self.tiles]
        reference = _reference(widths, len(cells), np.random.default_rng(0))
        known, own, _ = _sweep(self.tiles, self.loadings, contacts, cells[reference])
        # Every new cell also shares the noise of the pooled map that it is compared with.
        pool = self.mean_amplitude * np.sqrt(self.n_reference)
        left = _similarity(contacts, cells[reference], widths, self.tiles)[1]
        left -= known / self.strengths @ known.T + np.outer(own, own) / pool**2
        np.fill_diagonal(left, 0)
        values, vectors = (part[..., ::-1] for part in np.linalg.eigh(left))
        count, noise = _significant(values)
        if not count:
            return None
        weights = vectors[:, :count]
        loadings = _sweep(self.tiles, None, contacts, cells[reference], weights)[2]
        loadings = loadings - self.loadings @ ((known / self.strengths).T @ weights)
        points, amplitude, _ = _sweep(self.tiles, loadings, contacts, cells)
        points -= np.outer(amplitude, own @ weights) / pool**2
        points[reference] = weights * values[:count]  # free of their own noise
        cosines = values[:count] * _cosine_for_effect(self.tiles, self.mean_amplitude)
        unit = noise / np.sqrt(len(reference))
        cloud = Cloud.plain(points / unit, _relative(amplitude, self.mean_amplitude))
        return cloud, unit / np.sqrt(cosines)

    def positions(self, points: Array, amplitude: Array) -> Array:
        """Posterior means: free of depth, but drawn to the middle where a cell says little."""
        shrunk = points * amplitude[:, None] / (amplitude[:, None] ** 2 + self.noise_ratio)
        return shrunk[:, : self.rank]


class Embedded(NamedTuple):
    """An embedding, and the cells that it was fitted to."""

    embedding: Embedding
    points: Array
    amplitude: Array
    yardsticks: Yardsticks


def _extended(embedding: Embedding, points: Array, amplitude: Array, depths: Depths) -> Array:
    """The tiles' factors, between those of the copy numbers and those of the distance profile."""
    if embedding.copy_number:
        points = np.hstack([embedding.copy_number.points(depths.by_chromosome, amplitude), points])
    if embedding.profile:
        points = np.hstack([points, amplitude[:, None] * embedding.profile.of(depths)])
    return points


def fit_embedding(
    contacts: Contacts,
    cells: Array,
    depths: Depths,
    rank: int | None,
    least_rank: int,
    smoothing: bool,
    rng: np.random.Generator,
) -> Embedded:
    bins = contacts.bins
    widths = [level_widths(len(bins.start[bins.span(c)]), smoothing) for c in bins.modelled_chroms]
    reference = _reference(widths, len(cells), rng)
    tiles, similarity = _similarity(contacts, cells[reference], widths)
    values, vectors = (part[..., ::-1] for part in np.linalg.eigh(similarity))
    n_significant, noise = _significant(values)
    given, rank = rank, min(rank or max(n_significant, least_rank), len(values))
    affordable = len(cells) // CELLS_FOR_COLUMN
    n_spare = (
        0 if given else np.clip(n_significant + min(SPARE_FACTORS, affordable) - rank, 0, None)
    )
    values, weights = values[: rank + n_spare], vectors[:, : rank + n_spare]

    points = weights * values
    _, amplitude, loadings = _sweep(tiles, None, contacts, cells[reference], weights)
    if len(reference) < len(cells):
        own = np.zeros((len(cells), len(values)))
        own[reference] = weights
        points, amplitude, loadings = _refine(tiles, loadings, contacts, cells, own)
    unit = 1 / (points[:, 0].std() + 1e-12)
    mean_amplitude = float(np.sqrt(np.mean(amplitude**2))) + 1e-12
    strengths = np.linalg.norm(points, axis=0) + 1e-12
    effect = 1 / (unit * np.sqrt(_cosine_for_effect(tiles, mean_amplitude) * strengths))
    points, amplitude = points * unit, _relative(amplitude, mean_amplitude)
    noise_share = noise**2 / (values**2 + 1e-12)
    # Chosen for their variance, factors near the edge hold up to four times the noise.
    strength = np.maximum(values / (noise + 1e-12), 2)
    apparent = (
        np.minimum(noise_share, 1) * (2 * strength / (strength + np.sqrt(strength**2 - 4))) ** 2
    )
    profile = ProfileAxes.fit(depths, min(STATE_COLUMNS, affordable))
    last = np.zeros(profile.loadings.shape[1])
    noise_share = np.minimum(np.concatenate([noise_share, last]), 0.5)
    embedding = Embedding(
        tiles,
        (loadings * unit).astype(np.float32),
        None,
        mean_amplitude,
        noise_ratio=_noise_ratio(noise_share),
        noise=noise_share,
        n_significant=min(n_significant, rank),
        n_spare=int(n_spare),
        profile=profile,
        n_reference=len(reference),
        strengths=strengths * unit**2,
    )
    points = _extended(embedding, points, amplitude, depths)
    variance = points.var(axis=0)
    yardsticks = Yardsticks(effect, apparent * variance[: len(apparent)])
    embedding = replace(embedding, noise=noise_share * variance + 1e-12)
    return Embedded(embedding, points, amplitude, yardsticks)


def with_copy_number(copy_number: CopyNumber, depths: Depths, tiled: Embedded) -> Embedded:
    embedding, points, amplitude, yardsticks = tiled
    first, share = copy_number.points(depths.by_chromosome, amplitude), copy_number.noise_share
    variance, bounded = first.var(axis=0), np.minimum(share, 0.5)
    embedding = replace(
        embedding,
        copy_number=copy_number,
        noise_ratio=np.r_[_noise_ratio(bounded), embedding.noise_ratio],
        noise=np.r_[bounded * variance + 1e-12, embedding.noise],
        n_significant=embedding.n_significant + len(share),
    )
    effect, noise = (
        np.pad(yardsticks.effect, (len(share), 0)),
        np.r_[share * variance, yardsticks.noise],
    )
    return Embedded(embedding, np.hstack([first, points]), amplitude, Yardsticks(effect, noise))


def _noise_ratio(noise_share: Array) -> Array:
    return noise_share / (1 - noise_share) + 1e-3


def _cosine_for_effect(tiles: tuple[TileModel, ...], mean_amplitude: float) -> float:
    """The cosine between two average cells that share a log ratio of 1 in every tile."""
    return mean_amplitude**2 / (sum(model.sensitivity for model in tiles) + 1e-12)


def _reference(widths: list[Array], n_cells: int, rng: np.random.Generator) -> Array:
    affordable = 4 * BLOCK_ELEMENTS // (OFFSETS * max(width.sum() for width in widths))
    return np.sort(rng.permutation(n_cells)[: np.clip(affordable, 200, REFERENCE_CELLS)])


def _relative(amplitude: Array, mean: float) -> Array:
    return np.maximum(amplitude / mean, LEAST_AMPLITUDE)


def _similarity(
    contacts: Contacts, cells: Array, widths: list[Array], known: tuple[TileModel, ...] = ()
) -> tuple[tuple[TileModel, ...], Array]:
    """Each chromosome's tile model, and the cosines between different cells' features."""

    def of_chromosome(index: int) -> tuple[TileModel, Array]:
        pixels = cis_pixels(contacts, contacts.bins.modelled_chroms[index], cells)
        if known:
            model, features = known[index], known[index].features(pixels)[0]
        else:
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
