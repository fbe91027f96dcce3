"""Grids of panels with margins set in inches, since a layout engine draws each figure twice."""

from collections.abc import Iterable

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tensift.figures import style

LETTER_INCHES = 0.068  # a generous width of one letter at 8 points
LONGEST_LABEL = 28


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
    rows = -(-count // columns)
    across, down = left + size[0] + right, bottom + size[1] + top
    width, height = columns * across, rows * down + foot
    figure = Figure(figsize=(width, height))
    corners = [
        (place % columns * across + left, height - (place // columns + 1) * down + bottom)
        for place in range(count)
    ]
    return figure, [
        figure.add_axes((x / width, y / height, size[0] / width, size[1] / height))
        for x, y in corners
    ]


def set_title(axes: Axes, text: str) -> None:
    # A fixed height spares matplotlib from measuring every tick label to place the title.
    axes.set_title(text, y=1.0)


def message_figure(text: str) -> Figure:
    """Stands in for a figure that has nothing to show, and says why."""
    figure = Figure(figsize=(6, 0.7))
    figure.text(0.5, 0.5, text, ha="center", va="center", color=style.GREY)
    return figure


def short(label: str, most: int = LONGEST_LABEL) -> str:
    """A label on one line. A long one loses its middle, since names often differ at their ends."""
    label = " ".join(label.split())
    return label if len(label) <= most else f"{label[: most // 2]}…{label[1 - most // 2 :]}"


def label_inches(labels: Iterable[str]) -> float:
    return LETTER_INCHES * max((len(short(label)) for label in labels), default=0)
