"""A fitted model's maps, in band form: element [k, i, d] is the pair of bins (i, i + d).

Pairs that the model leaves out (the main diagonal, unmappable bins) have an intensity of 0, and
their denoised value is the observed count.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tensift.containers.contacts import Contacts
from tensift.errors import InputError
from tensift.zits.bands import Pairs, take_pairs, to_dense
from tensift.zits.deeper import seen_if_deeper
from tensift.zits.default.count_model import MARGIN
from tensift.zits.depths import Depths
from tensift.zits.likelihood import (
    Array,
    Prediction,
    false_zero_probability,
    posterior_intensity,
)
from tensift.zits.model import FittedModel
from tensift.zits.pixels import ALL_ROWS, Cells, CisPixels, cis_pixels
from tensift.zits.settings import DEPTH_FACTOR, MOST_DEPTH_FACTOR

__all__ = ["CellMaps", "cell_maps", "cluster_maps", "fitted_maps", "to_dense"]

LOST_CONTACTS = 10
CACHED_ELEMENTS = 2**18  # cells are taken in blocks that stay in the processor's cache


@dataclass(frozen=True, eq=False)
class CellMaps:
    """float32 (cells, bins, distances), or (cells, pairs) for chosen pairs."""

    observed: Array
    intensity: Array  # λ; by default, given the cell's contacts around the pair
    dropout: Array  # p
    false_zero: Array  # the probability that a zero is false; 0 where a contact was observed
    denoised: Array  # the expected intensity, given the pair's own count too

    @property
    def calls(self) -> Array:
        return self.false_zero > 0.5

    @property
    def imputed(self) -> Array:
        """Observed counts are kept, and false zeros become λ."""
        return np.where(self.calls, self.intensity, self.observed)


def cell_maps(
    model: FittedModel,
    contacts: Contacts,
    chrom: str,
    cells: Cells,
    distance: int | None = None,
    depth_factor: float | None = None,
    rows: slice = ALL_ROWS,
    pairs: Pairs | None = None,
) -> CellMaps:
    """Maps of the cells at these positions in `contacts`, fitted or new, out to `distance` bins.

    Of `rows`, the outer `MARGIN` lack some of their neighbours. `pairs` count from the first row.
    """
    contacts, cells = model.on_own_bins(contacts), np.asarray(cells, np.int64)
    chromosome, reach = _locate(model, chrom, distance)
    pixels = cis_pixels(contacts, chrom, cells, usable=False)
    observed = pixels.band(reach + MARGIN, rows)
    pairs = pairs or _band(observed.shape[1], reach)
    within = take_pairs(observed, pairs)
    maps = CellMaps(within, *np.zeros((4, *within.shape), np.float32))
    if chromosome is None:
        maps.denoised[:] = within
        return maps

    factor = depth_factor_of(model, depth_factor)
    share = model.depths.by_chromosome[:, chromosome].sum() / model.depths.by_chromosome.sum()
    predictions = _predictions(model, contacts, chrom, cells, pixels, observed, pairs, rows)
    for block, depths, prediction in predictions:
        count = maps.observed[block]
        maps.intensity[block], maps.dropout[block] = prediction.intensity, prediction.dropout
        maps.denoised[block] = _denoised(count, prediction)
        if factor == 1:
            maps.false_zero[block] = false_zero_probability(*prediction) * (count == 0)
            continue
        # A chromosome that a cell has lost would stay empty at any depth.
        kept = (depths.by_chromosome[:, chromosome] > 0) | (depths.total * share < LOST_CONTACTS)
        chance = seen_if_deeper(prediction, factor, model.deeper_slopes)
        np.multiply(chance, count == 0, out=maps.false_zero[block])
        maps.false_zero[block][~kept] = 0
    return maps


def denoised_blocks(
    model: FittedModel,
    contacts: Contacts,
    chrom: str,
    cells: Array,
    pixels: CisPixels,
    pairs: Pairs,
) -> Iterator[tuple[slice, Array]]:
    """The denoised values alone, for a few of `cells` at a time. `pixels` are those cells'."""
    observed = pixels.band(_locate(model, chrom, None)[1] + MARGIN)
    predictions = _predictions(model, contacts, chrom, cells, pixels, observed, pairs)
    for block, _, prediction in predictions:
        yield block, _denoised(take_pairs(observed[block], pairs), prediction)


