"""Writes the fitted maps: imputed and denoised for each cell, and one for each cluster."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tensift.containers.contacts import Bins, Contacts, Pixels
from tensift.hic.outputs.cell_table import cluster_names
from tensift.hic.outputs.coolers import PixelTable, scool_writer
from tensift.hic.outputs.false_zeros import Tally
from tensift.hic.outputs.map_plan import MapPlan, require_space
from tensift.parallel import thread_map
from tensift.progress import track
from tensift.zits.bands import modelled_pairs
from tensift.zits.default.count_model import MARGIN
from tensift.zits.maps import cell_maps, cluster_maps
from tensift.zits.model import FittedModel

BLOCK_PAIRS = 2_000_000  # cells times pairs that one thread holds at a time

Positions = tuple[NDArray[np.int32], NDArray[np.int32]]


def write_cell_maps(
    imputed: Path,
    denoised: Path,
    contacts: Contacts,
    model: FittedModel,
    plan: MapPlan,
    cells: Sequence[int],
) -> Tally:
    """Stream these cells' maps into both files."""
    require_space(int(plan.cell_bytes[list(cells)].sum()), imputed)
    positions = _positions(contacts.bins, plan.pairs)
    held = sum(mask[rows].size for mask in plan.pairs.values() for rows in _stretches(mask))
    step = max(1, BLOCK_PAIRS // held)
    blocks = [cells[first : first + step] for first in range(0, len(cells), step)]
    maps = thread_map(partial(_block_maps, contacts, model, plan, positions), blocks)
    about = {
        "method": model.settings.method,
        "modelled_distance_bins": plan.distance,
        "depth_factor": plan.depth_factor,
    }
    tally = Tally(plan.depth_factor)
    with (
        scool_writer(imputed, contacts.bins, about) as add_imputed,
        scool_writer(denoised, contacts.bins, about) as add_denoised,
    ):
        for block in track(maps, "writing maps", len(blocks)):
            for name, imputed_map, denoised_map, zeros in block:
                add_imputed(name, imputed_map)
                add_denoised(name, denoised_map)
                chance = denoised_map.values["false_zero"]
                tally.zeros += zeros
                tally.called += int(np.count_nonzero(chance > 0.5))
                tally.expected += float(chance.sum(dtype=float))
    return tally


def write_cluster_maps(path: Path, model: FittedModel) -> None:
    bins, distance = model.bins, model.max_distance
    pairs, values = {}, []
    for chrom in bins.modelled_chroms:
        bands = cluster_maps(model, chrom)
        pairs[chrom] = modelled_pairs(bins.mappable[bins.span(chrom)], bands.shape[-1] - 1)
        values.append(bands[:, pairs[chrom]])
    positions = _positions(bins, pairs)
    about = {"method": model.settings.method, "modelled_distance_bins": int(distance)}
    with scool_writer(path, bins, about) as add:
        for label, name in enumerate(cluster_names(model)):
            count = np.concatenate([chrom[label] for chrom in values])
            add(name, PixelTable(*positions, {"count": count}))


def _positions(bins: Bins, pairs: Mapping[str, NDArray[np.bool_]]) -> Positions:
    """The genome-wide bins of these pairs, in the order of a cooler's pixels."""
    first = np.concatenate([mask.nonzero()[0] + bins.span(c).start for c, mask in pairs.items()])
    distance = np.concatenate([mask.nonzero()[1] for mask in pairs.values()])
    return first.astype(np.int32), (first + distance).astype(np.int32)


def _stretches(mask: NDArray[np.bool_]) -> list[slice]:
    """The runs of rows that hold wanted pairs, with the margin that their neighbours need."""
    near = np.convolve(mask.any(axis=1), np.ones(2 * MARGIN + 1))[MARGIN:-MARGIN] > 0
    edges = np.flatnonzero(np.diff(near, prepend=False, append=False)).tolist()
    return list(map(slice, edges[::2], edges[1::2], strict=True))


def _block_maps(
    contacts: Contacts,
    model: FittedModel,
    plan: MapPlan,
    positions: Positions,
    cells: Sequence[int],
) -> list[tuple[str, PixelTable, PixelTable, int]]:
    def chrom_values() -> Iterator[list[NDArray]]:
        for chrom, mask in plan.pairs.items():
            for rows in _stretches(mask):
                first, distance = np.nonzero(mask[rows])
                where = plan.distance, plan.depth_factor, rows, (first, distance)
                maps = cell_maps(model, contacts, chrom, cells, *where)
                yield [maps.denoised, maps.false_zero, maps.intensity, maps.observed == 0]

    denoised, false_zero, intensity, zero = map(np.hstack, zip(*chrom_values(), strict=True))
    zero &= positions[0] != positions[1]
    return [
        (
            contacts.cells[cell],
            _imputed(
                contacts.pixels(cell), positions, intensity[k], np.flatnonzero(false_zero[k] > 0.5)
            ),
            PixelTable(*positions, {"count": denoised[k], "false_zero": false_zero[k]}),
            int(np.count_nonzero(zero[k])),
        )
        for k, cell in enumerate(cells)
    ]


def _imputed(
    observed: Pixels, positions: Positions, intensity: NDArray[np.float32], called: NDArray[np.intp]
) -> PixelTable:
    """Every observed pixel, modelled or not, and the intensity at each zero called false."""
    bin1 = np.concatenate([observed.bin1, positions[0][called]])
    bin2 = np.concatenate([observed.bin2, positions[1][called]])
    exact = np.float32 if observed.counts.max(initial=0) <= 2**24 else np.float64
    count = np.concatenate([observed.counts, intensity[called]], dtype=exact)
    order = np.argsort(bin1.astype(np.int64) << 32 | bin2, kind="stable")  # merges two sorted runs
    return PixelTable(bin1[order], bin2[order], {"count": count[order]})
