"""The correlograms of the clearest directed connections."""

from collections.abc import Sequence
from itertools import chain, zip_longest

import numpy as np
from matplotlib.figure import Figure

from tensift.figures import panels, style
from tensift.spikes.directed.result import Connections

MOST_DRAWN, COLUMNS = 12, 3


def connections_figure(connections: Connections, names: Sequence[str]) -> Figure:
    if not connections.found:
        return panels.message_figure(connections.skipped or "No directed connection was found.")
    kinds = [(size, excites) for size in (1, 2) for excites in (True, False)]
    by_kind = [
        [own for own in connections.found if (len(own.pre), own.weight > 0) == kind]
        for kind in kinds
    ]
    chosen = set([own for own in chain(*zip_longest(*by_kind)) if own][:MOST_DRAWN])
    shown = [own for own in chain(*by_kind) if own in chosen]
    figure, all_axes = panels.grid(
        len(shown), COLUMNS, (2.0, 1.1), left=0.65, bottom=0.5, top=0.45, right=0.3
    )
    lags = np.array(connections.lags_ms)
    edges = np.append(lags, 2 * lags[-1] - lags[-2]) - (lags[1] - lags[0]) / 2
    for axes, own in zip(all_axes, shown, strict=True):
        colour = style.POSITIVE if own.weight > 0 else style.NEGATIVE
        axes.stairs(own.correlogram, edges, fill=True, color=colour)
        axes.axvline(0, color="black", lw=0.6)
        axes.set_xlim(edges[[0, -1]])
        axes.locator_params(nbins=4)
        pre = " & ".join(panels.short(names[unit], 10) for unit in own.pre)
        text = f"{pre} → {panels.short(names[own.post], 10)}\n"
        text += f"{own.weight:+.2g} spikes at {own.lag_ms:g} ms"
        axes.set_title(text, y=1, fontsize=8)
    for axes in all_axes[::COLUMNS]:
        axes.set_ylabel("Target's spikes")
    for axes in all_axes[-COLUMNS:]:
        axes.set_xlabel("Lag (ms)")
    return figure
