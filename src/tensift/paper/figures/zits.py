"""Figures of the ZITS paper's simulations and theory, each drawn from its table."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tensift.figures.style import GREY
from tensift.paper.figures.curves import (
    OPEN,
    curve,
    legend_below,
    log_x,
    log_y,
    panels,
    series,
    share_y,
)
from tensift.paper.tables import select

ERRORS = {"intensity": "MSE of intensity λ", "dropout": "MSE of dropout p"}
SETTINGS = {
    "loci": "Loci N",
    "cells": "Cells K",
    "xi": "Share of counts masked",
    "basis": "Basis functions Q",
    "rank": "Fitted rank L",
}
TRUTHS = {"smooth": "α inside the basis", "rough": "The paper's rough α"}
METHODS: dict[str, dict[str, Any]] = {
    "ZITS": {"label": "ZITS", "markersize": 6, **series(0)},
    "true parameters": {"label": "Bayes rule, true parameters", **series(1), **OPEN},
    "k-means": {"label": "k-means on log counts", **series(2)},
    "commoner answer": {"label": "Always the commoner answer", "color": GREY, "linestyle": ":"},
}


def zits_rate(table: pd.DataFrame) -> Figure:
    figure, axes = panels(2, 2, sharey="row")
    for row, measure in zip(axes, ERRORS, strict=True):
        for ax, varied in zip(row, ("loci", "cells"), strict=True):
            _errors(ax, table, varied, measure)
            smooth = select(table, varied=varied, truth="smooth").sort_values(varied)
            rate = select(smooth, measure="rate")
            first = select(smooth, measure=measure)["mean"].iloc[0]
            scaled = rate["mean"] * first / rate["mean"].iloc[0]
            ax.plot(
                rate[varied],
                scaled,
                ":",
                color="black",
                label="Theory's rate, through the first point",
            )
        row[0].set_ylabel(ERRORS[measure])
    legend_below(figure, 2)
    return figure


def zits_settings(table: pd.DataFrame) -> Figure:
    figure, axes = panels(2, 3, sharey="row")
    for row, measure in zip(axes, ERRORS, strict=True):
        for ax, varied in zip(row, ("xi", "basis", "rank"), strict=True):
            _errors(ax, table, varied, measure)
        for ax, name in zip(row[1:], ("true_basis", "true_rank"), strict=True):
            ax.axvline(table[name].iloc[0], color=GREY, linestyle=":", label="True Q or L")
        row[0].set_ylabel(ERRORS[measure])
    legend_below(figure, 4)
    return figure


def _errors(ax: Axes, table: pd.DataFrame, varied: str, measure: str) -> None:
    rows = select(_along(ax, table, varied), measure=measure)
    for index, (truth, label) in enumerate(TRUTHS.items()):
        curve(ax, select(rows, truth=truth, method="ZITS"), "x", label=label, **series(index))
    floor = {"label": "Floor: rough α in the basis", "color": series(1)["color"]}
    curve(ax, select(rows, method="floor"), "x", linestyle="--", **floor)
    log_y(ax)


def _along(ax: Axes, table: pd.DataFrame, varied: str) -> pd.DataFrame:
    """Label the x axis for one setting, and return its rows with their place on it as `x`."""
    rows = select(table, varied=varied)
    ax.set_xlabel(SETTINGS[varied])
    if varied == "xi":
        ax.set(xlim=(0, 1.03), xticks=(0, 0.5, 1))
        return rows.assign(
            x=rows["xi"].map(select(rows, measure="masked share").set_index("xi")["mean"])
        )
    if varied == "rank":
        ax.set_xticks(rows["rank"].unique())
    else:
        log_x(ax, rows[varied])
    return rows.assign(x=rows[varied])


def _by_method(ax: Axes, rows: pd.DataFrame, measure: str) -> None:
    for method, style in METHODS.items():
        curve(ax, select(rows, measure=measure, method=method), "x", **style)


def zits_clustering(table: pd.DataFrame) -> Figure:
    figure, axes = panels(1, 3, sharey=True)
    for ax, varied in zip(axes, ("loci", "xi", "cells"), strict=True):
        rows = _along(ax, table, varied)
        _by_method(ax, rows, "adjusted Rand index")
        fixed = {"N": "loci", "K": "cells"}
        ax.set_title(", ".join(f"{s} = {rows[n].iloc[0]}" for s, n in fixed.items() if n != varied))
    share_y(axes[0], "Adjusted Rand index")
    legend_below(figure, 3)
    return figure


def zits_false_zeros(table: pd.DataFrame) -> Figure:
    figure, axes = panels(1, 3)
    for ax, measure in zip(axes, ("accuracy", "precision", "recall"), strict=True):
        _by_method(ax, _along(ax, table, "xi"), measure)
        share_y(ax, measure.capitalize())
    legend_below(figure, 3)
    return figure


def zits_ablation(table: pd.DataFrame) -> Figure:
    figure, axes = panels(1, 2, sharey=True)
    labels = {"intensity": ERRORS["intensity"], "mean count": "MSE of mean count (1 − p)λ"}
    for ax, (measure, label) in zip(axes, labels.items(), strict=True):
        rows = select(table, measure=measure)
        cases = rows[["truth", "cells"]].drop_duplicates().to_numpy().tolist()
        for index, (method, own) in enumerate(rows.groupby("method", sort=False)):
            places = [cases.index(case) for case in own[["truth", "cells"]].to_numpy().tolist()]
            own = own.assign(x=np.add(places, 0.16 * (index - 1.5)))
            name = method[0].upper() + method[1:]
            curve(ax, own, "x", label=name, linestyle="", markersize=5, **series(index))
        names = [f"{truth} α\nK = {cells}" for truth, cells in cases]
        ax.set_xticks(range(len(cases)), names, fontsize=8)
        ax.set_ylabel(label)
        log_y(ax)
    legend_below(figure, 4)
    return figure


def zits_identifiability(table: pd.DataFrame) -> Figure:
    figure, (margin, angle) = panels(1, 2)
    names = {"shared": "One α for all clusters", "per_cluster": "One α for each cluster"}
    for ax, measure in ((margin, "margin"), (angle, "angle")):
        for index, (embedding, label) in enumerate(names.items()):
            rows = select(table, measure=measure, embedding=embedding)
            curve(ax, rows, "basis", label=label, **series(index))
        ax.set(xlabel=SETTINGS["basis"], xticks=table["basis"].unique())
    margin.axhline(0, color=GREY, linestyle=":", label="The condition holds from here up")
    margin.set_ylabel("Margin of the condition")
    angle.set(ylabel="Angle to the true α (degrees)", ylim=(0, None))
    legend_below(figure, 3)
    return figure


def zip_distribution(table: pd.DataFrame) -> Figure:
    figure, axes = panels(2, 3, sharex=True, sharey="row")
    cases = table.groupby(["intensity", "dropout"])
    drawn = {"label": "Poisson draws, masked", "linestyle": "", "zorder": 3, **series(0)}
    for mass, tail, ((intensity, dropout), rows) in zip(*axes, cases, strict=True):
        exact = rows.pivot(index="contacts", columns="measure", values="mean")
        mass.bar(exact.index, exact["hurdle form"], color="#CCCCCC", label="Hurdle form")
        curve(mass, select(rows, measure="drawn"), "contacts", **drawn)
        mass.set_title(f"λ = {intensity:g}, p = {dropout:g}")
        seen = select(rows, measure="drawn tail")
        curve(tail, seen[seen["mean"] > 0], "contacts", **drawn)
        tail.plot(exact["tail"], color="black", linewidth=1, label="Exact tail")
        tail.plot(exact["tail bound"], "--", color=series(1)["color"], label="The paper's bound")
        log_y(tail)
        tail.set(ylim=(1e-6, 4), xlabel="Count u")
    axes[0, 0].set_ylabel("P(C = u)")
    axes[1, 0].set_ylabel("P(C > u)")
    legend_below(figure, 4)
    return figure


DRAWERS = {
    draw.__name__: draw
    for draw in (
        zits_rate,
        zits_settings,
        zits_clustering,
        zits_false_zeros,
        zits_ablation,
        zits_identifiability,
        zip_distribution,
    )
}
