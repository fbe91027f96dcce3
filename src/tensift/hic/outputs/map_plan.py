"""Decides which cells and pairs of bins the per-cell maps cover, and how much disk they take."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tensift.containers.contacts import Bins, Contacts
from tensift.containers.selection import cell_positions
from tensift.errors import InputError, listing
from tensift.hic.settings import MapSettings
from tensift.wording import byte_size
from tensift.zits.bands import modelled_pairs
from tensift.zits.maps import depth_factor_of
from tensift.zits.model import FittedModel

DEFAULT_BINS, DEFAULT_BP = 50, 10_000_000
# Both files together. A pair has two floats, and perhaps a call; positions compress to little.
BYTES_PER_PAIR, BYTES_PER_PIXEL, BYTES_PER_BIN, BYTES_PER_CELL = 10, 6, 2, 25_000
_REGION = re.compile(r"(.+):(\d+(?:\.\d+)?)([km]?)b?-(\d+(?:\.\d+)?)([km]?)b?", re.IGNORECASE)
_UNITS = {"": 1, "k": 10**3, "m": 10**6}


@dataclass(frozen=True, eq=False)
class MapPlan:
    cells: list[int]
    distance: int  # in bins
    pairs: dict[str, NDArray[np.bool_]]  # by chromosome; [i, d] is the pair of bins i and i + d
    cell_bytes: NDArray[np.int64]  # the estimate for every fitted cell, written or not
    over_limit: bool  # whether `cells` are mere examples, since all would be too large
    depth_factor: float


def plan_maps(contacts: Contacts, model: FittedModel, settings: MapSettings) -> MapPlan:
    bins = model.bins
    width = bin_width(bins)
    asked = settings.map_distance or max(DEFAULT_BINS * width, DEFAULT_BP)
    distance = min(max(asked // width, 1), model.max_distance)
    regions = [_region(text, bins) for text in settings.map_regions]
    pairs = _pairs(bins, distance, regions or [(c, 0, len(bins)) for c in bins.modelled_chroms])
    cell_bytes = (
        BYTES_PER_PAIR * sum(int(mask.sum()) for mask in pairs.values())
        + BYTES_PER_PIXEL * np.diff(contacts.cell_offsets)
        + (BYTES_PER_BIN * len(bins) + BYTES_PER_CELL)
    )
    limit = settings.map_limit * 1e9
    over_limit = not (settings.map_cells or regions) and cell_bytes.sum() > limit
    if over_limit:
        examples = _surest_cells(model)
        # Never none: cooler takes a file without cells for no .scool.
        room = max(1, int((cell_bytes[examples].cumsum() <= limit).sum()))
        cells = sorted(examples[:room].tolist())
    else:
        cells = _named(contacts, settings.map_cells) or list(range(len(contacts)))
    return MapPlan(
        cells,
        distance,
        pairs,
        cell_bytes,
        bool(over_limit),
        depth_factor_of(model, settings.depth_factor),
    )


def check_request(contacts: Contacts, settings: MapSettings) -> None:
    """Refuse cells and regions that `plan_maps` would, without waiting for a model."""
    _named(contacts, settings.map_cells)
    for text in settings.map_regions:
        _region(text, contacts.bins)


def require_space(needed: int, path: Path) -> None:
    free = shutil.disk_usage(path.parent).free
    if needed > free:
        raise InputError(
            f"The per-cell maps need about {byte_size(needed)}, but the disk has {byte_size(free)} "
            "free. Free some, or write less with --map-cells, --map-regions or --map-distance."
        )


def bin_width(bins: Bins) -> int:
    """The resolution or, where widths vary, the median width."""
    return bins.resolution or int(np.median(bins.end - bins.start))


def _pairs(
    bins: Bins, distance: int, regions: list[tuple[str, int, int]]
) -> dict[str, NDArray[np.bool_]]:
    """The pairs that have both bins in one of the regions, with the main diagonal."""
    pairs: dict[str, NDArray[np.bool_]] = {}
    for chrom, first, stop in sorted(regions, key=lambda region: bins.index(region[0])):
        inside = bins.mappable[bins.span(chrom)].copy()
        inside[:first] = inside[stop:] = False
        own = modelled_pairs(inside, min(distance, len(inside) - 1))
        own[:, 0] = inside
        pairs[chrom] = own | pairs.get(chrom, False)
    return pairs


def _region(text: str, bins: Bins) -> tuple[str, int, int]:
    """A chromosome, and the range of its bins that the region overlaps."""
    match = _REGION.fullmatch(text.replace(",", "").replace(" ", ""))
    if bins.find(match[1] if match else text) < 0:
        raise InputError(
            f"Cannot find the region '{text}' of --map-regions. Write it like chr2 or "
            f"chr2:10M-35M, with no commas in numbers. Chromosomes: {listing(bins.chroms)}."
        )
    chrom = bins.chroms[bins.index(match[1] if match else text)]
    start, end = 0.0, np.inf
    if match:
        start, end = (float(match[n]) * _UNITS[match[n + 1].lower()] for n in (2, 4))
    span = bins.span(chrom)
    inside = np.flatnonzero((bins.end[span] > start) & (bins.start[span] < end))
    if bins.mappable[span][inside].sum() < 2:
        raise InputError(
            f"The region '{text}' of --map-regions holds fewer than two modelled bins. Widen it, "
            f"or choose another. The model covers {listing(bins.modelled_chroms)}."
        )
    return chrom, int(inside[0]), int(inside[-1]) + 1


def _named(contacts: Contacts, names: tuple[str, ...]) -> list[int]:
    if unknown := sorted(set(names) - set(contacts.cells)):
        raise InputError(
            f"--map-cells names cells that are not in the input, or were set aside: "
            f"{listing(unknown)}. Fitted cells have names like '{contacts.cells[0]}'."
        )
    return cell_positions(contacts.cells, set(names)).tolist()


def _surest_cells(model: FittedModel) -> NDArray[np.intp]:
    """The cell of each cluster that most surely belongs to it."""
    order = np.argsort(-model.confidence, kind="stable")
    order = order[model.labels[order] >= 0]
    return order[np.unique(model.labels[order], return_index=True)[1]]
