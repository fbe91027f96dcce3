"""A score along a chromosome, for each group of cells."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import NDArray

from tensift.figures.panels import CompactGrid, short
from tensift.figures.style import NEGATIVE, POSITIVE


def tracks_figure(
    chrom: str,
    edges: NDArray[np.int64],
    scores: dict[str, NDArray[np.float64]],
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
        filled = np.nan_to_num(score)
        for values, colour in ((filled.clip(min=0), POSITIVE), (filled.clip(max=0), NEGATIVE)):
            axes.stairs(values, edges / 1e6, fill=True, color=colour, lw=0)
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
