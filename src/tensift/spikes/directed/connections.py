"""Finds the directed connections of a recording, of one input or two, at one error rate."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import ndtr, ndtri

from tensift.containers.spikes import Recording
from tensift.errors import InputError
from tensift.ising.settings import LevelSettings
from tensift.parallel import thread_map
from tensift.settings import checked, from_keywords, with_settings
from tensift.significance import SMALLEST_P, implied_se, passing
from tensift.spikes.correlograms import Grid, both_ways
from tensift.spikes.directed.coincidences import Input, joint_effect
from tensift.spikes.directed.pairs import EFFECTIVE_SHAPES, Effect, Pairs
from tensift.spikes.directed.result import Connection, Connections
from tensift.spikes.settings import UnitSettings
from tensift.spikes.shared_spikes import find_shared_spikes
from tensift.spikes.units import chosen_units

if TYPE_CHECKING:  # quoted below, or `inspect.signature` would fail
    import pandas as pd

MOST_UNITS = 2500  # the counts take 204 bytes for each ordered pair
JOINT_SHARE = 0.1  # of the level, for hyperedges
MOST_INPUTS = 10  # of one target, whose pairs are tested


def directed_connections(
    recording: Recording, chosen: UnitSettings, errors: LevelSettings
) -> Connections:
    units, grid = chosen_units(recording, chosen.areas), Grid.of(recording)
    if grid is None:
        return Connections(skipped="Spike times must be finer than 2 ms to show a direction.")
    copies = {fault.unit for fault in find_shared_spikes(recording, units, chosen.shared_spikes)}
    units = np.array(
        [u for u in units if recording.units[u] not in copies and len(recording.spikes_of(u))]
    )
    if not 2 <= len(units) <= MOST_UNITS:
        return Connections(
            skipped=f"That takes 2 to {MOST_UNITS:,} units, and there are {len(units):,}. "
            "Choose them with --areas or --units."
        )
    pairs, n_tests = Pairs(recording, units, grid), len(units) * (len(units) - 1)
    level = (1 - JOINT_SHARE) * errors.level
    lenient = level * (len(units) if errors.error_rate == "fdr" else 1)
    effects = pairs.effects(-ndtri(min(lenient / n_tests, 0.05) / EFFECTIVE_SHAPES / 2))
    effects.sort(key=lambda effect: -effect.z)
    passes = passing([effect.p_value for effect in effects], n_tests, level, errors.error_rate)
    found = [effect for effect, passed in zip(effects, passes, strict=True) if passed]
    inputs = defaultdict(list)
    for effect in effects:
        inputs[effect.post].append(effect)
    listed = set(found)
    candidates = [
        both
        for own in inputs.values()
        for both in combinations(own[:MOST_INPUTS], 2)
        if both[0] in listed
    ]
    joint = sorted(_hyperedges(pairs, candidates), key=lambda own: own.p_value)
    passes = passing(
        [own.p_value for own in joint],
        len(candidates),
        JOINT_SHARE * errors.level,
        errors.error_rate,
    )
    return Connections(
        units=tuple(units.tolist()),
        lags_ms=tuple(grid.lags_ms.tolist()),
        found=(
            *(_connection(pairs, own) for own in found),
            *(own for own, passed in zip(joint, passes, strict=True) if passed),
        ),
        joint_candidates=len(candidates),
    )


def _connection(pairs: Pairs, effect: Effect) -> Connection:
    shape, (pre, post) = (
        pairs.shapes.synapses[effect.shape],
        pairs.units[[effect.pre, effect.post]].tolist(),
    )
    weight = effect.extra / len(pairs.times(effect.pre))
    counts = both_ways(pairs.counts, effect.pre, effect.post)
    return _reported(
        (pre,), post, weight, pairs.shapes.lags[shape.argmax()], effect.z, effect.p_value, counts
    )


def _hyperedges(pairs: Pairs, candidates: list[tuple[Effect, Effect]]) -> Iterator[Connection]:
    grid = pairs.grid

    def test(both: tuple[Effect, Effect]) -> Connection | None:
        target = grid.ticks(pairs.times(both[0].post))
        one, other = (
            Input(
                grid.ticks(pairs.times(own.pre)),
                pairs.shapes.synapses[own.shape].argmax() - grid.reach,
            )
            for own in both
        )
        if not (joint := joint_effect(grid, one, other, target)) or not joint.z:
            return None
        pre = tuple(sorted(int(pairs.units[own.pre]) for own in both))
        counts, lag_ms = grid.correlogram(joint.coincidences, target), 1000 * grid.tick * joint.lag
        return _reported(
            pre,
            int(pairs.units[both[0].post]),
            joint.weight,
            lag_ms,
            joint.z,
            2 * ndtr(-joint.z),
            counts,
        )

    return filter(None, thread_map(test, candidates))


def _reported(
    pre: tuple[int, ...],
    post: int,
    weight: float,
    lag_ms: float,
    z: float,
    p_value: float,
    counts: np.ndarray,
) -> Connection:
    numbers = map(float, (weight, lag_ms, implied_se(weight, p_value, z), max(p_value, SMALLEST_P)))
    return Connection(pre, post, tuple(counts.tolist()), *numbers)


@with_settings(UnitSettings, LevelSettings)
def find_connections(recording: Recording, **settings: Any) -> "pd.DataFrame":  # noqa: UP037
    """Find directed connections, as `tensift spikes` does.

    Args:
        recording: The result of `read_spikes`, with spike times finer than 2 ms.
        **settings
    Returns:
        The table of connections.tsv.
    """
    import pandas as pd

    values = from_keywords(settings, UnitSettings, LevelSettings)
    found = directed_connections(
        recording, checked(UnitSettings, values), checked(LevelSettings, values)
    )
    if found.skipped:
        raise InputError(f"Directed connections cannot be sought. {found.skipped}")
    return pd.DataFrame(found.table(recording))
