"""What the figures of the papers' experiments share: lettered panels and curves with error bars."""

from string import ascii_lowercase
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator

from tensift.figures.style import PALETTE

WIDTH = 7.2  # inches: a journal's full page
ROW_HEIGHT = 2.35
MARKERS = "osD^vP"
OPEN: dict[str, Any] = {"linestyle": "--", "markerfacecolor": "white"}


def panels(rows: int, columns: int, **sharing: Any) -> tuple[Figure, np.ndarray]:
    """A page-wide grid of axes, lettered in reading order, with room for a legend below."""
    figure = Figure(figsize=(WIDTH, ROW_HEIGHT * rows + 0.5), layout="constrained")
    axes = figure.subplots(rows, columns, **sharing)
    for letter, ax in zip(ascii_lowercase, axes.flat, strict=False):
        ax.set_title(letter, loc="left", fontweight="bold")
    return figure, axes


def series(index: int) -> dict[str, Any]:
    """A colour and a marker, so that a series can be told apart in grey print too."""
    return {"color": PALETTE[index], "marker": MARKERS[index]}


def curve(ax: Axes, rows: pd.DataFrame, x: str, **style: Any) -> None:
    """The rows' `mean` against a column, with bars from `low` to `high`."""
    if rows.empty:
        return
    rows = rows.sort_values(x)
    errors = [rows["mean"] - rows["low"], rows["high"] - rows["mean"]]
    look = {"markersize": 3.5, "linewidth": 1.2, "elinewidth": 0.6} | style
    ax.errorbar(rows[x], rows["mean"], np.clip(errors, 0, None), **look)


def log_x(ax: Axes, ticks: Any) -> None:
    """A logarithmic x axis, labelled in plain numbers."""
    ax.set_xscale("log")
    ticks = sorted(set(ticks))
    ax.set_xticks(ticks, [f"{tick:,g}" for tick in ticks])
    ax.xaxis.set_minor_locator(NullLocator())


def share_y(ax: Axes, label: str) -> None:
    ax.set(ylim=(-0.04, 1.04), ylabel=label)


def legend_below(figure: Figure, columns: int, **style: Any) -> None:
    """One legend for all panels, with each label once."""
    handles = {}
    for ax in figure.axes:
        own, labels = ax.get_legend_handles_labels()
        handles.update(zip(labels, own, strict=True))
    figure.legend(
        handles.values(),
        handles,
        loc="outside lower center",
        ncols=columns,
        handlelength=2.6,
        **style,
    )
