"""Tests every ordered pair of units for a synapse-like effect of the one on the other."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from tensift.containers.spikes import Recording
from tensift.parallel import thread_map
from tensift.progress import track
from tensift.spikes.correlograms import Grid, both_ways, forward_counts, in_other_trials
from tensift.spikes.directed.shapes import WAVINESS, Correlogram, Shapes, shapes_of
from tensift.spikes.sorter_losses import is_diluted, is_refractory, purities_of

EFFECTIVE_SHAPES = 14  # the shapes are more, but much alike
SCREEN = 0.7  # of the bar: a pair whose plain filters stay below this is not fitted
NEAR = 0.85  # the same, in the search for a target's first clear input
LEAST_COUNTS = 10
SAMPLED_TARGETS, SAMPLED_INPUTS = 20, 10
RARE_WAVES = 1e-4
LEAST_LEAD = 6.0
SHIFTED_COPIES, SHIFTED_Z, SHIFTED_MARGIN = 16, 3.5, 4


class Effect(NamedTuple):
    pre: int
    post: int
    z: float  # of the best shape
    shape: int
    extra: float  # pairs of spikes

    @property
    def p_value(self) -> float:
        return min(EFFECTIVE_SHAPES * 2 * float(ndtr(-self.z)), 1.0)


@dataclass(frozen=True, eq=False)
class Pairs:
    recording: Recording
    units: np.ndarray
    grid: Grid

    @cached_property
    def counts(self) -> np.ndarray:
        return forward_counts(self.recording, self.units, self.grid)

    @property
    def shapes(self) -> Shapes:
        return shapes_of(self.grid)

    def times(self, unit: int) -> np.ndarray:
        return self.recording.spikes_of(self.units[unit])

    def effects(self, bar: float) -> list[Effect]:
        """All those with a z above `bar`, and weaker ones on the same targets."""
        fit = _Fit(self, *self._noise(), bar)
        everyone = range(len(self.units))
        found = track(thread_map(fit.inputs_of, everyone), "Testing pairs", len(everyone))
        return [effect for own in found for effect in own]

    @cached_property
    def purities(self) -> np.ndarray:
        own = np.arange(len(self.units))
        return purities_of(both_ways(self.counts, own, own), self.shapes.lags)

    @cached_property
    def _rhythms(self) -> np.ndarray:
        """(units, lags): a unit's spikes around one of its own, beyond the usual."""
        own, spikes = np.arange(len(self.units)), np.diff(self.recording.unit_offsets)[self.units]
        around = both_ways(self.counts, own, own) / spikes.clip(1)[:, None]
        around[:, self.grid.reach] -= 1
        return around - around[:, : self.grid.reach // 4].mean(axis=1, keepdims=True)

    def correlogram(self, pre: int, post: int, locked: np.ndarray | None) -> Correlogram:
        counts = both_ways(self.counts, pre, post)
        return Correlogram(self.shapes, counts, self._rhythms[[pre, post]], locked)

    def locked(self, post: int) -> Callable[[int], np.ndarray]:
        """For any input, the correlogram that the stimulus alone would give."""
        shown, grid = self.recording.presentations, self.grid

        @cache
        def moved() -> np.ndarray:
            if self.recording.time_blocks or not len(shown):
                return np.zeros(0, np.int64)
            return grid.ticks(in_other_trials(self.times(post), shown, SHIFTED_COPIES))

        return lambda pre: grid.correlogram(grid.ticks(self.times(pre)), moved()) / SHIFTED_COPIES

    def _noise(self) -> tuple[np.ndarray, float, bool]:
        """From a sample of pairs: the fields of `_Fit` that describe the recording."""
        rng, decoys = np.random.default_rng(0), self.shapes.decoy_filters
        misfits, squares = [np.zeros(len(WAVINESS))], [np.ones(2)]
        for post in rng.permutation(len(self.units))[:SAMPLED_TARGETS]:
            locked_to = self.locked(post)
            for pre in rng.permutation(np.delete(np.arange(len(self.units)), post))[
                :SAMPLED_INPUTS
            ]:
                if (counts := both_ways(self.counts, pre, post)).sum() >= LEAST_COUNTS:
                    own = self.correlogram(pre, post, locked := locked_to(pre))
                    misfits.append(own.misfits())
                    variance = decoys**2 @ (counts + locked / SHIFTED_COPIES) + 1e-9
                    variance *= own.inflation.mean()
                    scores = np.array([counts, counts - locked]) @ decoys.T
                    squares.append(np.minimum(scores**2 / variance, 9).mean(axis=1))
        odds = np.exp((np.min(misfits, axis=1, keepdims=True) - misfits) / 2)
        shares = np.ones(len(WAVINESS))
        for _ in range(50):
            shares = RARE_WAVES + shares * np.mean(odds / (odds @ shares)[:, None], axis=0)
        plain, corrected = np.mean(squares, axis=0)
        return -2 * np.log(shares), max(min(plain, corrected), 1.0), plain > 1.5 * corrected


@dataclass(frozen=True)
class _Fit:
    pairs: Pairs
    costs: np.ndarray  # of each waviness: less where many correlograms have it
    dispersion: float  # the variance of decoys' z
    is_locked: bool  # the stimulus shapes most correlograms, so no pair is judged without it
    bar: float

    def inputs_of(self, post: int) -> list[Effect]:
        pairs, filters = self.pairs, self.pairs.shapes.filters
        counts = both_ways(pairs.counts, np.arange(len(pairs.units)), post)
        sizes = (filters**2).sum(axis=1)
        flat = counts.mean(axis=1, keepdims=True) * sizes
        z = abs(counts @ filters.T) / np.sqrt(np.minimum(flat, counts @ filters.T**2) + 1e-9)
        is_testable = (counts.sum(axis=1) >= LEAST_COUNTS) & (np.arange(len(counts)) != post)
        lags = pairs.shapes.lags
        is_one = is_refractory(counts, lags) | is_diluted(counts, lags, pairs.purities, post)
        z = z.max(axis=1) / self.dispersion**0.5 * (is_testable & ~is_one)
        locked_to = pairs.locked(post)

        def effects(floor: float) -> Iterator[Effect]:
            for pre in np.argsort(-z, kind="stable")[: np.sum(z > floor)].tolist():
                if not (self.is_locked or self._test(pre, post, floor)):
                    continue
                if effect := self._test(pre, post, floor, locked := locked_to(pre)):
                    # Where the other trials show a sharp shape, their noise blurs the comparison.
                    noise = np.mean(np.diff(locked, 2) ** 2) / 6
                    is_sharp = np.any((filters @ locked) ** 2 > SHIFTED_Z**2 * noise * sizes)
                    blur = is_sharp * SHIFTED_MARGIN * noise / counts[pre].mean()
                    yield effect._replace(z=effect.z / np.sqrt(1 + blur))

        # Weak effects take most of the fits, and matter only as the partners of a clear one.
        if any(effect.z > self.bar for effect in effects(NEAR * self.bar)):
            return list(effects(SCREEN * self.bar))
        return []

    def _test(
        self, pre: int, post: int, floor: float, locked: np.ndarray | None = None
    ) -> Effect | None:
        correlogram = self.pairs.correlogram(pre, post, locked)
        inflation = correlogram.inflation
        synapse = correlogram.synapse(
            self.costs, floor**2 * self.dispersion * inflation.min() / inflation.max()
        )
        if synapse is None or synapse.lead < LEAST_LEAD:
            return None
        deviance = synapse.deviance * inflation.max() / inflation[synapse.shape] / self.dispersion
        return Effect(pre, post, deviance**0.5, synapse.shape, synapse.extra * inflation.max())
