"""Which brain areas the hyperedges fall in, for each stimulus and across stimuli."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tensift.figures import panels, style
from tensift.hypergraph.outputs import Hypergraph
from tensift.spikes.areas import area_shares, in_order, node_areas, unit_shares

BAR = "#8FB8D6"


def area_shares_figure(graphs: Sequence[Hypergraph]) -> Figure:
    """A panel for each hypergraph: each area's share of hyperedges, beside its share of units."""
    if reason := _nothing_to_show(graphs):
        return panels.message_figure(reason)
    areas = in_order(area for graph in graphs for area in node_areas(graph))
    size = (2.2, max(1.0, 0.17 * len(areas)))
    left, columns = panels.label_inches(areas) + 0.3, 2 if len(graphs) <= 4 else 3
    right = 1.3 if len(graphs) == 1 else 0.3
    figure, all_axes = panels.grid(
        len(graphs), columns, size, left=left, right=right, top=0.45, foot=0.3
    )
    shares = [_percent([area_shares(g), unit_shares(g)], areas) for g in graphs]
    for axes, graph, (of_edges, of_units) in zip(all_axes, graphs, shares, strict=True):
        bars = axes.barh(range(len(areas)), of_edges, color=BAR, label="places in hyperedges")
        of_units = np.where(of_units > 0, of_units, np.nan)
        [marks] = axes.plot(of_units, range(len(areas)), "k|", mew=1.5, label="units analysed")
        axes.set_yticks(range(len(areas)), map(panels.short, areas), fontsize=8)
        axes.set(xlim=(0, 1.08 * np.max(shares)), ylim=(len(areas) - 0.4, -0.6), xlabel="Share (%)")
        axes.locator_params(axis="x", nbins=4)
        found = "not fitted" if graph.skipped else f"hyperedges: {len(graph.couplings):,}"
        panels.set_title(axes, f"{panels.short(graph.title, 36)}\n{found}")
    figure.legend(handles=[bars, marks], loc="lower center", ncols=2, fontsize=8)
    return figure


def stimuli_figure(graphs: Sequence[Hypergraph]) -> Figure:
    """The areas' shares side by side for all hypergraphs, and below them the groups' shares."""
    if reason := _nothing_to_show(graphs):
        return panels.message_figure(reason)
    areas = in_order(area for graph in graphs for area in node_areas(graph))
    upright = len(areas) * (panels.label_inches(areas) + 0.05) > 6.2
    bottom = 0.3 + upright * panels.label_inches(areas)
    foot = 0.15 + 0.18 * -(-len(graphs) // 2)
    n_groups = len({group for graph in graphs for group in node_areas(graph, grouped=True)})
    figure, (by_area, *by_group) = panels.grid(
        min(n_groups, 2), 1, (6.2, 1.5), left=0.75, bottom=bottom, foot=foot
    )
    for axes in (by_area, *by_group):
        _grouped_bars(axes, graphs, grouped=axes is not by_area)
    by_area.tick_params(axis="x", labelrotation=90 * upright)
    figure.legend(*by_area.get_legend_handles_labels(), loc="lower center", ncols=2, fontsize=8)
    return figure


def _nothing_to_show(graphs: Sequence[Hypergraph]) -> str:
    if not any(graph.couplings for graph in graphs):
        return "No hyperedge was found, so there are no areas to compare."
    if not any(any(graph.areas) for graph in graphs):
        return "The units have no brain areas. Give them in a unit table, with --units."
    if len({area for graph in graphs for area in node_areas(graph)}) == 1:
        return "All units are from one area, so there are no areas to compare."
    return ""


def _percent(shares: list[dict[str, float]], labels: list[str]) -> np.ndarray:
    return 100 * np.array([[share.get(label, 0) for label in labels] for share in shares])


def _grouped_bars(axes: Axes, graphs: Sequence[Hypergraph], *, grouped: bool) -> None:
    labels = in_order(label for graph in graphs for label in node_areas(graph, grouped=grouped))
    shares = _percent([area_shares(graph, grouped=grouped) for graph in graphs], labels)
    width = 0.8 / len(graphs)
    for place, (graph, heights) in enumerate(zip(graphs, shares, strict=True)):
        name = f"{panels.short(graph.title, 32)} (hyperedges: {len(graph.couplings):,})"
        centres = np.arange(len(labels)) - 0.4 + (place + 0.5) * width
        colour = style.PALETTE[place % len(style.PALETTE)]
        axes.bar(centres, heights, width, color=colour, label=name.lstrip("_"))
    axes.set_xticks(range(len(labels)), map(panels.short, labels), fontsize=8)
    axes.set_ylabel("Share of places in\nhyperedges (%)")
    axes.locator_params(axis="y", nbins=4)
    panels.set_title(axes, "By group of areas" if grouped else "By area")
