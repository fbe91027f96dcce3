"""The Ising paper's Figures 5 to 7, drawn by the spike chain's own figures, and their controls."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tensift.figures import panels, style
from tensift.figures.hypergraph import hypergraph_figure
from tensift.figures.spikes_areas import area_shares_figure, stimuli_figure
from tensift.hypergraph.outputs import Hypergraph, order_name
from tensift.paper.allen import Result
from tensift.paper.figures import curves
from tensift.paper.plan import PAPER_SESSION, SIMULATED, allen_names

TITLES = {
    "bins": "Paper's method; a sample is a time bin",
    "presentations": "Paper's method; a sample is a presentation",
    "or_rule": "Paper's method with the OR rule; a sample is a time bin",
    "default": "Tensift's default, orders 2 to 4",
    "flashes": "Real units under flashes; Tensift's default",
    "shuffled": "Paper's method on shuffled trials; a sample is a time bin",
}
SHORT_TITLES = {
    "bins": "Paper, bins",
    "presentations": "Paper, presentations",
    "or_rule": "Paper, OR rule",
    "default": "Default",
}
LINE_INCHES = 0.2


def allen_figures(result: Result, analysis: str, stand_in: str) -> Iterator[tuple[str, Figure]]:
    """The figures by name. Each says what made it, and whether the session is a stand-in."""
    graphs = [replace(Hypergraph.of(s, fit), title=s.name.replace("_", " ")) for s, fit in result]
    lines = [TITLES[analysis], *_label("" if analysis == "flashes" else stand_in)]
    drawers = hypergraph_figure, area_shares_figure, stimuli_figure
    for name, draw in zip(allen_names(analysis), drawers, strict=True):
        is_empty = not any(graph.couplings for graph in graphs)
        yield (
            name,
            _headed(
                panels.message_figure("No hyperedge was found.") if is_empty else draw(graphs),
                lines,
            ),
        )


def _label(stand_in: str) -> list[str]:
    named = f"Stand-in for the paper's session {PAPER_SESSION}: {panels.short(stand_in)}"
    return [SIMULATED if stand_in == SIMULATED else named] * bool(stand_in)


def control_figure(table: pd.DataFrame, stand_in: str) -> Figure:
    cases = table.groupby(["analysis", "order"], sort=False)
    figure, axes = curves.panels(2, len(cases) // 2, 2.0, sharey=True)
    figure.suptitle("".join(_label(stand_in)), fontsize=9, fontweight="bold")
    for ax, ((analysis, order), rows) in zip(axes.flat, cases, strict=True):
        places = np.arange(len(rows))
        for name, shift, colour in (
            ("data", -0.2, style.PALETTE[0]),
            ("shuffled", 0.2, style.GREY),
        ):
            bars = ax.barh(
                places + shift, rows[name].fillna(0), 0.4, color=colour, label=name.title()
            )
            texts = ["not fitted" if np.isnan(count) else f"{count:,.0f}" for count in rows[name]]
            ax.bar_label(bars, texts, padding=2, fontsize=8)
        ax.set_yticks(places, rows["stimulus"].str.replace("_", " "))
        ax.set_title(f"{SHORT_TITLES[analysis]}\n{order_name(order)}", fontsize=8)
        most = max(3, 1.15 * ax.get_xlim()[1])
        ax.set(xlim=(0, most), ylim=(len(rows) - 0.4, -0.6), xlabel="Hyperedges found")
        ax.xaxis.set_major_locator(MaxNLocator(4, integer=True))
    curves.legend_below(figure, 2)
    return figure


def _headed(figure: Figure, lines: list[str]) -> Figure:
    """Make a figure with fixed margins taller, and write the lines in the new room at its top."""
    width, height = figure.get_size_inches()
    shrink = height / (height + LINE_INCHES * len(lines))
    figure.set_size_inches(width, height / shrink)
    for axes in figure.axes:
        left, bottom, across, up = axes.get_position().bounds
        axes.set_position((left, bottom * shrink, across, up * shrink))
    for text in figure.texts:
        text.set_y(text.get_position()[1] * shrink)
    top = 1 - 0.06 * shrink / height
    figure.text(0.5, top, "\n".join(lines), ha="center", va="top", fontweight="bold")
    return figure
