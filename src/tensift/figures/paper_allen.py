"""The Ising paper's Figures 5 to 7, drawn by the spike chain's own figures, and their controls."""

from collections.abc import Iterator
from dataclasses import replace

from matplotlib.figure import Figure

from tensift.figures import panels
from tensift.figures.hypergraph import hypergraph_figure
from tensift.figures.spikes_areas import area_shares_figure, stimuli_figure
from tensift.figures.spikes_checks import control_figure
from tensift.paper.allen_tables import Results
from tensift.paper.plan import ANALYSES, PAPER_SESSION, READINGS
from tensift.spikes.hypergraph import Hypergraph

TITLES = {
    "bins": "Paper's method; a sample is a time bin",
    "presentations": "Paper's method; a sample is a presentation",
    "default": "Tensift's default, orders 2 to 4",
    "shuffled": "Paper's method on shuffled trials; a sample is a time bin",
}
SHORT_TITLES = {
    "bins": "paper, bins",
    "presentations": "paper, presentations",
    "default": "default",
}
LINE_INCHES = 0.2


def allen_figures(results: Results, stand_in: str) -> Iterator[tuple[str, Figure]]:
    """The figures by name. Each says what made it, and whether the session is a stand-in."""
    label = f"Stand-in for the paper's session {PAPER_SESSION}: {panels.short(stand_in)}"
    lines = [label] if stand_in else []
    for analysis, result in results.items():
        graphs = [
            replace(Hypergraph.of(s, fit), title=s.name.replace("_", " ")) for s, fit in result
        ]
        drawers = {"hypergraphs": hypergraph_figure}
        if analysis in READINGS:
            drawers |= {"areas": area_shares_figure, "stimuli": stimuli_figure}
        for kind, draw in drawers.items():
            yield f"allen_{kind}_{analysis}", _headed(draw(graphs), [TITLES[analysis], *lines])
    fits = [
        replace(fit, name=f"{fit.name.split('_')[-1]} ({SHORT_TITLES[analysis]})")
        for analysis in ANALYSES
        for _, fit in results[analysis]
    ]
    yield "allen_control", _headed(control_figure(fits), lines)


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
