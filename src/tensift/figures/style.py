"""The look that all figures share, and how they are saved."""

from pathlib import Path

import matplotlib as mpl
from cycler import cycler
from matplotlib.figure import Figure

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
        "text.parse_math": False,  # users' names may hold dollar signs
    }
)


def save(figure: Figure, *paths: Path) -> None:
    """Write the figure to each path, without dates, so that equal results give equal files."""
    for path in paths:
        undated = {"CreationDate": None} if path.suffix == ".pdf" else {}
        figure.savefig(path, metadata={"Title": figure.get_label() or path.stem, **undated})
