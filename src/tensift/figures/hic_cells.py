"""Figures of the cells and the fit: the embedding, depth and distance, and convergence."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from tensift.figures.panels import (
    CompactGrid,
    colour_bar,
    colour_of,
    group_colours,
    log_ticks,
    short,
)
from tensift.figures.style import GREY

Floats = NDArray[np.floating]
Labels = NDArray[np.integer]

CYCLE = "Cell cycle, from mitosis"
MOST_VALUES = 10  # of one column, each with a colour of its own
MOST_VECTOR_POINTS = 2000  # more would make a PDF slow to open
_QUALITY_PANELS = (
    ("Ranges of cis contacts", "short_range_share", "mitotic_share"),
    ("Quality of the library", "trans_share", "duplicate_rate"),
    ("Doublets", "depth", "doublet_score"),
)
_AXES = {
    "short_range_share": "Share under 2 Mb",
    "mitotic_share": "Share of 2 to 12 Mb",
    "trans_share": "Share of trans contacts",
    "duplicate_rate": "Rate of duplicates",
    "depth": "Contacts used",
    "doublet_score": "Probability of a doublet",
}


def embedding_figure(
    embedding: Floats,
    unfolded: Floats | None,
    labels: Labels,
    depth: Labels,
    columns: Mapping[str, Any],
    marked: Mapping[str, NDArray[np.bool_] | None],
) -> Figure:
    """The first two axes, or else `unfolded`, by cluster, depth, and each column."""
    panels = 2 + (unfolded is not None) + len(columns)
    across = 2 if panels in (2, 4) else 3
    grid = CompactGrid(
        -(-panels // across), across, (2.1, 2.1), (1.9, 0.85), (0.75, 1.35, 0.5, 0.3)
    )
    places = iter(range(panels))
    points, prefix = embedding[:, :2], "z"

    def panel(title: str) -> tuple[Axes, int]:
        axes = grid.panel(place := next(places), short(title, 36))
        axes.set(xlabel=f"{prefix}1", ylabel=f"{prefix}2")
        if len(embedding) > 1 and not np.ptp(embedding, axis=0).any():
            axes.text(
                0.5, 0.75, "All cells share one position", ha="center", transform=axes.transAxes
            )
        return axes, place

    _by_cluster(panel("Cluster")[0], points, labels, marked)
    if unfolded is not None:
        points, prefix = unfolded, "t-SNE "
        _by_cluster(panel("Cluster, from all factors")[0], points, labels, marked)
    _by_number(grid, *panel("Contacts used"), points, np.maximum(depth, 1), LogNorm())
    for name, values in columns.items():
        if name == CYCLE:
            _by_number(grid, *panel(name), points, values, Normalize(0, 1), "twilight_shifted")
        elif isinstance(values, np.ndarray):
            _by_number(grid, *panel(name), points, values, Normalize())
        else:
            _by_text(panel(name)[0], points, values)
    return grid.figure


def depth_figure(
    depth: Labels,
    labels: Labels,
    confidence: Floats,
    distances: Floats,
    curves: Floats,
    measures: Mapping[str, Floats],
) -> Figure:
    """`curves` holds each cluster's contact probability at `distances`, which are in bp."""
    grid = CompactGrid(2, 3, (2.4, 2.1), (0.85, 0.85), (0.75, 0.25, 0.5, 0.3))
    depth = np.maximum(depth, 1)
    _depth_by_cluster(grid.panel(0, "Depth"), depth, labels)

    axes = grid.panel(1, "Confidence against depth")
    _scatter(axes, np.column_stack([depth, confidence]), _colours(labels))
    axes.set(xscale="log", xlabel="Contacts used", ylabel="Confidence in cluster", ylim=(0, 1.05))
    log_ticks(axes.xaxis)

    axes = grid.panel(2, "Contacts against distance")
    for label, curve in enumerate(curves):
        seen = curve > 0
        axes.plot(distances[seen] / 1e6, curve[seen] * 1e6, ".-", c=colour_of(label), lw=1, ms=2.5)
    axes.set(xscale="log", yscale="log", xlabel="Distance (Mb)")
    axes.set_ylabel("Contacts per bin pair (per million)")
    log_ticks(axes.xaxis)
    log_ticks(axes.yaxis)

    for place, (title, across, up) in enumerate(_QUALITY_PANELS, start=3):
        axes, x = grid.panel(place, title), depth if across == "depth" else measures[across]
        _scatter(axes, np.column_stack([x, measures[up]]), _colours(labels))
        axes.set(xlabel=_AXES[across], ylabel=_AXES[up])
        if across == "depth":
            axes.set(xscale="log", xlim=(depth.min() / 1.2, depth.max() * 1.2), ylim=(-0.03, 1.03))
            log_ticks(axes.xaxis)
        else:
            axes.set(**({} if up == "mitotic_share" else {"xlim": (-0.03, 1), "ylim": (-0.03, 1)}))
    return grid.figure


