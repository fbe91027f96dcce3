"""Ranks the regions where a score differs most between groups, against the noise within groups.

Half the difference between two halves of a group's cells varies as much as the group's score does,
but holds no signal. That is a yardstick and no test: cells are not independent replicates, and
clusters were drawn from the same contacts.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import convolve1d

from tensift.containers.bins import Bins

Floats = NDArray[np.float64]

NOISE_MARGIN = 4  # standard deviations, which noise seldom reaches anywhere in a genome
NEARBY_BINS = 5
MOST_REGIONS = 200


@dataclass(frozen=True, eq=False)
class Scores:
    """One feature along the genome, for each group of cells."""

    feature: str
    groups: tuple[str, ...]
    bins: Bins
    values: Floats  # (groups, bins); NaN where unknown
    halves: Floats  # (groups, 2, bins); NaN keeps a group out of comparisons
    unoriented: tuple[str, ...] = ()  # chromosomes on which the sign is arbitrary
    window: int = 0  # in bp

    @property
    def errors(self) -> Floats:
        return (self.halves[:, 0] - self.halves[:, 1]) / 2

    @property
    def comparable(self) -> NDArray[np.bool_]:
        """For each group and bin, whether both the score and its noise are known."""
        return np.isfinite(self.values) & np.isfinite(self.errors)


@dataclass(frozen=True)
class Difference:
    first_bin: int
    last_bin: int
    higher: int  # the two groups
    lower: int
    higher_score: float  # at the region's peak, as is the noise
    lower_score: float
    noise: float  # standard deviation of the difference
    margin: float  # the difference, less NOISE_MARGIN times each group's noise


def largest_differences(feature: Scores) -> list[Difference]:
    """Runs of bins in which the same two groups differ by more than noise, widest first."""
    scores, errors = np.where(feature.comparable, feature.values, np.nan), feature.errors
    noise = np.hstack([_typical(errors[:, a:b]) for a, b in pairwise(feature.bins.chrom_offsets)])
    margin, higher, lower = _widest_gap(scores, noise)
    chrom = feature.bins.chrom_of_bin
    bins = np.flatnonzero(margin > 0)
    same_run = np.stack([bins - np.arange(len(bins)), chrom[bins], higher[bins], lower[bins]])
    runs = np.split(bins, np.flatnonzero(np.diff(same_run).any(axis=0)) + 1) if len(bins) else []

    def describe(run: NDArray[np.intp]) -> Difference:
        peak = run[margin[run].argmax()]
        high, low = higher[peak], lower[peak]
        spread = np.hypot(noise[high, peak], noise[low, peak])
        return Difference(
            run[0], run[-1], high, low, scores[high, peak], scores[low, peak], spread, margin[peak]
        )

    return sorted(map(describe, runs), key=lambda region: -region.margin)[:MOST_REGIONS]


def _typical(errors: Floats) -> Floats:
    """The root mean square over one chromosome or, where that is larger, over the nearby bins."""
    squares, known = np.nan_to_num(errors) ** 2, np.isfinite(errors)
    overall = squares.sum(axis=1, keepdims=True) / np.maximum(known.sum(axis=1, keepdims=True), 1)
    total, bins = (
        convolve1d(1.0 * a, np.ones(NEARBY_BINS), mode="constant") for a in (squares, known)
    )
    return np.sqrt(np.maximum(overall, total / np.maximum(bins, 1)))


def _widest_gap(scores: Floats, noise: Floats) -> tuple[Floats, NDArray[np.intp], NDArray[np.intp]]:
    """For each bin, the gap from the lowest upper bound to the highest lower bound, and whose."""
    floors = np.where(np.isfinite(scores), scores - NOISE_MARGIN * noise, -np.inf)
    ceilings = np.where(np.isfinite(scores), scores + NOISE_MARGIN * noise, np.inf)
    return floors.max(axis=0) - ceilings.min(axis=0), floors.argmax(axis=0), ceilings.argmin(axis=0)
