"""Grids of panels with margins set in inches, since a layout engine draws each figure twice."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from tensift.figures import style
from tensift.figures.style import GREY, OTHER_PALETTE, PALETTE
from tensift.wording import NOTHING_TO_SHOW, natural_key

LETTER_INCHES = 0.068  # a generous width of one letter at 8 points
LONGEST_LABEL = 28


@dataclass
class Grid:
    rows: int
    columns: int
    size: tuple[float, float]  # of a panel
    gaps: tuple[float, float]
    margins: tuple[float, float, float, float]  # left, right, bottom, top

    def __post_init__(self) -> None:
        left, right, bottom, top = self.margins
        self.width = left + self.columns * (self.size[0] + self.gaps[0]) - self.gaps[0] + right
        self.height = top + self.rows * (self.size[1] + self.gaps[1]) - self.gaps[1] + bottom
        self.figure = Figure(figsize=(self.width, self.height))

    def corner(self, place: int) -> tuple[float, float]:
        """The lower left corner of a panel; they are counted along the rows."""
        row, column = divmod(place, self.columns)
        return (
            self.margins[0] + column * (self.size[0] + self.gaps[0]),
            self.margins[2] + (self.rows - 1 - row) * (self.size[1] + self.gaps[1]),
        )

    def panel(self, place: int) -> Axes:
        return self.box(*self.corner(place), *self.size)

    def box(self, left: float, bottom: float, width: float, height: float) -> Axes:
        return self.figure.add_axes(
            (left / self.width, bottom / self.height, width / self.width, height / self.height)
        )


def grid(
    count: int,
    columns: int,
    size: tuple[float, float],
    *,
    left: float = 0.65,
    bottom: float = 0.5,
    top: float = 0.35,
    right: float = 0.15,
    foot: float = 0.0,
) -> tuple[Figure, list[Axes]]:
    """`count` panels of one size, each with these margins, above a `foot` for a legend."""
    columns = min(columns, count)
    gaps, margins = (left + right, bottom + top), (left, right, bottom + foot, top)
    layout = Grid(-(-count // columns), columns, size, gaps, margins)
    return layout.figure, [layout.panel(place) for place in range(count)]


def set_title(axes: Axes, text: str) -> None:
    # A fixed height spares matplotlib from measuring every tick label to place the title.
    axes.set_title(text, y=1.0)


def message_figure(text: str) -> Figure:
    """Stands in for a figure that has nothing to show, and says why."""
    figure = Figure(figsize=(6, 0.7))
    figure.set_label(NOTHING_TO_SHOW)
    figure.text(0.5, 0.5, text, ha="center", va="center", color=style.GREY)
    return figure


def short(label: str, most: int = LONGEST_LABEL) -> str:
    """A label on one line. A long one loses its middle, since names often differ at their ends."""
    label = style.drawable(" ".join(label.split()))
    return label if len(label) <= most else f"{label[: most // 2]}…{label[1 - most // 2 :]}"


def label_inches(labels: Iterable[str]) -> float:
    return LETTER_INCHES * max((len(short(label)) for label in labels), default=0)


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


def group_colours(names: Iterable[str]) -> dict[str, str]:
    """Clusters keep their own colours, and other groups get other ones."""
    names = sorted(names, key=natural_key)
    numbers = [name.removeprefix("cluster_") for name in names if name.startswith("cluster_")]
    if len(numbers) == len(names) and all(map(str.isdecimal, numbers)):
        return {name: colour_of(int(number)) for name, number in zip(names, numbers, strict=True)}
    return dict(zip(names, cycle(OTHER_PALETTE)))


def _short_number(value: float) -> str:
    scale, suffix = (1e6, "M") if value >= 1e6 else (1e3, "k") if value >= 1e3 else (1, "")
    return f"{value / scale:g}{suffix}"
