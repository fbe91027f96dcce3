"""Reads the bedGraph that orients compartments."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tensift.containers.bins import Bins, chrom_key
from tensift.errors import InputError, listing
from tensift.tables import as_number, numbers, read_table


def read_track(path: Path, bins: Bins) -> NDArray[np.float64]:
    """The track's mean in each bin, weighted by overlap. Bins that it misses are NaN."""
    table = read_table(path, header=False)
    if table.shape[1] < 4:
        raise InputError(
            f"{path} is no bedGraph: it needs the columns chromosome, start, end and value."
        )
    table = table.iloc[:, :4].set_axis(["chrom", "start", "end", "value"], axis=1)
    # A header or a browser's `track` line comes before the first position.
    table = table[np.isfinite([as_number(cell) for cell in table["start"]]).cumsum() > 0]
    start, end = (numbers(table, column, path, whole=True) for column in ("start", "end"))
    value = numbers(table, "value", path, gaps=True)
    chroms = np.array([chrom_key(name) for name in table["chrom"]], dtype=str)
    index = (
        table["chrom"].map({name: bins.find(name) for name in table["chrom"].unique()}).to_numpy()
    )
    require_same_assembly(path, index[index >= 0], start[index >= 0], bins)
    means = np.full(len(bins), np.nan)
    for chrom in bins.chroms:
        rows, span = (chroms == chrom_key(chrom)) & np.isfinite(value), bins.span(chrom)
        edges = np.append(bins.start[span], bins.end[span][-1])
        covered = _integrals(start[rows], end[rows], np.ones(rows.sum()), edges)
        total = _integrals(start[rows], end[rows], value[rows], edges)
        np.divide(total, covered, out=means[span], where=covered > 0)
    if np.isnan(means).all():
        raise InputError(
            f"{path} has no value on the maps' chromosomes ({listing(bins.chroms, 5)}). "
            f"It has: {listing(table['chrom'].unique(), 5)}."
        )
    return means


def require_same_assembly(
    path: Path, chrom: NDArray[Any], position: NDArray[Any], bins: Bins
) -> None:
    """Refuse positions past the end of a chromosome whose length is known."""
    known = np.array(
        [name not in bins.estimated and chrom_key(name) != "m" for name in bins.chroms]
    )
    lengths = np.diff(bins.genome_offsets)
    if (beyond := known[chrom] & (position >= lengths[chrom])).any():
        row = np.where(beyond, position - lengths[chrom], -1).argmax()
        raise InputError(
            f"{path} is for another assembly: it reaches {position[row]:,.0f} on "
            f"{bins.chroms[chrom[row]]}, which has {lengths[chrom[row]]:,} bp in the cells. Use "
            "annotation of the assembly that the contacts were mapped to."
        )


def _integrals(
    start: NDArray[np.float64],
    end: NDArray[np.float64],
    value: NDArray[np.float64],
    edges: NDArray[np.int64],
) -> NDArray[np.float64]:
    """The area under the intervals, between each edge and the next."""
    positions = np.concatenate([start, end, edges])
    order = np.argsort(positions, kind="stable")
    height = np.concatenate([value, -value, np.zeros(len(edges))])[order].cumsum()
    area = np.append(0, (height[:-1] * np.diff(positions[order])).cumsum())
    return np.diff(area[order >= 2 * len(start)])
