"""Chooses and computes what the figures of a fit show."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from tensift.containers.contacts import Contacts
from tensift.figures.hic_cells import CYCLE, convergence_figure, depth_figure, embedding_figure
from tensift.figures.hic_maps import Window, cluster_maps_figure, denoising_figure
from tensift.figures.panels import short
from tensift.hic.outputs.cell_table import Metadata, as_measurements, column_of
from tensift.hic.outputs.map_plan import bin_width
from tensift.wording import counted
from tensift.zits.bands import modelled_pairs
from tensift.zits.default.model import DefaultParameters
from tensift.zits.maps import cell_maps, cluster_maps, to_dense
from tensift.zits.mixture import one_hot
from tensift.zits.model import FittedModel
from tensift.zits.quality import Quality

Floats = NDArray[np.floating]

MOST_COLUMNS, MOST_CLUSTERS = 6, 12
CLUSTER_BINS, CELL_BINS = 100, 50
MOST_UNFOLDED = 3000  # cells
LEAST_APART = 0.9  # the share of each cluster that is nearest to its own centre in two factors


def fit_figures(
    contacts: Contacts,
    model: FittedModel,
    metadata: Metadata,
    first_columns: list[str | None],
    depth_factor: float | None = None,
) -> Iterator[tuple[str, Figure]]:
    """The figures by name, one at a time. `first_columns` are shown before the user's others."""
    depth = model.depths.total.astype(np.int64)
    columns = _columns(metadata, contacts.cells, first_columns)
    if np.isfinite(model.traits.cycle).any():
        columns = {CYCLE: model.traits.cycle} | columns
    marked = {"doublet": model.doublets, "novel": model.novel}
    unfolded = _unfolded(model)
    yield (
        "embedding",
        embedding_figure(model.embedding, unfolded, model.labels, depth, columns, marked),
    )
    yield "cluster_maps", _clusters(model)
    yield "denoising", _cells(contacts, model, depth, depth_factor)
    measures = Quality.of(contacts).measures | {"doublet_score": model.traits.doublet_score}
    yield (
        "depth",
        depth_figure(depth, model.labels, model.confidence, *distance_curves(model), measures),
    )
    yield "convergence", convergence_figure(model.loss, model.loss_name, model.converged)


def _unfolded(model: FittedModel) -> Floats | None:
    """A t-SNE of a sample of the cells, if the first two factors do not show the clusters."""
    members, first = one_hot(model.labels, model.n_clusters), model.embedding[:, :2]
    sizes = members.sum(axis=0)
    if (
        np.count_nonzero(sizes) < 3
        or len(first) < 20
        or not isinstance(model.parameters, DefaultParameters)
    ):
        return None
    centres = (members.T @ first)[sizes > 0] / sizes[sizes > 0, None]
    nearest = one_hot(np.linalg.norm(first[:, None] - centres, axis=2).argmin(axis=1), len(centres))
    agreed = (nearest * members[:, sizes > 0]).sum(axis=0)
    if np.all(agreed >= LEAST_APART * np.maximum(sizes[sizes > 0], nearest.sum(axis=0))):
        return None
    from sklearn.manifold import TSNE

    shown = np.random.default_rng(0).permutation(len(first))[:MOST_UNFOLDED]
    points = model.parameters.whitened(model.states[shown], model.batch[shown])
    unfolded = np.full(first.shape, np.nan)
    tsne = TSNE(perplexity=min(30, len(shown) / 5), max_iter=400, random_state=0, n_jobs=1)
    unfolded[shown] = tsne.fit_transform(points)
    return unfolded


