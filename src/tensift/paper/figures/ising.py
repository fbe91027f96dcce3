"""Figures of the Ising paper's simulations, each drawn from its table."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tensift.figures.style import GREY
from tensift.paper.figures.curves import (
    OPEN,
    curve,
    legend_below,
    log_x,
    panels,
    powers_of_ten,
    series,
    share_y,
)
from tensift.paper.tables import select

METHODS: dict[str, dict[str, Any]] = {
    "paper": {"label": "Lasso, λ by BIC", **series(0)},
    "hindsight": {"label": "Lasso, λ in hindsight", **series(2)},
    "default": {"label": "Tensift's default", **series(1), **OPEN},
}
RECOVERED = "Exact recovery (share of runs)"


def ising_recovery(table: pd.DataFrame) -> Figure:
    shapes = table.groupby(["order", "nodes", "degree"])
    orders = table["order"].nunique()
    figure, axes = panels(orders, len(shapes) // orders, sharex=True, sharey=True)
    for ax, ((order, nodes, degree), rows) in zip(axes.flat, shapes, strict=True):
        _by_method(ax, rows, "samples", markersize=2.5)
        ax.set_title(f"k = {order}\np = {nodes}, d = {degree}", fontsize=8)
        log_x(ax, [200, 1000, 5000])
        ax.tick_params(labelsize=7.5)
    for ax in axes[:, 0]:
        share_y(ax, RECOVERED)
    for ax in axes[-1]:
        ax.set_xlabel("Samples n")
    legend_below(figure, 3)
    return figure


def ising_scaling(table: pd.DataFrame) -> Figure:
    figure, axes = panels(2, 3, sharex="row", sharey=True)
    for row, (order, rows) in zip(axes, table.groupby("order"), strict=True):
        for ax, (method, style) in zip(row, METHODS.items(), strict=True):
            shapes = select(rows, method=method).groupby(["nodes", "degree"])
            for index, ((nodes, degree), own) in enumerate(shapes):
                label = f"p = {nodes}, d = {degree}"
                curve(ax, own, "scaled_samples", label=label, markersize=2.5, **series(index))
            ax.set_title(f"{style['label']}; k = {order}", fontsize=8)
            ax.set(xscale="log", xlabel="n / ((k!)⁸ d³ log C(p−1, k−1))")
            powers_of_ten(ax.xaxis)
        share_y(row[0], RECOVERED)
    legend_below(figure, 5)
    return figure


def _by_method(ax: Axes, rows: pd.DataFrame, x: str, **changes: Any) -> None:
    for method, style in METHODS.items():
        curve(ax, select(rows, method=method), x, **style | changes)


def ising_incoherence(table: pd.DataFrame) -> Figure:
    figure, (conditions, *by_size) = panels(1, 3)
    incoherence = select(table, measure="incoherence")
    curve(conditions, incoherence, "weight", color="black", marker="o")
    conditions.axhline(1, color=GREY, linestyle=":", label="Limit of the theory")
    conditions.set(xlabel="Coupling w", ylabel="Incoherence", ylim=(0, None))
    recovery = select(table, measure="recovery")
    recovery = recovery.assign(
        incoherence=recovery["weight"].map(incoherence.set_index("weight")["mean"])
    )
    for ax, (samples, rows) in zip(by_size, recovery.groupby("samples"), strict=True):
        _by_method(ax, rows, "incoherence")
        ax.axvline(1, color=GREY, linestyle=":")
        ax.set(title=f"n = {samples:,}", xlabel="Incoherence")
        share_y(ax, RECOVERED)
    legend_below(figure, 4)
    return figure


def ising_network(table: pd.DataFrame) -> Figure:
    figure, (mixing, precision, recall) = panels(1, 3)
    for measure, label, style in (
        ("memory of the slowest user", "Slowest user", {"color": "black", "marker": "^"}),
        ("mean memory", "Mean over users", {"color": "black", "marker": "v", **OPEN}),
        ("slowest by chance", "Slowest by chance", {"color": GREY, "linestyle": ":"}),
    ):
        curve(mixing, select(table, measure=measure), "sweeps", label=label, **style)
    log_x(mixing, table["sweeps"].dropna())
    mixing.set(xlabel="Lag (Gibbs sweeps)", ylabel="Autocorrelation")
    table = table.assign(degree=(table["least_degree"] * table["most_degree"]) ** 0.5)
    for ax, measure in ((precision, "precision"), (recall, "recall")):
        _by_method(ax, select(table, measure=measure), "degree")
        least, most = table["least_degree"].min(), table["most_degree"].max()
        log_x(ax, [4**power for power in range(10) if least <= 4**power <= most])
        ax.set(xlim=(0.9 * least, 1.1 * most), xlabel="Degree (largest in triangle)")
        share_y(ax, f"Signed {measure}")
    users, triangles, samples = table.loc[0, ["users", "triangles", "samples"]]
    figure.suptitle(f"{users:,} users in {triangles:,} triangles; n = {samples:,}", fontsize=10)
    legend_below(figure, 3)
    return figure


DRAWERS = {
    draw.__name__: draw
    for draw in (ising_recovery, ising_scaling, ising_incoherence, ising_network)
}
