"""Figures by which to judge a fit: the control, each order's worth, and the columns."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from tensift.containers.samples import Samples
from tensift.figures import panels, style
from tensift.hypergraph.outputs import order_name
from tensift.ising.result import Difference, IsingFit
from tensift.significance import Z_95

MOST_NAMED = 40
NOTHING_FITTED = "Nothing could be fitted."


def control_figure(fits: Sequence[IsingFit]) -> Figure:
    """The number of hyperedges of each order, in the data and in the control."""
    rows = [(fit, order) for fit in fits if fit.control is not None for order in fit.orders]
    if not rows:
        return panels.message_figure("There is no control for this result.")
    labels = [f"{panels.short(fit.name)}: {order_name(order)}" for fit, order in rows]
    left = 0.2 + panels.LETTER_INCHES * max(map(len, labels))
    size = (3.6, 0.2 + 0.36 * len(rows))
    figure, [axes] = panels.grid(1, 1, size, left=left, top=0.35, right=0.5)
    for label, colour, shift, edges in (
        ("data", style.PALETTE[0], -0.19, [fit.hyperedges for fit, _ in rows]),
        ("control", style.GREY, 0.19, [fit.control or () for fit, _ in rows]),
    ):
        counts = [
            Counter(len(edge.nodes) for edge in found)[order]
            for found, (_, order) in zip(edges, rows, strict=True)
        ]
        bars = axes.barh(np.arange(len(rows)) + shift, counts, 0.38, color=colour, label=label)
        axes.bar_label(bars, [f"{count:,}" for count in counts], padding=2, fontsize=8)
    axes.set_yticks(range(len(rows)), labels, fontsize=8)
    axes.set(xlim=(0, max(1, axes.get_xlim()[1])), ylim=(len(rows) - 0.4, -0.6))
    axes.set_xlabel("Hyperedges found")
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, fontsize=8, borderaxespad=0.2)
    return figure


def orders_figure(fits: Sequence[IsingFit]) -> Figure:
    """By order: the weights found beside the size detectable, and the gain on held-out rows."""
    fits = [fit for fit in fits if not fit.skipped]
    if not fits:
        return panels.message_figure(NOTHING_FITTED)
    has_gains = any(fit.gains for fit in fits)
    foot = 0.1 + 0.18 * -(-len(fits) // 2) if fits[0].name else 0
    figure, all_axes = panels.grid(
        1 + has_gains, 2, (2.6 if has_gains else 4.2, 2), left=0.85, bottom=0.35, foot=foot
    )
    orders = sorted({order for fit in fits for order in fit.orders})
    width = 0.7 / len(fits)
    for place, fit in enumerate(fits):
        spots = {order: n - 0.35 + (place + 0.5) * width for n, order in enumerate(orders)}
        colour = style.PALETTE[place % len(style.PALETTE)]
        _draw_weights(all_axes[0], fit, spots, width, colour)
        if fit.gains:
            means, errors = np.transpose([(g.mean, Z_95 * g.se) for g in fit.gains.values()])
            centres = [spots[order] for order in fit.gains]
            all_axes[1].errorbar(centres, means, errors, fmt="o", ms=4, color=colour, capsize=2)
    titles = ("Weights; lines mark the detectable size", "What each order adds")
    names = ("Size of coupling |w|", "Held-out log pseudolikelihood\n(nats a row)")
    for axes, title, name in zip(all_axes, titles, names, strict=False):
        axes.set_xticks(range(len(orders)), map(order_name, orders))
        axes.set(xlim=(-0.5, len(orders) - 0.5), ylabel=name)
        axes.locator_params(axis="y", nbins=4)
        axes.axhline(0, color=style.GREY, lw=0.6)
        panels.set_title(axes, title if any(fit.detectable for fit in fits) else "Weights")
    all_axes[0].set_ylim(bottom=0)
    if foot:
        figure.legend(loc="lower center", ncols=2, fontsize=8)
    return figure


def _draw_weights(
    axes: Axes, fit: IsingFit, spots: dict[int, float], width: float, colour: str
) -> None:
    # Steps of the golden ratio spread the dots evenly, with no random jitter.
    spread = 0.7 * width * ((0.5 + 0.618 * np.arange(len(fit.hyperedges))) % 1 - 0.5)
    centres = np.array([spots[len(edge.nodes)] for edge in fit.hyperedges])
    sizes = [abs(edge.weight) for edge in fit.hyperedges]
    dot, label = 4 if len(sizes) < 100 else 2, panels.short(fit.name, 36).lstrip("_")
    axes.plot(centres + spread, sizes, "o", ms=dot, mew=0, color=colour, label=label)
    for order, size in fit.detectable.items():
        axes.plot(spots[order] + width * np.array([-0.45, 0.45]), [size, size], c=colour, lw=1.2)


def contrast_figure(differences: Sequence[Difference], names: tuple[str, str]) -> Figure:
    """Each hyperedge's weight in one group against that in the other."""
    if not differences:
        return panels.message_figure("Neither group has a hyperedge to compare.")
    figure, [axes] = panels.grid(1, 1, (3, 3), left=0.8, right=1.7, top=0.2)
    for differs, colour, label in (
        (False, style.GREY, "no clear difference"),
        (True, "black", "differs"),
    ):
        a, b, se = np.reshape(
            [(d.weight_a, d.weight_b, d.se) for d in differences if d.significant == differs],
            (-1, 3),
        ).T
        axes.errorbar(b, a, Z_95 * se, fmt="o", ms=4, elinewidth=0.6, color=colour, label=label)
    low, high = np.sort([*axes.get_xlim(), *axes.get_ylim(), 0])[[0, -1]]
    axes.axline((0, 0), slope=1, color=style.GREY, lw=0.6, ls="--")
    first, second = (f"Weight w in {panels.short(name)}" for name in names)
    axes.set(xlim=(low, high), ylim=(low, high), xlabel=second, ylabel=first)
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1), fontsize=8)
    return figure


