"""Compartments and insulation of pooled maps, by cooltools, for each group and its two halves.

A pool of single cells is sparse, so its first eigenvector often shows arms or telomeres in one
group and compartments in the next, which would pass for a difference. The eigenvector is therefore
taken once, from all groups together, and each group's map is projected on it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace

import cooler
import numpy as np
import pandas as pd
from cooltools.api.eigdecomp import cis_eig
from cooltools.api.insulation import insul_diamond
from cooltools.lib.numutils import observed_over_expected, set_diag
from numpy.typing import NDArray

from tensift.containers.bins import Bins
from tensift.errors import InputError
from tensift.hdf5 import open_hdf5
from tensift.hic.groups.balance import IGNORED_DIAGONALS
from tensift.hic.groups.differences import Scores
from tensift.hic.groups.pool import HALF_COLUMN
from tensift.hic.read.track import read_track
from tensift.progress import track

Floats = NDArray[np.float64]

COMPARTMENT_RESOLUTION = 100_000  # or coarser: they span megabases, and need a dense matrix
WINDOW_BINS, MAX_WINDOW_BINS = 10, 50
MIN_VALID_SHARE = 0.66  # of a window's pixels; cooltools asks the same of a boundary
EIGENVECTORS = 3
CLIP_PERCENTILE = 99.9  # as in `cooltools eigs-cis`
MIN_TRACK_CORRELATION = 0.2


@dataclass(frozen=True, eq=False)
class _Chromosome:
    bins: pd.DataFrame
    first: NDArray[np.integer]  # each pixel's bins, counted from the chromosome's start
    second: NDArray[np.integer]
    counts: tuple[NDArray[np.integer], ...]  # of all the group's cells, and of either half


def compartment_scores(maps: dict[str, Path], phasing_track: Path | None) -> Scores:
    """Each group's compartment score, with a root mean square of 1 on each chromosome."""
    levels = _levels(maps, at_least=COMPARTMENT_RESOLUTION)
    bins = _bins_of(levels[0])
    guide = read_track(phasing_track, bins) if phasing_track else None
    scores = np.full((len(levels), 3, len(bins)), np.nan)
    unguided = []
    spans = zip(bins.chroms, pairwise(bins.chrom_offsets), strict=True)
    for chrom, (start, stop) in track(spans, "compartments", len(bins.chroms)):
        groups = [_read(level, chrom) for level in levels]
        together = mean_map((_dense(own, own.counts[0]), own.counts[0].sum()) for own in groups)
        axis, oriented = shared_axis(together, None if guide is None else guide[start:stop])
        scores[:, :, start:stop] = [_compartments(own, axis) for own in groups]
        if not oriented and np.isfinite(axis).any():
            unguided.append(chrom)
    return Scores("compartment", tuple(maps), bins, scores[:, 0], scores[:, 1:], tuple(unguided))


def insulation_scores(maps: dict[str, Path], window: int | None) -> Scores:
    """Each group's log2 diamond insulation score, at the finest pooled resolution."""
    levels = _levels(maps, at_least=1)
    bins, size = _bins_of(levels[0]), levels[0].binsize
    width = WINDOW_BINS if window is None else window // size
    if (window and window % size) or not 3 <= width <= MAX_WINDOW_BINS:
        raise InputError(
            f"The insulation window of {window:,} bp must be 3 to {MAX_WINDOW_BINS} whole pooled "
            f"bins of {size:,} bp. Change it, or the pooled resolution."
        )
    scores = np.array(
        [
            np.hstack([list(_insulation(_read(level, chrom), width)) for chrom in bins.chroms])
            for level in track(levels, "insulation", len(levels))
        ]
    )
    return Scores("insulation", tuple(maps), bins, scores[:, 0], scores[:, 1:], window=width * size)


def _levels(maps: dict[str, Path], at_least: int) -> list[cooler.Cooler]:
    """Each map's finest level with bins of at least this size, or else its coarsest."""
    levels = [open_hdf5(path)["resolutions"] for path in maps.values()]
    sizes = sorted(map(int, levels[0]))
    size = next((size for size in sizes if size >= at_least), sizes[-1])
    return [cooler.Cooler(own[str(size)]) for own in levels]


def _bins_of(level: cooler.Cooler) -> Bins:
    return Bins.fixed(level.chromsizes.to_dict(), level.binsize)


