"""Hypergraphs on a ring: a pair is a chord, and a larger hyperedge is a hub with spokes."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tensift.figures import panels, style
from tensift.hypergraph.outputs import Hypergraph, order_name
from tensift.spikes.areas import area_group, in_order, node_areas

MOST_NAMED = 40  # nodes
MOST_DRAWN = 600  # pairs, and as many larger hyperedges
FEW = 12  # hyperedges, each of which can be drawn at full strength
RADIUS_INCHES = 1.15
HUBS = {3: "^", 4: "s", 5: "p", 6: "h"}
# Shades of one hue for each group, none of them a colour of the signs.
SHADES = {
    "visual cortex": ("#117733", "#7CC4A4"),
    "hippocampal formation": ("#882255", "#D9A0C3"),
    "thalamus": ("#8A7A1E", "#DDCC77"),
}
GREYS = ("#444444", "#AAAAAA")


def hypergraph_figure(graphs: Sequence[Hypergraph]) -> Figure:
    """One ring for each hypergraph; a lone hypergraph of several orders gets one for each order."""
    orders = sorted({len(edge) for graph in graphs for edge in graph.couplings})
    if len(graphs) == 1 and len(orders) > 1:
        graphs = [_of_order(graphs[0], order) for order in orders]
    margin = max(_label_room(graph) for graph in graphs)
    side = 2 * (RADIUS_INCHES + margin)
    spare = max(0, 4.6 - side * len(graphs)) / 2  # the legend needs this width
    columns = 2 if len(graphs) <= 4 else 3
    figure, all_axes = panels.grid(
        len(graphs), columns, (side, side), left=spare, right=spare, bottom=0, top=0.45, foot=0.35
    )
    strongest = max((abs(w) for graph in graphs for w in graph.couplings.values()), default=0)
    for axes, graph in zip(all_axes, graphs, strict=True):
        reach = 1 + margin / RADIUS_INCHES
        axes.set(xlim=(-reach, reach), ylim=(-reach, reach))
        axes.set_axis_off()
        _draw(axes, graph, strongest)
    if orders:
        handles = _legend_entries(orders, strongest)
        figure.legend(
            handles=handles, loc="lower center", ncols=len(handles), fontsize=8, columnspacing=1
        )
    return figure


def _of_order(graph: Hypergraph, order: int) -> Hypergraph:
    return replace(graph, couplings={e: w for e, w in graph.couplings.items() if len(e) == order})


def _node_labels(graph: Hypergraph) -> dict[int, str]:
    """All names if few; else those of the nodes in hyperedges, if few. Long ids keep their ends."""
    joined = sorted({node for edge in graph.couplings for node in edge})
    named = range(len(graph.nodes)) if len(graph.nodes) <= MOST_NAMED else joined
    if len(named) > MOST_NAMED:
        return {}
    are_long_ids = all(name.isdigit() and len(name) > 6 for name in graph.nodes)
    if are_long_ids and len({name[-4:] for name in graph.nodes}) == len(graph.nodes):
        return {node: f"…{graph.nodes[node][-4:]}" for node in named}
    return {node: panels.short(graph.nodes[node], 16) for node in named}


def _name_room(graph: Hypergraph) -> float:
    return 1.15 * panels.label_inches(_node_labels(graph).values())


def _label_room(graph: Hypergraph) -> float:
    areas = panels.label_inches(node_areas(graph)) + 0.12 if any(graph.areas) else 0
    return 0.15 + _name_room(graph) + areas


def _draw(axes: Axes, graph: Hypergraph, strongest: float) -> None:
    counts = sorted(Counter(map(len, graph.couplings)).items())
    found = ", ".join(f"{order_name(order)}: {count:,}" for order, count in counts)
    size = f"{len(graph.nodes):,} {'units' if graph.areas else 'nodes'}"
    panels.set_title(
        axes, f"{panels.short(graph.title, 44)}\n{size}{found and '; '}{found}".strip()
    )
    if not graph.couplings:
        text = "not fitted" if graph.skipped else "no hyperedge found"
        axes.text(0, 0, text, ha="center", va="center", color=style.GREY)
    if not graph.nodes:
        return
    angles = _angles(graph)
    points = np.column_stack([np.sin(angles), np.cos(angles)])
    colours = _area_colours(graph)
    pairs = _of_order(graph, 2).couplings
    larger = {edge: w for edge, w in graph.couplings.items() if len(edge) > 2}
    _draw_pairs(axes, points, _strongest(pairs), strongest, behind=bool(larger))
    _draw_hubs(axes, points, _strongest(larger), strongest)
    dot = np.clip(6e4 / len(points) ** 2, 2, 30)
    shades = [colours[area] for area in node_areas(graph)]
    axes.scatter(points[:, 0], points[:, 1], s=dot, c=shades, lw=0, zorder=4)
    names = _node_labels(graph)
    _label_ring(axes, list(names.values()), angles[list(names)], 1.07, 8 if len(names) <= 20 else 7)
    if any(graph.areas):
        _draw_areas(axes, graph, angles, colours)


def _angles(graph: Hypergraph) -> np.ndarray:
    """Clockwise from the top, area by area, with a gap between areas."""
    rank = {area: place for place, area in enumerate(in_order(node_areas(graph)))}
    ranks = np.array([rank[area] for area in node_areas(graph)])
    gap = 0.01 * len(ranks) * min(1, 20 / len(rank)) * (len(rank) > 1)
    places = np.argsort(np.argsort(ranks, kind="stable")) + gap * ranks
    return 2 * np.pi * (places + 0.5 + gap / 2) / (len(ranks) + gap * len(rank))


def _area_colours(graph: Hypergraph) -> dict[str, str]:
    areas = in_order(node_areas(graph))
    return {area: SHADES.get(area_group(area), GREYS)[n % 2] for n, area in enumerate(areas)}


def _strongest(couplings: Mapping[tuple[int, ...], float]) -> dict[tuple[int, ...], float]:
    """The strongest couplings, weakest first so that the strong lie on top."""
    return dict(sorted(couplings.items(), key=lambda item: abs(item[1]))[-MOST_DRAWN:])


def _draw_pairs(
    axes: Axes,
    points: np.ndarray,
    pairs: Mapping[tuple[int, ...], float],
    strongest: float,
    *,
    behind: bool,
) -> None:
    curves = []
    for one, other in (points[list(pair)] for pair in pairs):
        # Chords of neighbours bow inwards, or they would hide under the ring.
        depth = 0.75 - 0.35 * np.linalg.norm(one - other)
        curves.append(_curve(one, depth * (one + other) / 2, other))
    fade = 0.7 if behind and len(pairs) > FEW else 1.0
    _draw_curves(axes, curves, list(pairs.values()), strongest, len(pairs), fade)


def _draw_hubs(
    axes: Axes, points: np.ndarray, edges: Mapping[tuple[int, ...], float], strongest: float
) -> None:
    hubs = _apart(np.reshape([0.7 * points[list(edge)].mean(axis=0) for edge in edges], (-1, 2)))
    spokes = [
        (_curve(points[node], 0.45 * points[node] + 0.45 * hub, hub), weight)
        for (edge, weight), hub in zip(edges.items(), hubs, strict=True)
        for node in edge
    ]
    _draw_curves(axes, [c for c, _ in spokes], [w for _, w in spokes], strongest, len(edges), 1.0)
    orders = np.array([len(edge) for edge in edges])
    colours = np.array([_sign_colour(weight) for weight in edges.values()])
    size = np.clip(250 / np.sqrt(len(edges) + 1), 8, 70)
    for order in set(orders.tolist()):
        own, marker = orders == order, HUBS.get(order, "o")
        x, y = hubs[own].T
        axes.scatter(x, y, s=size, c=colours[own], marker=marker, ec="white", lw=0.4, zorder=3)


def _apart(hubs: np.ndarray) -> np.ndarray:
    """Push hubs that would cover each other apart."""
    room = min(0.4, 1.1 / np.sqrt(len(hubs) + 1))
    spots = hubs @ [1, 1j] + 1e-3 * np.exp(2.4j * np.arange(len(hubs)))
    for _ in range(12):
        offsets = spots[:, None] - spots
        distances = np.abs(offsets) + np.eye(len(spots))
        pushes = (offsets * np.maximum(room / distances - 1, 0)).sum(axis=1) / 2
        spots += pushes / np.maximum(np.abs(pushes) / room, 1)
        spots /= np.maximum(np.abs(spots) / 0.85, 1)
    return np.column_stack([spots.real, spots.imag])


def _curve(start: np.ndarray, pull: np.ndarray, end: np.ndarray) -> np.ndarray:
    t = np.linspace(0, 1, 20)[:, None]
    return (1 - t) ** 2 * start + 2 * t * (1 - t) * pull + t**2 * end


def _sign_colour(weight: float) -> str:
    return style.POSITIVE if weight > 0 else style.NEGATIVE


def _draw_curves(
    axes: Axes,
    curves: list[np.ndarray],
    weights: list[float],
    strongest: float,
    n_edges: int,
    fade: float,
) -> None:
    """The more hyperedges there are, the finer and fainter each is."""
    ink = min(1, FEW / max(n_edges, 1))
    widths = [ink**0.3 * (0.5 + 1.7 * abs(weight) / (strongest or 1)) for weight in weights]
    colours = [to_rgba(_sign_colour(weight), 0.9 * fade * ink**0.3) for weight in weights]
    axes.add_collection(LineCollection(curves, colors=colours, lw=widths), autolim=False)


def _draw_areas(axes: Axes, graph: Hypergraph, angles: np.ndarray, colours: dict[str, str]) -> None:
    radius = 1.12 + _name_room(graph) / RADIUS_INCHES
    labels, half_step = np.array(node_areas(graph)), 0.8 * np.pi / len(angles)
    sweeps = [
        np.linspace(own.min() - half_step, own.max() + half_step, 150)
        for own in (angles[labels == area] for area in colours)
    ]
    arcs = [radius * np.column_stack([np.sin(sweep), np.cos(sweep)]) for sweep in sweeps]
    axes.add_collection(LineCollection(arcs, colors=list(colours.values()), lw=4), autolim=False)
    middles = np.array([sweep.mean() for sweep in sweeps])
    _label_ring(axes, [panels.short(area) for area in colours], middles, radius + 0.06, fontsize=8)


def _label_ring(
    axes: Axes, labels: list[str], angles: np.ndarray, radius: float, fontsize: float
) -> None:
    """Write labels outwards, moving those that would overlap aside, with a line to their place."""
    height = 1.05 * fontsize / 72 / (radius * RADIUS_INCHES)
    moved = _spaced(angles, min(height, 2 * np.pi / (len(labels) + 1)))
    leaders = []
    for label, angle, at in zip(labels, angles, moved, strict=True):
        ray, on_right = np.array([np.sin(at), np.cos(at)]), np.sin(at) >= 0
        axes.text(
            radius * ray[0],
            radius * ray[1],
            label,
            fontsize=fontsize,
            rotation=(90 if on_right else 270) - np.degrees(at),
            rotation_mode="anchor",
            ha="left" if on_right else "right",
            va="center",
        )
        if abs(at - angle) > height / 4:
            leaders.append(
                [(radius - 0.06) * np.array([np.sin(angle), np.cos(angle)]), radius * ray]
            )
    axes.add_collection(LineCollection(leaders, colors=style.GREY, lw=0.4), autolim=False)


def _spaced(angles: np.ndarray, least: float) -> np.ndarray:
    """Angles near the given ones, in the same order, and at least `least` apart around the ring."""
    order = np.argsort(angles)
    around = np.concatenate([angles[order] + turn * 2 * np.pi for turn in (-1, 0, 1)])
    steps = least * np.arange(len(around))
    # The mean of pushing all crowded labels forwards and of pushing them all backwards.
    forwards = np.maximum.accumulate(around - steps)
    backwards = np.minimum.accumulate((around - steps)[::-1])[::-1]
    spaced = ((forwards + backwards) / 2 + steps)[len(angles) : 2 * len(angles)]
    return spaced[np.argsort(order)]


def _legend_entries(orders: list[int], strongest: float) -> list[Line2D]:
    signs = [
        Line2D([], [], color=_sign_colour(sign), lw=2.2, label=label)
        for sign, label in ((1, "w > 0"), (-1, f"w < 0  (widest: |w| = {strongest:.2g})"))
    ]
    return signs + [
        Line2D([], [], color=GREYS[0], ls="", marker=HUBS.get(order, "o"), label=order_name(order))
        for order in orders
        if order > 2
    ]
