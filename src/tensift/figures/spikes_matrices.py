"""Couplings as matrices: unit by unit in the order of area and depth, and area by area."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm, Normalize
from matplotlib.figure import Figure

from tensift.figures import panels, style
from tensift.hypergraph.outputs import Hypergraph
from tensift.spikes.areas import in_order, node_areas

Cells = Mapping[tuple[str, ...], tuple[float, bool]]  # by pair of areas: a ratio, and a mark


def coupling_matrix_figure(
    graphs: Sequence[Hypergraph], directed: Hypergraph, depths: Mapping[str, float]
) -> Figure:
    """The couplings of `directed` run from their first node to their second."""
    shown = [graph for graph in (*graphs, directed) if graph.couplings]
    if not shown:
        return panels.message_figure("No coupling was found.")
    room = 0.45 + max(panels.label_inches(node_areas(graph)) for graph in shown)
    figure, all_axes = panels.grid(len(shown), 2, (2.7, 2.7), left=room, bottom=room, right=0.9)
    for axes, graph in zip(all_axes, shown, strict=True):
        areas, size = node_areas(graph), len(graph.nodes)
        rank = {area: place for place, area in enumerate(in_order(areas))}
        depth = np.array([depths.get(node, np.inf) for node in graph.nodes])
        order = np.lexsort([depth, np.array([rank[area] for area in areas])])
        place, cells = np.argsort(order), []
        for edge, weight in sorted(graph.couplings.items(), key=lambda item: abs(item[1])):
            if graph is directed:
                cells.append((*place[list(edge)], weight))
            else:  # pairs lie below the diagonal, and the pairs within larger hyperedges above
                cells += [
                    (*both[:: -1 if len(edge) == 2 else 1], weight)
                    for both in combinations(sorted(place[list(edge)]), 2)
                ]
        rows, columns, weights = np.transpose(cells)
        norm = CenteredNorm(halfrange=np.quantile(abs(weights), 0.9))
        side = max(0.9 * 2.7 * 72 / size, 2.5)  # in points; a lone cell must stay visible
        dots = axes.scatter(
            columns, rows, side**2, weights, marker="s", cmap="coolwarm", norm=norm, lw=0
        )
        axes.set(xlim=(-0.5, size - 0.5), ylim=(size - 0.5, -0.5))
        axes.axline((0, 0), slope=1, color=style.GREY, lw=0.4)
        sizes = np.bincount([rank[area] for area in areas])
        for end in np.cumsum(sizes) - 0.5:
            axes.axhline(end, color=style.GREY, lw=0.4)
            axes.axvline(end, color=style.GREY, lw=0.4)
        wide = (sizes > size / 30) & any(graph.areas)
        _name_sides(
            axes, (np.cumsum(sizes) - sizes / 2 - 0.5)[wide], np.array(list(rank))[wide].tolist()
        )
        by_depth = ", by depth" * any(node in depths for node in graph.nodes)
        if graph is directed:
            axes.set(xlabel=f"Target{by_depth}", ylabel="Input")
        else:
            axes.set_xlabel(f"{size:,} units{by_depth}")
        label = "Extra spikes for each spike" if graph is directed else "Weight w"
        panels.colour_bar(axes.inset_axes((1.04, 0.2, 0.04, 0.6)), dots, label)
        panels.set_title(axes, panels.short(graph.title, 40))
    return figure


def area_map_figure(maps: Mapping[str, Cells]) -> Figure:
    """A panel for each title: the share of each two areas' pairs that are coupled."""
    maps = {
        title: cells
        for title, cells in maps.items()
        if len(cells) > 1 and any(r for r, _ in cells.values())
    }
    if not maps:
        return panels.message_figure("There are no coupled pairs in several areas to compare.")
    areas = in_order(area for cells in maps.values() for pair in cells for area in pair)
    room, side = 0.25 + panels.label_inches(areas), max(2.2, 0.15 * len(areas))
    figure, all_axes = panels.grid(len(maps), 2, (side, side), left=room, bottom=room, right=0.9)
    norm = Normalize(0, 100 * max(ratio for cells in maps.values() for ratio, _ in cells.values()))
    for axes, (title, cells) in zip(all_axes, maps.items(), strict=True):
        shares = np.full((len(areas), len(areas)), np.nan)
        for pair, (ratio, is_marked) in cells.items():
            column, row = sorted(map(areas.index, pair))
            shares[row, column] = 100 * ratio
            if is_marked:
                axes.plot(column, row, "*", color="white", mec="black", mew=0.5, ms=8)
        image = axes.imshow(shares, cmap="viridis", norm=norm, interpolation="none")
        _name_sides(axes, np.arange(len(areas)), areas)
        panels.colour_bar(axes.inset_axes((1.04, 0.2, 0.04, 0.6)), image, "Pairs coupled (%)")
        panels.set_title(axes, panels.short(title, 34))
    return figure


def _name_sides(axes: Axes, places: np.ndarray, areas: list[str]) -> None:
    names = [panels.short(area) for area in areas]
    axes.set_xticks(places, names, rotation=90, fontsize=8)
    axes.set_yticks(places, names, fontsize=8)