def _band(n_bins: int, reach: int) -> Pairs:
    return np.arange(n_bins)[:, None], np.arange(reach + 1)[None]


def _denoised(count: Array, prediction: Prediction) -> Array:
    return posterior_intensity(count, *prediction) + count * (prediction.intensity == 0)


def _predictions(
    model: FittedModel,
    contacts: Contacts,
    chrom: str,
    cells: Array,
    pixels: CisPixels,
    observed: Array,
    pairs: Pairs,
    rows: slice = ALL_ROWS,
) -> Iterator[tuple[slice, Depths, Prediction]]:
    chromosome = _locate(model, chrom, None)[0]
    assert chromosome is not None
    # Checking one chromosome spares a pass over the whole genome of every fitted cell.
    known = model.fitted_positions([contacts.cells[cell] for cell in cells])
    totals = pixels.usable_totals(model.bins.mappable[model.bins.span(chrom)])
    if np.all((known >= 0) & (model.depths.by_chromosome[known, chromosome] == totals)):
        states, depths = model.states[known], model.depths[known]
    else:
        states, depths, _ = model.measure(contacts, cells)

    size = max(1, CACHED_ELEMENTS // (observed.shape[1] * observed.shape[2]))
    for block in (slice(first, first + size) for first in range(0, len(cells), size)):
        own = states[block], depths[block], pairs, observed[block], rows
        yield block, depths[block], model.parameters.predict(chromosome, *own)


def depth_factor_of(model: FittedModel, asked: float | None) -> float:
    if asked is None:
        return 1.0 if model.settings.method == "paper" else DEPTH_FACTOR
    if not 1 <= asked <= MOST_DEPTH_FACTOR:
        raise InputError(f"depth_factor must be from 1 to {MOST_DEPTH_FACTOR}, not {asked}.")
    return float(asked)


def fitted_maps(model: FittedModel, chrom: str, cells: Cells) -> Prediction:
    """λ and p of fitted cells, from the model alone."""
    chromosome, reach = _locate(model, chrom, None)
    if chromosome is None:
        nothing = _empty_bands(model, chrom, len(cells), reach)
        return Prediction(nothing, nothing, np.inf)
    cells, span = np.asarray(cells, np.int64), model.bins.span(chrom)
    own = model.states[cells], model.depths[cells]
    return model.parameters.predict(chromosome, *own, _band(span.stop - span.start, reach), None)


def cluster_maps(model: FittedModel, chrom: str, distance: int | None = None) -> Array:
    """(clusters, bins, distances): the intensity of each cluster's average cell."""
    chromosome, reach = _locate(model, chrom, distance)
    maps = _empty_bands(model, chrom, model.n_clusters, reach)
    pairs = _band(maps.shape[1], reach)
    if chromosome is not None:
        for cluster, band in enumerate(maps):
            if (inside := model.labels == cluster).any():  # new cells may lack a cluster
                members = model.states[inside], model.depths[inside]
                band[:] = model.parameters.predict_typical(chromosome, *members, pairs).intensity[0]
    return maps


def _locate(model: FittedModel, chrom: str, distance: int | None) -> tuple[int | None, int]:
    """The chromosome's position among the modelled ones, and how far its maps reach."""
    bins = model.bins
    name, span = bins.chroms[bins.index(chrom)], bins.span(chrom)
    reach = min(model.max_distance, span.stop - span.start - 1)
    chromosome = bins.modelled_chroms.index(name) if name in bins.modelled_chroms else None
    return chromosome, reach if distance is None else min(reach, distance)


def _empty_bands(model: FittedModel, chrom: str, count: int, reach: int) -> Array:
    span = model.bins.span(chrom)
    return np.zeros((count, span.stop - span.start, reach + 1), np.float32)