def _read(level: cooler.Cooler, chrom: str) -> _Chromosome:
    start, stop = level.extent((chrom, None, None))
    pixels = level.pixels().fetch((chrom, None, None))
    pixels = pixels[pixels["bin2_id"] < stop]
    count, half = pixels["count"].to_numpy(), pixels[HALF_COLUMN].to_numpy()
    return _Chromosome(
        level.bins()[["weight"]][start:stop].reset_index(drop=True),
        pixels["bin1_id"].to_numpy() - start,
        pixels["bin2_id"].to_numpy() - start,
        (count, half, count - half),
    )


def _dense(chrom: _Chromosome, count: NDArray[np.integer]) -> Floats:
    """The balanced map, with NaN in the rows and columns that have no weight."""
    weight = chrom.bins["weight"].to_numpy()
    matrix = np.zeros((len(weight), len(weight)))
    matrix[chrom.first, chrom.second] = matrix[chrom.second, chrom.first] = count
    return matrix * np.outer(weight, weight)


def _compartments(chrom: _Chromosome, axis: Floats) -> Floats:
    """The scores of the group and its halves, on the scale on which the group's are about 1."""
    scores = np.full((3, len(axis)), np.nan)
    for row, count in zip(scores, chrom.counts, strict=True):
        if count.any():
            row[:] = projection(_dense(chrom, count), axis)
    known = scores[0, np.isfinite(scores[0])]
    return scores / np.sqrt(np.mean(known**2)) if known.any() else scores


def _insulation(chrom: _Chromosome, width: int) -> Iterator[Floats]:
    near = chrom.second - chrom.first < 2 * width
    for count in chrom.counts:
        pixels = {"bin1_id": chrom.first[near], "bin2_id": chrom.second[near], "count": count[near]}
        query = SimpleNamespace(read_chunked=[pixels].copy)
        score, valid_pixels, _, _ = insul_diamond(query, chrom.bins, width, IGNORED_DIAGONALS)
        known = np.isfinite(score) & (score > 0) & (valid_pixels >= MIN_VALID_SHARE * width**2)
        yield np.log2(score, where=known, out=np.full(len(score), np.nan))


def mean_map(maps: Iterable[tuple[Floats, float]]) -> Floats:
    """The weighted mean of balanced maps, each of which counts only where it is not NaN."""
    total, weights = np.zeros(()), np.zeros(())
    for matrix, weight in maps:
        total = total + weight * np.nan_to_num(matrix)
        weights = weights + weight * np.isfinite(matrix)
    return total / np.where(weights > 0, weights, 1)


def shared_axis(matrix: Floats, track: Floats | None) -> tuple[Floats, bool]:
    """One chromosome's compartment eigenvector, and whether the track has settled its sign."""
    values, vectors = cis_eig(matrix, EIGENVECTORS, None, IGNORED_DIAGONALS, CLIP_PERCENTILE)
    # Like attracts like in compartments. Negative eigenvalues belong to chromosome ends.
    vectors = vectors[values > 0]
    if not len(vectors):
        return np.full(len(matrix), np.nan), False
    if track is not None:
        likeness = np.array([_correlation(vector, track) for vector in vectors])
        best = np.abs(likeness).argmax()
        if abs(likeness[best]) >= MIN_TRACK_CORRELATION:
            return np.sign(likeness[best]) * vectors[best], True
    return np.sign(vectors[0, np.nanargmax(np.abs(vectors[0]))]) * vectors[0], False


def projection(matrix: Floats, axis: Floats) -> Floats:
    """Each bin's excess of contacts with the axis's positive bins over its negative ones.

    For the map that the axis came from, this is the eigenvector itself, up to a positive factor.
    """
    known = np.isfinite(matrix.diagonal()) & np.isfinite(axis)
    if not known.any():
        return np.full(len(axis), np.nan)
    matrix = np.nan_to_num(matrix)
    for diagonal in range(1 - IGNORED_DIAGONALS, IGNORED_DIAGONALS):
        set_diag(matrix, 1.0, diagonal)
    ratio = observed_over_expected(matrix, known)[0][np.ix_(known, known)]
    scores = np.full(len(axis), np.nan)
    scores[known] = (ratio.clip(max=np.percentile(ratio, CLIP_PERCENTILE)) - 1) @ axis[known]
    return scores


def _correlation(first: Floats, second: Floats) -> float:
    """Pearson's, over the bins that both have; 0 where that is undefined."""
    both = np.isfinite(first) & np.isfinite(second)
    if (
        both.sum() < 3
        or np.ptp(first[both]) == 0
        or np.allclose(second[both], second[both][0], atol=0)
    ):
        return 0.0
    return float(np.corrcoef(first[both], second[both])[0, 1])
