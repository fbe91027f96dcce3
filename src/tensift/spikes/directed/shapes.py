"""One pair's correlogram as a sum of shapes: a background, common input, and a synapse each way.

A synapse is reported as far as the best model with it beats the best model without it. The rivals
may use a wavy background, a peak that straddles lag 0, and the opposite synapse. It must also fit
better than common input that is off centre, and than a chain of two synapses through a third unit.
"""

from dataclasses import dataclass
from functools import cache, cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from tensift.spikes.correlograms import Grid
from tensift.spikes.directed.kernels import echo_matrix, fit_shapes
from tensift.spikes.sorter_losses import DEAD_MS

ONSETS_MS = (0.5, 1.25, 2, 3, 4, 5.5)
RISES_AND_DECAYS_MS = ((0.7, 0.7), (0.7, 2), (0.7, 5), (1.5, 12))
WIDTHS_MS = np.array([0.7, 0.9, 1.2, 1.6, 2, 2.5, 3.2, 4, 5])  # of the peaks of common input
SHIFTS, MOST_SHIFT_MS = np.arange(-6, 7) / 4, 5  # of their centres, in widths
SLOW_MS, KNOT_MS = 10.0, 5.0
CHAIN_ONSETS_MS, CHAIN_DECAYS_MS = (2.5, 4, 6), (6, 9)
DECOYS_MS = (13, 16, 19)  # no synapse starts so late
WAVINESS = (0.01, 0.06, 0.2, 0.6)  # standard deviations of the waves, over the mean count
CLUMPING = 1.15  # bursts raise the tail of a count faster than its variance
PEAK_COST, OPPOSITE_COST = 6.0, 12.0  # deviances that a model must gain to earn those parts


class Synapse(NamedTuple):
    deviance: float  # gained by it; its root is like a z score
    shape: int
    extra: float  # pairs of spikes
    lead: float  # over the best peak of common input that is off centre, and the best chain