def distance_curves(model: FittedModel) -> tuple[Floats, Floats]:
    """Distances in bp, and each cluster's mean share of a cell's contacts for one pair of bins."""
    bins, edges = model.bins, model.distance_edges
    pairs = np.zeros(edges[-1])
    for chrom in bins.modelled_chroms:
        mappable = bins.mappable[bins.span(chrom)]
        # The autocorrelation counts the mappable pairs at each distance.
        spectrum = np.abs(np.fft.rfft(mappable, 2 * len(mappable))) ** 2
        own = np.fft.irfft(spectrum)[: min(len(mappable), len(pairs))].round()
        pairs[: len(own)] += own
    in_band = np.add.reduceat(pairs, edges[:-1])
    profile = model.distance_profile
    shares = profile / np.maximum(profile.sum(axis=1, keepdims=True), 1) / np.maximum(in_band, 1)
    members = model.labels == np.arange(model.n_clusters)[:, None]
    curves = members @ shares / np.maximum(members.sum(axis=1, keepdims=True), 1)
    return np.sqrt(edges[:-1] * (edges[1:] - 1.0)) * bin_width(bins), curves


def _columns(metadata: Metadata, cells: tuple[str, ...], first: list[str | None]) -> dict[str, Any]:
    """The user's columns that colours can show: neither constant, nor a name for each cell."""
    shown = {}
    for name in dict.fromkeys([*(name for name in first if name and name in metadata), *metadata]):
        texts = column_of(metadata, name, cells)
        numbers = None if name in first else as_measurements(texts)
        if name in first or numbers is not None or 1 < len(set(texts)) < len(texts):
            shown[name] = texts if numbers is None else numbers
    return dict(list(shown.items())[:MOST_COLUMNS])


def _window(model: FittedModel, most_bins: int) -> tuple[Window, slice, NDArray[np.bool_]]:
    """The most mappable stretch of the longest chromosome, its bins, and its modelled pairs."""
    bins = model.bins
    chrom = max(bins.modelled_chroms, key=lambda name: bins.mappable[bins.span(name)].sum())
    span = bins.span(chrom)
    mappable = bins.mappable[span]
    size = min(most_bins, len(mappable), model.max_distance + 1)
    first = int(np.convolve(mappable, np.ones(size), "valid").argmax())
    rows = slice(first, first + size)
    window = Window(chrom, bins.start[span][first], bins.end[span][rows][-1])
    return window, rows, modelled_pairs(mappable[rows], size - 1)


def _square(bands: Floats, modelled: NDArray[np.bool_]) -> Floats:
    return to_dense(np.where(modelled, bands, np.nan))


def _clusters(model: FittedModel) -> Figure:
    window, rows, modelled = _window(model, CLUSTER_BINS)
    bands = cluster_maps(model, window.chrom, modelled.shape[1] - 1)[:, rows] * modelled
    # Scaling each diagonal to its sum leaves structure, without depth and distance decay.
    tiny = np.finfo(np.float32).tiny
    logs = np.log2(np.maximum(bands / np.maximum(bands.sum(axis=1, keepdims=True), tiny), tiny))
    ratios = logs - logs.mean(axis=0)
    sizes = np.bincount(model.labels[model.labels >= 0], minlength=model.n_clusters).tolist()
    titles = [f"Cluster {label} ({counted(size, 'cell')})" for label, size in enumerate(sizes)]
    maps, ratios = (_square(values[:MOST_CLUSTERS], modelled) for values in (bands, ratios))
    return cluster_maps_figure(window, titles[:MOST_CLUSTERS], maps, ratios)


def _cells(
    contacts: Contacts, model: FittedModel, depth: NDArray[np.int64], depth_factor: float | None
) -> Figure:
    window, rows, modelled = _window(model, CELL_BINS)
    ranks = np.unique(np.round(np.array([0.1, 0.5, 0.9]) * (len(depth) - 1)).astype(int))
    cells = np.argsort(depth, kind="stable")[ranks].tolist()
    fitted = cell_maps(model, contacts, window.chrom, cells, modelled.shape[1] - 1, depth_factor)
    maps = {
        name: _square(getattr(fitted, name)[:, rows], modelled)
        for name in ("observed", "denoised", "imputed", "false_zero")
    }
    titles = [
        f"{short(contacts.cells[cell], 32)}\n{counted(depth[cell], 'contact')} used"
        for cell in cells
    ]
    return denoising_figure(window, titles, maps)
