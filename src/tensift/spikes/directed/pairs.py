"""Tests every ordered pair of units for a synapse-like effect of the one on the other."""

from dataclasses import dataclass
from functools import cache, cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from tensift.containers.spikes import Recording
from tensift.parallel import thread_map
from tensift.progress import track
from tensift.spikes.directed.correlograms import Grid, both_ways, forward_counts, in_other_trials
from tensift.spikes.directed.shapes import WAVINESS, Correlogram, Shapes, shapes_of

EFFECTIVE_SHAPES = 12  # the shapes are more, but much alike
SCREEN = 0.7  # of the bar: a pair whose plain filters stay below this is not fitted
LEAST_COUNTS = 10
CLUMPING = 1.15  # bursts raise the tail of a count faster than its variance
SAMPLED_PAIRS = 200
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
        """All those with a z above `bar`, and some below."""
        fit = _Fit(self, *self._noise(), SCREEN * bar)
        everyone = range(len(self.units))
        found = track(thread_map(fit.inputs_of, everyone), "Testing pairs", len(everyone))
        return [effect for own in found for effect in own]

    @cached_property
    def _rhythms(self) -> np.ndarray:
        """(units, lags): a unit's spikes around one of its own, beyond the usual."""
        own, spikes = np.arange(len(self.units)), np.diff(self.recording.unit_offsets)[self.units]
        around = both_ways(self.counts, own, own) / spikes.clip(1)[:, None]
        around[:, self.grid.reach] -= 1
        return around - around[:, : self.grid.reach // 4].mean(axis=1, keepdims=True)

    def spread(self, one: int, other: int) -> tuple[np.ndarray, np.ndarray]:
        """The further pairs of spikes around any one, and how that inflates each shape's test."""
        first, second = self._rhythms[one], self._rhythms[other]
        echo = np.convolve(first, second) + np.pad(first + second, self.grid.reach)
        return echo, np.maximum(1 + _overlaps(self.shapes) @ echo, 1.0) ** CLUMPING

    def _noise(self) -> tuple[np.ndarray, float]:
        """From a sample of pairs: the cost of each waviness, and the variance of decoys' z.

        Waves cost less where many correlograms have them.
        """
        one, other = np.triu_indices(len(self.units), 1)
        sample = np.random.default_rng(0).permutation(len(one))[:SAMPLED_PAIRS]
        misfits, squares, decoys = [np.zeros(len(WAVINESS))], [1.0], self.shapes.decoy_filters
        for pair in zip(one[sample], other[sample], strict=True):
            if (counts := both_ways(self.counts, *pair)).sum() >= LEAST_COUNTS:
                echo, inflation = self.spread(*pair)
                misfits.append(Correlogram(self.shapes, counts / inflation.max(), echo).misfits())
                variance = (decoys**2 @ counts + 1e-9) * inflation.mean()
                squares.append(np.mean(np.minimum((decoys @ counts) ** 2 / variance, 9)))
        odds = np.exp((np.min(misfits, axis=1, keepdims=True) - misfits) / 2)
        shares = np.ones(len(WAVINESS))
        for _ in range(50):
            shares = RARE_WAVES + shares * np.mean(odds / (odds @ shares)[:, None], axis=0)
        return -2 * np.log(shares), max(float(np.mean(squares)), 1.0)


@dataclass(frozen=True)
class _Fit:
    pairs: Pairs
    costs: np.ndarray
    dispersion: float
    floor: float

    def inputs_of(self, post: int) -> list[Effect]:
        pairs, filters = self.pairs, self.pairs.shapes.filters
        counts = both_ways(pairs.counts, np.arange(len(pairs.units)), post)
        sizes = (filters**2).sum(axis=1)
        flat = counts.mean(axis=1, keepdims=True) * sizes
        z = abs(counts @ filters.T) / np.sqrt(np.minimum(flat, counts @ filters.T**2) + 1e-9)
        hopeful = (z.max(axis=1) > self.floor * self.dispersion**0.5) & (
            counts.sum(axis=1) >= LEAST_COUNTS
        )
        tests = (self._test(pre, post) for pre in np.flatnonzero(hopeful).tolist() if pre != post)
        effects = [effect for effect in tests if effect]
        if not effects or pairs.recording.time_blocks or not len(pairs.recording.presentations):
            return effects
        moved = in_other_trials(pairs.times(post), pairs.recording.presentations, SHIFTED_COPIES)
        ticks = pairs.grid.ticks(moved)
        for place, effect in enumerate(effects):
            locked = pairs.grid.correlogram(pairs.grid.ticks(pairs.times(effect.pre)), ticks)
            again = self._test(effect.pre, post, locked / max(locked.max(), 1))
            # Where the other trials show a sharp shape, their own noise blurs the comparison.
            noise = np.mean(np.diff(locked, 2) ** 2) / 6
            is_sharp = np.any((filters @ locked) ** 2 > SHIFTED_Z**2 * noise * sizes)
            blur = is_sharp * SHIFTED_MARGIN * noise / SHIFTED_COPIES**2 / counts[effect.pre].mean()
            z = again.z / np.sqrt(1 + blur) if again else 0
            effects[place] = effect._replace(z=min(effect.z, z))
        return [effect for effect in effects if effect.z]

    def _test(self, pre: int, post: int, locked: np.ndarray | None = None) -> Effect | None:
        echo, inflation = self.pairs.spread(pre, post)
        counts = both_ways(self.pairs.counts, pre, post) / inflation.max()
        correlogram = Correlogram(self.pairs.shapes, counts, echo, locked)
        synapse = correlogram.synapse(
            self.costs, self.floor**2 * self.dispersion * inflation.min() / inflation.max()
        )
        if synapse is None or synapse.lead < LEAST_LEAD:
            return None
        deviance = synapse.deviance * inflation.max() / inflation[synapse.shape] / self.dispersion
        return Effect(pre, post, deviance**0.5, synapse.shape, synapse.extra * inflation.max())


@cache
def _overlaps(shapes: Shapes) -> np.ndarray:
    """Each filter's correlation with itself, at every lag."""
    return np.array([np.correlate(own, own, "full") / (own @ own) for own in shapes.filters])