@dataclass(frozen=True, eq=False)
class Shapes:
    """Arrays are (shapes, lags)."""

    lags: np.ndarray
    background: np.ndarray
    waves: np.ndarray
    central: np.ndarray
    off_centre: np.ndarray
    synapses: np.ndarray
    chains: np.ndarray
    decoys: np.ndarray

    @cached_property
    def _beyond_rivals(self) -> np.ndarray:
        bells = _bell(self.lags / np.array([[1.5], [4.0]]))
        beyond = _apart(np.eye(len(self.lags)), np.vstack([self.background, bells]))
        return beyond.astype(np.float32)

    @cached_property
    def filters(self) -> np.ndarray:
        """What of each synapse a background and a central peak cannot express."""
        return self.synapses @ self._beyond_rivals

    def clumping(self, echoed: np.ndarray, rhythms: np.ndarray) -> np.ndarray:
        """The variance of each `echoed` synapse's filter, over that for units without rhythms."""
        filters = echoed @ self._beyond_rivals
        spread = _convolved(filters, *rhythms)
        return np.einsum("sl,sl->s", filters, spread) / np.einsum("sl,sl->s", filters, filters)

    @cache  # noqa: B019 - `shapes_of` keeps every instance anyway
    def at(self, has_dead_time: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The positions of the lags that count, and there the central and off-centre peaks."""
        live = np.flatnonzero((abs(self.lags) > DEAD_MS) | (not has_dead_time))
        return live, _part(self.central, live), _part(self.off_centre, live)

    @cached_property
    def decoy_filters(self) -> np.ndarray:
        """The same for decoys, from the lags on one side that no true synapse reaches."""
        late = _apart(self.decoys, self.background * (self.lags > SLOW_MS))
        return np.vstack([late, late[:, ::-1]])


def _part(shapes: np.ndarray, live: np.ndarray) -> np.ndarray:
    return shapes.take(live, axis=1).astype(np.float32, copy=False)


def _apart(shapes: np.ndarray, others: np.ndarray) -> np.ndarray:
    basis = np.linalg.qr(others.T)[0]
    return shapes - shapes @ basis @ basis.T


@cache
def shapes_of(grid: Grid) -> Shapes:
    lags = grid.lags_ms

    def peaks(shifts: np.ndarray, widths: np.ndarray) -> np.ndarray:
        places = [(s, w) for s, w in product(shifts, widths) if abs(s * w) <= MOST_SHIFT_MS]
        away = np.array([abs(lags / width - shift) for shift, width in places])
        return np.vstack([_bell(away), np.exp(-away)])

    def synapses(onsets: tuple[float, ...]) -> np.ndarray:
        fine = lags + 1000 * grid.tick * np.array([[-0.4], [0], [0.4]])  # a lag lies between ticks
        since = (fine - np.array(onsets)[:, None, None]).clip(0)
        courses = [
            -np.expm1(-since / rise) * np.exp(-since / decay) for rise, decay in RISES_AND_DECAYS_MS
        ]
        shapes = np.vstack(courses).mean(axis=1)
        return shapes / shapes.max(axis=1, keepdims=True)

    since = (lags - np.array(CHAIN_ONSETS_MS)[:, None]).clip(0)
    chains = np.vstack([since / decay * np.exp(1 - since / decay) for decay in CHAIN_DECAYS_MS])
    background = np.array([np.ones(len(lags)), lags / lags[-1], _bell(lags / SLOW_MS)])
    waves = _bell((lags / KNOT_MS - np.arange(-4, 5)[:, None]) / 0.8)
    return Shapes(
        lags,
        background,
        waves,
        peaks(np.zeros(1), WIDTHS_MS[::2]),
        peaks(SHIFTS, WIDTHS_MS),
        synapses(ONSETS_MS),
        chains,
        synapses(DECOYS_MS),
    )


def _bell(distance: np.ndarray) -> np.ndarray:
    return np.exp(-0.5 * distance**2)


def _convolved(shapes: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """With the further pairs of spikes that two units' rhythms put around any one."""
    return shapes.astype(np.float32, copy=False) @ echo_matrix(first, second)


def _with_echoes(shapes: np.ndarray, source: np.ndarray, target: np.ndarray) -> np.ndarray:
    """An effect repeats with the source's other spikes, and with the target's later ones."""
    return _convolved(shapes, source, target * (np.arange(len(target)) > len(target) // 2))


class Correlogram:
    """`rhythms` are the spikes of the source and of the target around one of their own.

    `locked` is the part that the stimulus explains, of any size. `inflation` is that of the
    variance of each synapse's test by the rhythms, and the counts are scaled down by the largest.
    """

    def __init__(
        self,
        shapes: Shapes,
        counts: np.ndarray,
        rhythms: np.ndarray,
        locked: np.ndarray | None = None,
    ) -> None:
        self._shapes, self._rhythms = shapes, rhythms
        echoed = _with_echoes(shapes.synapses, *rhythms)
        self.inflation = np.maximum(shapes.clumping(echoed, rhythms), 1, dtype=float) ** CLUMPING
        counts, away = counts / self.inflation.max(), abs(shapes.lags)
        centre = counts[away <= DEAD_MS / 2]
        expected = len(centre) * counts[away > SLOW_MS].mean()
        # A sorter's dead time leaves the lags around 0 short of spikes, and they say nothing.
        is_dead = bool(centre.sum() < expected - 1.5 * expected**0.5)
        self._live, self._central, self._off_centre = shapes.at(is_dead)
        stimulus = [locked[None] / locked.max()] if locked is not None and locked.any() else []
        self._base = np.concatenate([shapes.background, *stimulus, shapes.waves]).take(
            self._live, 1
        )
        self._counts, self._own = counts[self._live], _part(echoed, self._live)
        is_wave = np.arange(len(self._base)) >= len(self._base) - len(shapes.waves)
        ridge = is_wave / self._counts.mean() ** 2
        self._ridges = {level: ridge / level**2 for level in WAVINESS}

    @cached_property
    def _opposite(self) -> np.ndarray:
        return _part(_with_echoes(self._shapes.synapses, *self._rhythms[::-1])[:, ::-1], self._live)

    def misfits(self) -> np.ndarray:
        """How badly each of `WAVINESS` fits, as a deviance, with or without synapses."""
        ways = list(product((False, True), repeat=2))
        return np.array(
            [
                min(
                    self._fit(level, self._central, *self._chosen(way))[0]
                    + OPPOSITE_COST * sum(way)
                    for way in ways
                )
                for level in WAVINESS
            ]
        )

    def synapse(self, costs: np.ndarray, least: float) -> Synapse | None:
        """That of positive lags, if it gains `least`. `costs` are those of each of `WAVINESS`."""
        none, levels = self._central[:0], list(zip(WAVINESS, costs, strict=True))
        rivals = list(product(levels, (False, True), (False, True)))

        @cache
        def fit(rival: int, way: str = "none") -> tuple[float, int, float]:
            (level, cost), has_peak, has_opposite = rivals[rival]
            own = self._own if way == "direct" else none
            if way == "chain":
                own = _part(_with_echoes(self._shapes.chains, *self._rhythms), self._live)
            deviance, shape, height = self._fit(
                level,
                self._central if has_peak else none,
                own,
                self._opposite if has_opposite else none,
            )
            cost += has_peak * PEAK_COST + has_opposite * OPPOSITE_COST
            return deviance + cost, shape, height

        # Most pairs gain little even beside the few rivals that suit them best.
        central = [n for n, own in enumerate(rivals) if own[1:] == (True, False)]
        without, nearest = min((fit(rival)[0], n) for n, rival in enumerate(central))
        hopeful = central[max(nearest - 1, 0) : nearest + 1]
        if without - min(fit(rival, "direct")[0] for rival in hopeful) < least / 2:
            return None
        # A synapse needs no more waves than the pair did without it.
        calm = [n for n, own in enumerate(rivals) if own[0] <= levels[nearest]]
        calm.sort(key=lambda rival: fit(rival, "direct"))
        # Any one model without the synapse can rule it out. Likeliest are those that fit with it.
        for rival in (*calm, *range(len(calm), len(rivals))):
            if (without := min(without, fit(rival)[0])) - fit(calm[0], "direct")[0] < least:
                return None
        fits = [fit(rival, "direct") for rival in range(len(rivals))]
        # Waves and the opposite synapse together can draw a deep trough, and leave its edge to a
        # synapse of the wrong sign. So the sign is that of the best model that lacks one of them.
        sign = min(
            own
            for own, ((level, _), _, has_opposite) in zip(fits, rivals, strict=True)
            if level == WAVINESS[0] or not has_opposite
        )[2]
        cost, shape, height = min(own for own in fits if own[2] * sign >= 0)
        if without - cost < least:
            return None
        shifted = min(
            self._fit(level, self._off_centre, none, none)[0] + own for level, own in levels
        )
        chained = fit(fits.index((cost, shape, height)), "chain")[0]
        # Waves can deepen a synapse that fits no shape well, so the stiffest model bounds its size.
        _, stiff_shape, stiff = self._fit(WAVINESS[0], self._central, self._own, none)
        extra, bound = (
            own * self._shapes.synapses[place].sum()
            for own, place in ((height, shape), (stiff, stiff_shape))
        )
        extra = min(extra, bound, key=abs) if extra * bound > 0 else extra
        return Synapse(without - cost, shape, extra, min(shifted + PEAK_COST, chained) - cost)

    def _chosen(self, ways: tuple[bool, ...]) -> list[np.ndarray]:
        return [
            shapes if way else shapes[:0]
            for shapes, way in zip((self._own, self._opposite), ways, strict=True)
        ]

    def _fit(
        self, waviness: float, peaks: np.ndarray, own: np.ndarray, opposite: np.ndarray
    ) -> tuple[float, int, float]:
        return fit_shapes(self._counts, self._base, self._ridges[waviness], (own, opposite, peaks))
