"""Along a chromosome: maps of clusters, maps of cells before and after, and scores of groups."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from numpy.typing import NDArray

from tensift.figures.panels import CompactGrid, colour_bar, short

Floats = NDArray[np.floating]

LEFT_OUT = "#DDDDDD"


@dataclass(frozen=True)
class Window:
    chrom: str
    start: int  # bp
    end: int


def cluster_maps_figure(
    window: Window, titles: Sequence[str], maps: Floats, ratios: Floats
) -> Figure:
    """Each cluster's map above the diagonal, and its log2 ratio to all below. NaN is grey."""
    across = len(titles) if len(titles) <= 4 else 3 if len(titles) in (5, 6, 9) else 4
    grid = CompactGrid(
        -(-len(titles) // across), across, (1.9, 1.9), (0.2, 0.4), (0.65, 1, 0.5, 0.3)
    )
    counts = count_colours(maps)
    reach = np.quantile(np.abs(ratios[np.isfinite(ratios)]), 0.99) if len(titles) > 1 else 0
    changes = colours_of("RdBu_r", Normalize(-max(reach, 0.1), max(reach, 0.1)))
    below = np.tri(maps.shape[-1], k=-1, dtype=bool)
    for place, title in enumerate(titles):
        picture = painted(counts, maps[place])
        if len(titles) > 1:
            picture[below] = painted(changes, ratios[place])[below]
        show_map(grid, place, title, window, picture, at_bottom=place + across >= len(titles))
    left, top = grid.width - 0.85, grid.height - grid.margins[3]
    height = 0.85 if grid.rows == 1 else 1.5
    colour_bar(grid.box(left, top - height, 0.1, height), counts, "Intensity")
    if len(titles) > 1:
        colour_bar(grid.box(left, top - 2 * height - 0.2, 0.1, height), changes, "log2 ratio")
    return grid.figure


def denoising_figure(window: Window, titles: Sequence[str], maps: Mapping[str, Floats]) -> Figure:
    """A column for each cell, from `observed`, `denoised`, `imputed` and `false_zero` maps."""
    grid = CompactGrid(2, len(titles), (2.3, 2.3), (0.2, 0.2), (0.65, 1, 0.5, 0.45))
    counts = count_colours(maps["denoised"])
    chances = colours_of("Purples", Normalize(0, 1))
    below = np.tri(maps["observed"].shape[-1], k=-1, dtype=bool)[..., None]
    rows = (
        (("Denoised", maps["denoised"], counts), ("Observed", maps["observed"], counts)),
        (("Imputed", maps["imputed"], counts), ("False zeros", maps["false_zero"], chances)),
    )
    backing = {"boxstyle": "round,pad=0.2", "fc": "white", "ec": "none", "alpha": 0.85}
    for row, halves in enumerate(rows):
        for cell, title in enumerate(titles):
            upper, lower = (painted(colours, values[cell]) for _, values, colours in halves)
            picture, place = np.where(below, lower, upper), row * len(titles) + cell
            axes = show_map(grid, place, "" if row else title, window, picture, at_bottom=row == 1)
            style: dict[str, Any] = {"transform": axes.transAxes, "fontsize": 8, "bbox": backing}
            axes.text(0.97, 0.97, halves[0][0], ha="right", va="top", **style)
            axes.text(0.03, 0.03, halves[1][0], **style)
    for row, (colours, label) in enumerate(
        [(counts, "Contacts"), (chances, "Probability that a zero is false")]
    ):
        bottom = grid.corner(row * len(titles))[1]
        colour_bar(grid.box(grid.width - 0.85, bottom + 0.3, 0.1, 1.7), colours, label)
    return grid.figure


def count_colours(counts: Floats) -> ScalarMappable:
    positive = counts[counts > 0]
    low, high = np.quantile(positive, [0.02, 0.995]) if len(positive) else (0.1, 1)
    return colours_of("YlOrRd", LogNorm(np.clip(low, high / 1e4, high / 10), high))


def colours_of(name: str, norm: Normalize) -> ScalarMappable:
    return ScalarMappable(norm, colormaps[name].with_extremes(bad=LEFT_OUT))


def painted(colours: ScalarMappable, values: Floats) -> NDArray[np.uint8]:
    picture = colours.to_rgba(values, bytes=True)[..., :3].copy()
    if isinstance(colours.norm, LogNorm):
        picture[values == 0] = 255
    return picture


def show_map(
    grid: CompactGrid,
    place: int,
    title: str,
    window: Window,
    picture: NDArray[np.uint8],
    at_bottom: bool,
) -> Axes:
    axes = grid.panel(place, title)
    start, end = window.start / 1e6, window.end / 1e6
    axes.imshow(picture, extent=(start, end, end, start), interpolation="none", aspect="auto")
    axes.spines[:].set_visible(True)
    for axis, labelled in ((axes.xaxis, at_bottom), (axes.yaxis, place % grid.columns == 0)):
        axis.set_label_text(f"{window.chrom} (Mb)")
        axis.set_visible(labelled)
    return axes


def tracks_figure(
    chrom: str,
    edges: NDArray[np.int64],
    scores: dict[str, NDArray[np.float64]],
    colours: Mapping[str, str],
    marked: Sequence[tuple[int, int]],
    label: str,
) -> Figure:
    """One row for each group, on one scale, with the `marked` regions (in bp) shaded."""
    height = max(0.6, 1.8 / len(scores))
    grid = CompactGrid(len(scores), 1, (6.2, height), (0, 0.12), (0.7, 1.4, 0.5, 0.15))
    known = np.abs(np.concatenate([score[np.isfinite(score)] for score in scores.values()]))
    reach = 1.05 * known.max(initial=0.1)
    for place, (group, score) in enumerate(scores.items()):
        axes = grid.panel(place)
        axes.stairs(np.nan_to_num(score), edges / 1e6, fill=True, color=colours[group], lw=0)
        for start, end in marked:
            axes.axvspan(start / 1e6, end / 1e6, color="#DDDDDD", lw=0, zorder=0)
        inside: dict[str, Any] = {"transform": axes.transAxes, "va": "center"}
        axes.text(1.015, 0.5, short(group, 20), **inside)
        if np.isnan(score).all():
            axes.text(0.5, 0.5, "Too few bins with enough contacts", ha="center", **inside)
        axes.set(xlim=edges[[0, -1]] / 1e6, ylim=(-reach, reach), xlabel=f"{chrom} (Mb)")
        axes.locator_params(axis="y", nbins=2, min_n_ticks=3)
        axes.locator_params(axis="x", nbins=8)
        axes.xaxis.set_visible(place == len(scores) - 1)
    grid.figure.supylabel(label, fontsize=9, x=0.01, y=0.5 + 0.175 / grid.height)
    return grid.figure
