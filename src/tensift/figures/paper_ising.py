"""Figures of the Ising paper's simulations, each drawn from its table."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tensift.figures.paper_curves import OPEN, curve, legend_below, log_x, panels, series, share_y
from tensift.figures.style import GREY
from tensift.paper.tables import select

METHODS = {
    "paper": "Paper's lasso (BIC)",
    "default": "Tensift's default",
    "hindsight": "Lasso, best λ in hindsight",
}
RECOVERED = "Share of runs recovered exactly"


def ising_recovery(table: pd.DataFrame) -> Figure:
    figure, axes = panels(2, 3, sharey=True)
    shapes = list(table.groupby(["nodes", "degree"]).groups)
    base_nodes, base_degree = table["nodes"].mode()[0], table["degree"].mode()[0]
    for (by_nodes, by_degree, scaled), (order, rows) in zip(
        axes, table.groupby("order"), strict=True
    ):
        _recovery_curves(by_nodes, select(rows, degree=base_degree), "samples", shapes)
        _recovery_curves(by_degree, select(rows, nodes=base_nodes), "samples", shapes)
        _recovery_curves(scaled, rows, "scaled_samples", shapes)
        for ax, fixed in ((by_nodes, f"d = {base_degree}"), (by_degree, f"p = {base_nodes}")):
            log_x(ax, [300, 1000, 3000])
            ax.set(title=f"k = {order}, {fixed}", xlabel="Samples n")
        scaled.set(xscale="log", title=f"k = {order}", xlabel="n / ((k!)⁸ d³ log C(p−1, k−1))")
        share_y(by_nodes, RECOVERED)
    for index, (nodes, degree) in enumerate(shapes):
        scaled.plot([], linestyle="", label=f"p = {nodes}, d = {degree}", **series(index))
    scaled.plot([], color="black", marker="o", markersize=4, label=METHODS["paper"])
    scaled.plot([], color="black", marker="o", markersize=4, label=METHODS["default"], **OPEN)
    legend_below(figure, 4)
    return figure


def _recovery_curves(ax: Axes, rows: pd.DataFrame, x: str, shapes: list[Any]) -> None:
    for shape, own in rows.groupby(["nodes", "degree"]):
        style = series(shapes.index(shape))
        curve(ax, select(own, method="paper"), x, **style)
        curve(ax, select(own, method="default"), x, **style, **OPEN)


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
        for index, (method, label) in enumerate(METHODS.items()):
            curve(ax, select(rows, method=method), "incoherence", label=label, **series(index))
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
        for index, method in enumerate(("paper", "default")):
            rows = select(table, measure=measure, method=method)
            curve(ax, rows, "degree", label=METHODS[method], **series(index))
        least, most = table["least_degree"].min(), table["most_degree"].max()
        log_x(ax, [tick for tick in (1, 3, 10, 30, 100, 300, 1000) if least <= tick <= most])
        ax.set(xlim=(0.9 * least, 1.1 * most), xlabel="Largest degree in the hyperedge")
        share_y(ax, f"Signed {measure}")
    users, triangles, samples = table.loc[0, ["users", "triangles", "samples"]]
    figure.suptitle(f"{users:,} users in {triangles:,} triangles; n = {samples:,}", fontsize=10)
    legend_below(figure, 3)
    return figure


DRAWERS = {draw.__name__: draw for draw in (ising_recovery, ising_incoherence, ising_network)}
