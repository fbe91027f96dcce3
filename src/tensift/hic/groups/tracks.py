"""Compartments, insulation and boundaries along the pooled map of each group."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tensift.containers.bins import Bins
from tensift.hdf5 import open_hdf5
from tensift.hic.eigenvector import compartment_vector
from tensift.hic.features.reference import COMPARTMENT_RESOLUTION, Reference
from tensift.hic.groups.balance import IGNORED_DIAGONALS
from tensift.hic.groups.pool import HALF_COLUMN
from tensift.zits.bands import of_second_bin

Floats = NDArray[np.float64]

LEAST_COVERED = 0.5  # of the median bin's expected contacts across it
LISTED, CONFIDENT = 1 / 3, 0.1  # q-values of boundaries


class PooledChromosome(NamedTuple):
    weight: Floats
    first: NDArray[np.integer]  # each pixel's bin, counted from the chromosome's start
    distance: NDArray[np.integer]
    halves: NDArray[np.integer]  # (2, pixels): the contacts of either half of the cells

    def bands(self, reach: int) -> tuple[Floats, Floats]:
        """Each half's counts, and those of both that coverage and distance alone would give."""
        coverage = np.nan_to_num(1 / self.weight)
        expected = coverage[:, None] * of_second_bin(coverage, reach)
        observed, near = np.zeros((2, *expected.shape)), self.distance <= reach
        observed[:, self.first[near], self.distance[near]] = self.halves[:, near]
        observed *= expected > 0
        return observed, expected * observed.sum(axis=(0, 1)) / (expected.sum(axis=0) + 1e-300)


@dataclass(frozen=True, eq=False)
class Level:
    """One resolution of a group's .mcool."""

    path: Path
    bins: Bins

    @classmethod
    def of(cls, path: Path, genome: Bins, at_least: int = 1, at_most: int = 0) -> Level:
        """The coarsest level within `at_most`, or else the finest of `at_least`, or the nearest."""
        with open_hdf5(path) as file:
            sizes = sorted(map(int, file["resolutions"]))
        fitting = [size for size in sizes[::-1] if size <= at_most]
        size = next(iter(fitting or (size for size in sizes if size >= at_least)), sizes[-1])
        return cls(path, Bins.fixed(genome.lengths, size))

    def chromosomes(self) -> Iterator[tuple[slice, PooledChromosome]]:
        with open_hdf5(self.path) as file:
            level = file[f"resolutions/{self.bins.resolution}"]
            offsets, weight = level["indexes/bin1_offset"][:], level["bins/weight"][:]
            for span in map(self.bins.span, self.bins.chroms):
                if np.isfinite(weight[span]).any():
                    rows = slice(offsets[span.start], offsets[span.stop])
                    names = "bin1_id", "bin2_id", "count", HALF_COLUMN
                    pixels = np.array([level["pixels"][name][rows] for name in names], np.int64)
                    i, j, count, half = pixels[:, pixels[1] < span.stop]
                    halves = np.array([half, count - half])
                    yield span, PooledChromosome(weight[span], i - span.start, j - i, halves)


def compartments_of(path: Path, genome: Bins, reference: Reference) -> tuple[Bins, Floats]:
    """The group's own eigenvector, with the sign of the reference."""
    level = Level.of(path, genome, at_least=COMPARTMENT_RESOLUTION)
    bins, scores = level.bins, np.full(len(level.bins), np.nan)
    guide = reference.values[reference.bins.locate(bins.chrom_of_bin, (bins.start + bins.end) // 2)]
    for span, own in level.chromosomes():
        counts = np.zeros((len(own.weight),) * 2)
        counts[own.first, own.first + own.distance] = own.halves.sum(axis=0)
        scores[span] = compartment_vector(counts, own.weight, guide[span])[0]
    return bins, scores


class Insulation(NamedTuple):
    scores: Floats  # at each bin's start
    boundaries: NDArray[np.intp]  # the bins at whose start one lies
    strengths: Floats
    q_values: Floats  # how many as strong noise alone would give, for each one found


def insulation_of(level: Level, window: int) -> Insulation:
    """Boundaries are the dips that are deeper than those between two halves of the cells."""
    from scipy.ndimage import gaussian_filter1d

    scores, dips, noise_dips = np.full(len(level.bins), np.nan), [np.zeros((2, 0))], [np.zeros(0)]
    for span, own in level.chromosomes():
        observed, expected = (_crossing(band, window) for band in own.bands(2 * window - 1))
        if not expected.any():
            continue
        known, whole = (
            expected > LEAST_COVERED * np.median(expected[expected > 0]),
            observed.sum(axis=0),
        )
        ratio = np.log2((whole + 1) / (expected + 1))
        scores[span] = np.where(known, ratio - np.median(ratio[known]), np.nan)
        around = gaussian_filter1d(np.array([whole, expected]), window)
        local = expected * around[0] / (around[1] + 1e-12)
        share = observed[0].sum() / max(whole.sum(), 1)
        noise = (observed[0] - share * whole) / np.sqrt(max(share * (1 - share), 1e-9))
        place, depth = _dips(np.log2((whole + 1) / (local + 1)), known)
        dips.append(np.array([span.start + place, depth]))
        # With all contacts in one half, as from a single cell, the noise is unknown.
        noise_dips.append(
            _dips(noise / (local + 1) / np.log(2), known)[1] if 0 < share < 1 else depth
        )
    place, depth = np.hstack(dips)
    ranked, chance = np.sort(depth), np.sort(np.concatenate(noise_dips))
    false = 1 + len(chance) - np.searchsorted(chance, ranked)
    q_value = np.minimum.accumulate(false / np.arange(len(ranked), 0, -1))[
        np.searchsorted(ranked, depth)
    ]
    listed = q_value <= LISTED
    return Insulation(scores, place[listed].astype(np.intp), depth[listed], q_value[listed])


def _crossing(bands: Floats, window: int) -> Floats:
    """For each bin, the sum over the pairs that cross its start, weighted as in a square."""
    n_bins, distance = bands.shape[-2], np.arange(IGNORED_DIAGONALS, 2 * window)
    before = np.cumsum(bands, axis=-2) - bands
    earlier = before[..., np.subtract.outer(np.arange(n_bins), distance).clip(0), distance]
    return (before[..., distance] - earlier) @ np.minimum((2 * window - distance) / distance, 1)


def _dips(values: Floats, known: NDArray[np.bool_]) -> tuple[NDArray[np.intp], Floats]:
    from scipy.ndimage import gaussian_filter1d
    from scipy.signal import find_peaks

    place, found = find_peaks(-gaussian_filter1d(np.where(known, values, 0), 1), prominence=0)
    return place[known[place]], found["prominences"][known[place]]
