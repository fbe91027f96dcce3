"""The look that all figures share, and how they are saved."""

from collections.abc import Callable
from pathlib import Path
from typing import Any
from unicodedata import bidirectional

import matplotlib as mpl
from cycler import cycler
from fontTools import subset
from matplotlib.backends import backend_agg, backend_pdf  # noqa: F401 - loaded with the rest
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from matplotlib.text import Text

# Okabe and Ito's colours, then Tol's muted ones: both sets are safe for colour-blind readers.
PALETTE = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000", "#F0E442",
    "#332288", "#88CCEE", "#44AA99", "#117733", "#999933", "#DDCC77", "#882255", "#AA4499",
)  # fmt: skip
# For the values of a user's column, so that none can be taken for a cluster.
OTHER_PALETTE = (
    "#6A3D9A", "#8C510A", "#E7298A", "#7F9A00", "#B2182B", "#01665E", "#B39DDB", "#D8B365",
    "#37474F", "#FB9A99",
)  # fmt: skip
GREY = "#999999"
POSITIVE, NEGATIVE = "#D55E00", "#0072B2"

mpl.rcParams.update(
    {
        "font.size": 9,
        "axes.titlesize": 10,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.prop_cycle": cycler(color=PALETTE),
        "legend.frameon": False,
        "pdf.fonttype": 42,  # journals ask for text that stays text
        "savefig.dpi": 160,
        "text.hinting": "none",  # it takes time, and shows little at this resolution
        "text.parse_math": False,  # users' names may hold dollar signs
    }
)


def _without_layout(
    *arguments: Any, load: Callable[..., Any] = subset.load_font, **options: Any
) -> Any:
    """A PDF has each letter's place, so its font needs no rules of layout.

    Cutting those down to the letters in use would be almost half of a figure's time.
    """
    font = load(*arguments, **options)
    for table in {"GDEF", "GPOS", "GSUB", "MATH", "kern"} & set(font.keys()):
        del font[table]
    return font


subset.load_font = _without_layout

_numbers: dict[str, str] = {}  # by name, of those that the font cannot draw


def drawable(name: str) -> str:
    """The name, or a number for it if the font lacks a letter or it runs from right to left."""
    if name.isascii():
        return name
    letters = get_font(findfont("DejaVu Sans")).get_charmap()
    if all(ord(letter) in letters and bidirectional(letter) not in ("R", "AL") for letter in name):
        return name
    return _numbers.setdefault(name, f"[{len(_numbers) + 1}]")


def save(figure: Figure, *paths: Path) -> None:
    """Write the figure to each path, without dates, so that equal results give equal files.

    The key to its numbered names goes in the file's description, from where the report takes it.
    """
    shown = " ".join(text.get_text() for text in figure.findobj(Text)) if _numbers else ""
    key = "; ".join(f"{number} is {name}" for name, number in _numbers.items() if number in shown)
    for path in paths:
        own = (
            {"CreationDate": None, "Subject": key}
            if path.suffix == ".pdf"
            else {"Description": key}
        )
        figure.savefig(path, metadata={"Title": figure.get_label() or path.stem, **own})
