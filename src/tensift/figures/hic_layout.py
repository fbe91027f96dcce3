"""Panels, colour bars and axes that the Hi-C figures share."""

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from tensift.figures.panels import Grid
from tensift.figures.style import GREY, PALETTE


class CompactGrid(Grid):
    """Small type and few ticks, for figures of many panels."""

    def panel(self, place: int, title: str = "") -> Axes:
        axes = super().panel(place)
        axes.set_title(title, y=1, fontsize=9)  # a given y spares the search for one
        return axes

    def box(self, left: float, bottom: float, width: float, height: float) -> Axes:
        axes = super().box(left, bottom, width, height)
        axes.set_title("", y=1)
        axes.tick_params(labelsize=8)
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        return axes


def colour_bar(axes: Axes, colours: ScalarMappable, label: str = "", flat: bool = False) -> None:
    orientation = "horizontal" if flat else "vertical"
    bar = axes.figure.colorbar(colours, cax=axes, label=label, orientation=orientation)
    axis = axes.xaxis if flat else axes.yaxis
    axis.label.set_fontsize(8)
    if isinstance(colours.norm, LogNorm):
        log_ticks(axis)
    else:
        bar.locator = MaxNLocator(3, steps=[1, 2, 5, 10], min_n_ticks=3)


def log_ticks(axis: Axis) -> None:
    """Plain labels such as 0.1, 20 and 5k for a logarithmic axis whose limits are set."""
    low, high = sorted(axis.get_view_interval())
    if high < 6 * low:
        axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
    else:
        axis.set_major_locator(LogLocator(subs=(1, 3) if high < 100 * low else (1,), numticks=6))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: _short_number(value)))


def colour_of(label: int) -> str:
    return GREY if label < 0 else PALETTE[label % len(PALETTE)]


def _short_number(value: float) -> str:
    scale, suffix = (1e6, "M") if value >= 1e6 else (1e3, "k") if value >= 1e3 else (1, "")
    return f"{value / scale:g}{suffix}"
