"""Real cells under the ZITS paper's model and under the default."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tensift.figures.panels import log_ticks, short
from tensift.figures.style import PALETTE
from tensift.paper.agreement import SET_ASIDE, rand_index, types_and_clusters
from tensift.paper.figures.curves import MARKERS, legend_below, panels

METHODS = {"paper": "Paper's model", "default": "Tensift's default"}


def zits_real(table: pd.DataFrame) -> Figure:
    figure, axes = panels(2, 3)
    table = table.assign(jitter=0.6 * (0.618 * table.index % 1 - 0.5))
    for (embedding, confusion, depth), (method, name) in zip(axes, METHODS.items(), strict=True):
        for index, (label, cells) in enumerate(table.groupby("label")):
            dots = {"s": 7, "lw": 0, "c": PALETTE[index], "marker": MARKERS[index % len(MARKERS)]}
            shown = short(str(label), 20).lstrip("_")
            embedding.scatter(cells[f"z1_{method}"], cells[f"z2_{method}"], label=shown, **dots)
            depth.scatter(
                cells[f"cluster_{method}"] + cells["jitter"], cells["contacts_used"], **dots
            )
        embedding.set(title=name, xlabel="Embedding z1", ylabel="Embedding z2")
        _confusion(confusion, pd.crosstab(*types_and_clusters(table, method)))
        confusion.set_title(f"Adjusted Rand index\n{rand_index(table, method)[1]}", fontsize=8)
        depth.set(yscale="log", xlabel="Cluster", ylabel="Contacts used")
        depth.set_xticks(table[f"cluster_{method}"].dropna().unique())
        log_ticks(depth.yaxis)
    legend_below(figure, 4, markerscale=2.2)
    return figure


def _confusion(ax: Axes, counts: pd.DataFrame) -> None:
    most = counts.max(axis=None)
    ax.imshow(counts, cmap="Greys", vmin=0, aspect="auto", interpolation="none")
    size = min(8, 45 / len(counts))
    for row, values in enumerate(counts.to_numpy()):
        for column, count in enumerate(values):
            colour = "white" if count > most / 2 else "black"
            ax.text(column, row, str(count), ha="center", va="center", c=colour, fontsize=size)
    clusters = ["none" if cluster == SET_ASIDE else str(cluster) for cluster in counts.columns]
    ax.set_xticks(range(len(clusters)), clusters)
    ax.set_yticks(range(len(counts)), [short(label, 12) for label in counts.index])
    ax.set(xlabel="Cluster", ylabel="Known type")