def columns_figure(samples: Samples) -> Figure:
    """How often each column of a table is +1, and how the columns correlate."""
    if not samples.x.size:
        return panels.message_figure(NOTHING_FITTED)
    size, is_named = len(samples.nodes), len(samples.nodes) <= MOST_NAMED
    room = 0.25 + (panels.label_inches(samples.nodes) if is_named else 0.4)
    side = max(2.3, 0.125 * size * is_named)
    figure, (shares, matrix) = panels.grid(
        2, 2, (side, side), left=room, bottom=max(room, 0.5), right=0.8
    )
    shares.plot(
        100 * (samples.x > 0).sum(axis=0) / np.count_nonzero(samples.x, axis=0).clip(1),
        range(size),
        "o",
        ms=4 if is_named else 1.5,
    )
    shares.set(xlim=(-3, 103), ylim=(size - 0.5, -0.5), xlabel="Rows in which it is +1 (%)")
    with np.errstate(invalid="ignore", divide="ignore"):  # a constant column has no correlation
        x = samples.x.astype(np.float32)
        x -= abs(x) * x.sum(axis=0) / abs(x).sum(axis=0)
        squares = (x**2).T @ abs(samples.x).astype(np.float32)  # over the rows that a pair shares
        correlations = x.T @ x / np.sqrt(squares * squares.T)
    correlations = np.where(np.eye(size), np.nan, correlations)
    matrix.set_facecolor(style.GREY)
    image = matrix.imshow(correlations, cmap="RdBu_r", vmin=-1, vmax=1, interpolation="none")
    figure.colorbar(
        image, matrix.inset_axes((1.04, 0, 0.05, 1)), ticks=(-1, 0, 1), label="Pearson r"
    )
    if is_named:
        names = [panels.short(name) for name in samples.nodes]
        matrix.set_xticks(range(size), names, rotation=90, fontsize=8)
    for axes, title in ((shares, "Each column"), (matrix, "Correlation of each pair")):
        panels.set_title(axes, title)
        if is_named:
            axes.set_yticks(range(size), names, fontsize=8)
        else:
            axes.set_ylabel("Column, from 0")
    return figure
