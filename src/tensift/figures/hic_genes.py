"""Figures with genes: a heat map of markers, and one locus in two groups."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from tensift.figures.hic_maps import Floats, Window, colours_of, count_colours, painted, show_map
from tensift.figures.panels import CompactGrid, colour_bar, colour_of, label_inches, short
from tensift.figures.style import GREY

MOST_NAMED = 6


def markers_figure(
    clusters: Sequence[str], genes: Sequence[tuple[str, int]], values: Floats
) -> Figure:
    """`values` is (clusters, genes). Each gene comes with the cluster that it is shown for."""
    names = [short(name, 14) for name, _ in genes]
    size = max(0.19 * len(genes), 1), max(0.26 * len(clusters), 0.9)
    grid = CompactGrid(
        1, 1, size, (0, 0), (0.3 + label_inches(clusters), 1, 0.25 + label_inches(names), 0.3)
    )
    axes, reach = grid.panel(0), max(float(abs(values).max()), 1)
    colours = colours_of("RdBu_r", Normalize(-reach, reach))
    axes.imshow(painted(colours, values), aspect="auto", interpolation="none")
    axes.set_xticks(range(len(genes)), names, rotation=90, style="italic")
    axes.set_yticks(range(len(clusters)), map(short, clusters))
    for label, text in enumerate(axes.get_yticklabels()):
        text.set(color=colour_of(label), weight="bold")
    above: dict[str, Any] = {"transform": axes.get_xaxis_transform(), "clip_on": False}
    for place, (_, cluster) in enumerate(genes):
        axes.plot(
            [place - 0.5, place + 0.5],
            [1.06] * 2,
            lw=4,
            c=colour_of(cluster),
            solid_capstyle="butt",
            **above,
        )
    axes.set_xlim(-0.5, len(genes) - 0.5)
    colour_bar(grid.box(grid.width - 0.85, grid.margins[2], 0.1, size[1]), colours, "Activity (SD)")
    return grid.figure


def locus_figure(
    window: Window,
    groups: Mapping[str, str],
    maps: Floats,
    region: tuple[int, int],
    genes: Sequence[tuple[str, int, int]],
) -> Figure:
    """`groups` has two names with their colours, and `maps` their contacts and the log2 ratio."""
    foot = 1.25 * bool(genes)
    grid = CompactGrid(1, 2, (2.8, 2.8), (1.05, 0), (0.65, 0.95, 0.5 + foot, 0.3))
    counts = count_colours(maps[:2])
    reach = max(float(np.nanmax(abs(maps[2]))), 0.1)
    changes = colours_of("RdBu_r", Normalize(-reach, reach))
    below = np.tri(maps.shape[-1], k=-1, dtype=bool)
    panels = (
        (
            "Observed contacts",
            painted(counts, np.where(below, maps[1], maps[0])),
            counts,
            "Contacts",
        ),
        (
            " over ".join(short(name, 20) for name in groups),
            painted(changes, maps[2]),
            changes,
            "log2 ratio",
        ),
    )
    for place, (title, picture, colours, label) in enumerate(panels):
        axes = show_map(grid, place, title, window, picture, at_bottom=not genes)
        for edge in np.divide(region, 1e6):
            axes.axvline(edge, c="black", lw=0.6, ls=":")
            axes.axhline(edge, c="black", lw=0.6, ls=":")
        left, bottom = grid.corner(place)
        colour_bar(grid.box(left + 2.9, bottom + 0.5, 0.1, 1.8), colours, label)
        if genes:
            _gene_track(grid.box(left, 0.5, 2.8, foot - 0.08), window, region, genes)
    first, backing = grid.figure.axes[0], {"boxstyle": "round,pad=0.2", "fc": "white", "ec": "none"}
    for (name, colour), at, sides in zip(
        groups.items(), (0.97, 0.03), (("right", "top"), ("left", "bottom")), strict=False
    ):
        first.text(
            at,
            at,
            short(name),
            c=colour,
            ha=sides[0],
            va=sides[1],
            weight="bold",
            size=8,
            bbox=backing,
            transform=first.transAxes,
        )
    return grid.figure


def _gene_track(
    axes: Axes, window: Window, region: tuple[int, int], genes: Sequence[tuple[str, int, int]]
) -> None:
    """All genes in one row, and below it the region's longest, each with its name."""
    axes.hlines([0] * len(genes), *np.array([gene[1:] for gene in genes]).T / 1e6, color=GREY, lw=4)
    inside = [gene for gene in genes if gene[1] < region[1] and gene[2] > region[0]]
    longest = sorted(inside, key=lambda gene: gene[1] - gene[2])[:MOST_NAMED]
    for row, (name, start, end) in enumerate(sorted(longest, key=lambda gene: gene[1]), start=1):
        axes.plot([start / 1e6, end / 1e6], [row] * 2, c="black", lw=3, solid_capstyle="projecting")
        on_left = start + end > window.start + window.end
        at, text = (start, f"{short(name)}  ") if on_left else (end, f"  {short(name)}")
        axes.text(
            at / 1e6,
            row,
            text,
            ha="right" if on_left else "left",
            va="center",
            size=7,
            style="italic",
        )
    axes.axvspan(*np.divide(region, 1e6), color="#EEEEEE", lw=0, zorder=0)
    axes.set(xlim=(window.start / 1e6, window.end / 1e6), ylim=(MOST_NAMED + 0.7, -0.7), yticks=[])
    axes.set(xlabel=f"{window.chrom} (Mb)", ylabel="Genes")
