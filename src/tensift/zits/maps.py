"""A fitted model's maps, in band form: element [k, i, d] is the pair of bins (i, i + d).

Pairs that the model leaves out (the main diagonal, unmappable bins) have an intensity of 0, and
their denoised value is the observed count.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from tensift.containers.contacts import Contacts
from tensift.errors import InputError
from tensift.zits.bands import to_dense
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
from tensift.zits.pixels import ALL_ROWS, Cells, cis_pixels
from tensift.zits.settings import DEPTH_FACTOR, MOST_DEPTH_FACTOR

__all__ = ["CellMaps", "cell_maps", "cluster_maps", "fitted_maps", "to_dense"]

LOST_CONTACTS = 10
CACHED_ELEMENTS = 2**18  # cells are taken in blocks that stay in the processor's cache


@dataclass(frozen=True, eq=False)
class CellMaps:
    """float32 (cells, bins, distances)."""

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
) -> CellMaps:
    """Maps of the cells at these positions in `contacts`, fitted or new, out to `distance` bins.

    Of `rows`, the outer `MARGIN` lack some of their neighbours.
    """
    contacts, cells = model.on_own_bins(contacts), np.asarray(cells, np.int64)
    chromosome, reach = _locate(model, chrom, distance)
    observed = cis_pixels(contacts, chrom, cells, usable=False).band(reach + MARGIN, rows)
    within = observed[..., : reach + 1]
    maps = CellMaps(within.copy(), *np.zeros((4, *within.shape), np.float32))
    if chromosome is None:
        maps.denoised[:] = within
        return maps

    factor = depth_factor_of(model, depth_factor)
    share = model.depths.by_chromosome[:, chromosome].sum() / model.depths.by_chromosome.sum()
    for block, depths, prediction in _predictions(model, contacts, chrom, cells, observed, rows):
        count = maps.observed[block]
        maps.intensity[block], maps.dropout[block] = prediction.intensity, prediction.dropout
        maps.denoised[block] = _denoised(count, prediction)
        if factor == 1:
            maps.false_zero[block] = false_zero_probability(*prediction) * (count == 0)
            continue
        # A chromosome that a cell has lost would stay empty at any depth.
        kept = (depths.by_chromosome[:, chromosome] > 0) | (depths.total * share < LOST_CONTACTS)
        chance = seen_if_deeper(prediction, factor, model.deeper_slopes)
        maps.false_zero[block] = chance * ((count == 0) & kept[:, None, None])
    return maps


def denoised_blocks(
    model: FittedModel, contacts: Contacts, chrom: str, cells: Array
) -> Iterator[tuple[slice, Array]]:
    """The denoised maps alone, of a modelled chromosome, for a few of `cells` at a time."""
    reach = _locate(model, chrom, None)[1]
    observed = cis_pixels(contacts, chrom, cells, usable=False).band(reach + MARGIN)
    for block, _, prediction in _predictions(model, contacts, chrom, cells, observed):
        yield block, _denoised(observed[block, :, : reach + 1], prediction)


def _denoised(count: Array, prediction: Prediction) -> Array:
    return posterior_intensity(count, *prediction) + count * (prediction.intensity == 0)


def _predictions(
    model: FittedModel,
    contacts: Contacts,
    chrom: str,
    cells: Array,
    observed: Array,
    rows: slice = ALL_ROWS,
) -> Iterator[tuple[slice, Depths, Prediction]]:
    chromosome, reach = _locate(model, chrom, observed.shape[2] - 1 - MARGIN)
    assert chromosome is not None
    # Checking one chromosome spares a pass over the whole genome of every fitted cell.
    known = model.fitted_positions([contacts.cells[cell] for cell in cells])
    pixels = cis_pixels(contacts, chrom, cells)
    totals = pixels.totals(np.zeros(pixels.n_bins, np.int64))[:, 0]
    if np.all((known >= 0) & (model.depths.by_chromosome[known, chromosome] == totals)):
        states, depths = model.states[known], model.depths[known]
    else:
        states, depths, _ = model.measure(contacts, cells)

    size = max(1, CACHED_ELEMENTS // (observed.shape[1] * observed.shape[2]))
    for block in (slice(first, first + size) for first in range(0, len(cells), size)):
        own = states[block], depths[block], reach, observed[block], rows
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
    cells = np.asarray(cells, np.int64)
    own = model.states[cells], model.depths[cells]
    return model.parameters.predict(chromosome, *own, reach, None)


def cluster_maps(model: FittedModel, chrom: str, distance: int | None = None) -> Array:
    """(clusters, bins, distances): the intensity of each cluster's average cell."""
    chromosome, reach = _locate(model, chrom, distance)
    maps = _empty_bands(model, chrom, model.n_clusters, reach)
    if chromosome is not None:
        for cluster, band in enumerate(maps):
            if (inside := model.labels == cluster).any():  # new cells may lack a cluster
                members = model.states[inside], model.depths[inside]
                band[:] = model.parameters.predict_typical(chromosome, *members, reach).intensity[0]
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
