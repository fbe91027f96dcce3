"""What the figures of the papers' experiments share: lettered panels and curves with error bars."""

from string import ascii_lowercase
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter, NullLocator

from tensift.figures.style import PALETTE

WIDTH = 7.2  # inches: a journal's full page
MARKERS = "osD^vP"
RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
OPEN: dict[str, Any] = {"linestyle": "--", "markerfacecolor": "white"}


def panels(
    rows: int, columns: int, height: float = 2.3, **sharing: Any
) -> tuple[Figure, np.ndarray]:
    """A page-wide grid of axes, lettered in reading order, with room for a legend below."""
    figure = Figure(figsize=(WIDTH, height * rows + 0.5), layout="constrained")
    figure.get_layout_engine().set(w_pad=0.06, h_pad=0.05)  # type: ignore[union-attr, call-arg]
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
    look: dict[str, Any] = {"markersize": 3.5, "linewidth": 1.2, "elinewidth": 0.6} | style
    ax.errorbar(rows[x], rows["mean"], np.clip(errors, 0, None), **look)


def log_x(ax: Axes, ticks: Any) -> None:
    """A logarithmic x axis, labelled in plain numbers."""
    ax.set_xscale("log")
    ticks = sorted(set(ticks))
    ax.set_xticks(ticks, [f"{tick:,g}" for tick in ticks])
    ax.xaxis.set_minor_locator(NullLocator())


def powers_of_ten(axis: Axis) -> None:
    """Label a logarithmic axis. Matplotlib's labels need mathtext, which our style turns off."""
    axis.set_major_locator(LogLocator(numticks=7))
    axis.set_major_formatter(
        FuncFormatter(lambda value, _: "10" + f"{np.log10(value):.0f}".translate(RAISED))
    )
    axis.set_minor_formatter(NullFormatter())


def log_y(ax: Axes) -> None:
    ax.set_yscale("log")
    powers_of_ten(ax.yaxis)


def share_y(ax: Axes, label: str) -> None:
    ax.set(ylim=(-0.04, 1.04), ylabel=label)


def legend_below(figure: Figure, columns: int, **style: Any) -> None:
    """One legend for all panels, with each label once."""
    handles: dict[str, Any] = {}
    for ax in figure.axes:
        own, labels = ax.get_legend_handles_labels()
        handles.update(zip(labels, own, strict=True))
    figure.legend(
        handles.values(),
        list(handles),
        loc="outside lower center",
        ncols=columns,
        handlelength=2.6,
        fontsize=8,
        **style,
    )