def convergence_figure(loss: Floats, name: str, converged: bool) -> Figure:
    grid = CompactGrid(1, 1, (3.6, 2.4), (0, 0), (1.05, 0.3, 0.5, 0.3))
    axes = grid.panel(0, "The fit converged" if converged else "The fit stopped before converging")
    axes.plot(np.arange(1, len(loss) + 1), loss, marker="o" if len(loss) <= 40 else "", ms=3)
    axes.set(xlabel="Iteration", ylabel=name)
    axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    axes.ticklabel_format(axis="y", useOffset=False, style="plain")
    return grid.figure


def _depth_by_cluster(axes: Axes, depth: Labels, labels: Labels) -> None:
    clusters = np.unique(labels[labels >= 0])
    jitter = np.random.default_rng(0).uniform(-0.3, 0.3, len(labels))
    _scatter(axes, np.column_stack([labels + jitter, depth]), _colours(labels))
    medians = [np.median(depth[labels == label]) for label in clusters]
    axes.hlines(medians, clusters - 0.4, clusters + 0.4, color="black", lw=1.2)
    axes.set(yscale="log", xlabel="Cluster", ylabel="Contacts used")
    axes.set_xlim(-0.6, labels.max() + 0.6)
    axes.xaxis.set_major_locator(MaxNLocator(11, integer=True, min_n_ticks=1))
    log_ticks(axes.yaxis)


def _by_cluster(
    axes: Axes, points: Floats, labels: Labels, marked: Mapping[str, NDArray[np.bool_] | None]
) -> None:
    _scatter(axes, points, _colours(labels))
    for row, ((name, cells), marker) in enumerate(zip(marked.items(), "x+", strict=False)):
        if cells is not None and cells.any():
            axes.plot(*points[cells].T, marker, color="black", ms=4, mew=0.6)
            sign = marker.replace("x", "×")
            axes.text(1.04, 0.07 * row, f"{sign} {name}", fontsize=7.5, transform=axes.transAxes)
    clusters = np.unique(labels[labels >= 0])
    if len(clusters) <= MOST_VALUES:
        _legend(axes, {f"{c} (n = {(labels == c).sum():,})": colour_of(c) for c in clusters})
        return
    # Too many for colours alone to tell apart.
    backing = {"boxstyle": "round,pad=0.1", "fc": "white", "ec": "none", "alpha": 0.7}
    for label in clusters:
        x, y = np.nanmedian(points[labels == label], axis=0)
        axes.text(x, y, str(label), ha="center", va="center", fontsize=6, bbox=backing)


def _by_text(axes: Axes, points: Floats, texts: Sequence[str]) -> None:
    sizes = Counter(filter(None, texts))
    shown = [text for text, _ in sizes.most_common(MOST_VALUES)]
    colours = group_colours(shown)
    in_front = np.array([text in colours for text in texts])
    _scatter(axes, points[~in_front], GREY)
    _scatter(axes, points[in_front], np.array([colours[t] for t in texts if t in colours]))
    rest = [f"{len(sizes) - len(shown):,} more"] * (len(sizes) > len(shown))
    rest += ["blank"] * ("" in texts)
    _legend(axes, colours | ({" or ".join(rest): GREY} if rest else {}))


def _by_number(
    grid: CompactGrid,
    axes: Axes,
    place: int,
    points: Floats,
    values: NDArray[Any],
    norm: Normalize,
    colours: str = "viridis",
) -> None:
    known = np.isfinite(values)
    _scatter(axes, points[~known], GREY)
    dots = _scatter(axes, points[known], values[known], norm=norm, cmap=colours)
    left, bottom = grid.corner(place)
    colour_bar(grid.box(left + grid.size[0] + 0.1, bottom + 0.35, 0.1, grid.size[1] - 0.7), dots)


def _scatter(axes: Axes, points: Floats, colours: Any, **style: Any) -> Any:
    if not len(points):
        return None
    # In the input's order, the last batch or type would cover the others.
    order = np.random.default_rng(0).permutation(len(points))
    return axes.scatter(
        points[order, 0],
        points[order, 1],
        c=colours if isinstance(colours, str) else colours[order],
        s=np.clip(200 / np.sqrt(len(points)), 2, 16),
        linewidths=0,
        rasterized=len(points) > MOST_VECTOR_POINTS,
        **style,
    )


def _colours(labels: Labels) -> NDArray[np.str_]:
    return np.array([colour_of(label) for label in labels])


def _legend(axes: Axes, colours: Mapping[str, str]) -> None:
    """A key to the right of the panel. matplotlib's legend takes longer than the plot itself."""
    heights = 0.96 - 0.085 * np.arange(len(colours))
    where: dict[str, Any] = {"transform": axes.transAxes, "clip_on": False}
    axes.scatter(
        np.full(len(colours), 1.06), heights, s=20, c=list(colours.values()), lw=0, **where
    )
    for text, height in zip(colours, heights, strict=True):
        axes.text(1.1, height, short(text, 18), va="center", fontsize=7.5, **where)
