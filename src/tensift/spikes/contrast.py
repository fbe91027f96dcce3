"""The rows of two groups of trials, on the units that are active in both."""

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from tensift.containers.samples import Samples
from tensift.containers.spikes import Recording
from tensift.errors import InputError
from tensift.hypergraph.contrasts import Contrast, two_groups
from tensift.hypergraph.settings import ContrastSettings
from tensift.ising.settings import IsingSettings
from tensift.settings import checked, from_keywords, with_settings
from tensift.spikes.preprocess import chosen_stimuli, preprocess
from tensift.spikes.settings import PreprocessSettings

if TYPE_CHECKING:  # quoted below, or `inspect.signature` would fail
    import pandas as pd


def grouped_samples(
    recording: Recording, wanted: tuple[str, str] | None, settings: PreprocessSettings
) -> Samples:
    shown = recording.presentations
    if (shown.group != shown.stimulus).any():
        shown = shown.select(np.isin(shown.stimulus, chosen_stimuli(recording, settings.stimulus)))
    names = two_groups(wanted, set(shown.group.tolist()))
    shown = replace(shown, stimulus=shown.group).select(np.isin(shown.group, names))
    recording = replace(recording, presentations=shown)
    settings = replace(settings, stimulus=names, method="default")
    unmatched = _sides(recording, settings)
    # Units are chosen before the thinning, which would hide a copy, and lower the rates.
    lenient = replace(settings, min_rate=0, min_active=None, shared_spikes=2)
    first, second = sides = _sides(_at_equal_rates(recording, unmatched, settings), lenient)
    nodes = [node for node in first.nodes if node in second.nodes]
    losses, kept = unmatched[0].losses, [unmatched[0].nodes.index(node) for node in nodes]

    def apart(name: str) -> np.ndarray:
        own, other = (getattr(side, name) for side in sides)
        return np.concatenate([own, other + own.max(axis=0) + 1])

    return Samples(
        name=" and ".join(names),
        x=np.vstack([side.x[:, [side.nodes.index(node) for node in nodes]] for side in sides]),
        nodes=tuple(nodes),
        areas=tuple(first.areas[first.nodes.index(node)] for node in nodes),
        trials=apart("trials"),
        strata=apart("strata"),
        groups=np.repeat([0, 1], [len(side.x) for side in sides]),
        group_names=names,
        losses=None if losses is None else losses[np.ix_(kept, kept)],
    )


def _sides(recording: Recording, settings: PreprocessSettings) -> list[Samples]:
    sides = preprocess(recording, settings, control=False)
    for side in sides:
        if side.skipped:
            raise InputError(f"The group '{side.name}' cannot be compared. {side.skipped}")
    return sides


def _at_equal_rates(
    recording: Recording, sides: list[Samples], settings: PreprocessSettings
) -> Recording:
    """Each unit that both sides have, thinned at random where it is busier. Others fall silent.

    A weight changes with its units' rates, so without this a change of rate would be a difference.
    """
    rng, shown = np.random.default_rng(settings.random_state), recording.presentations
    order = np.argsort(shown.start)
    starts = shown.start[order] + (settings.window or (0, 0))[0]
    is_second = (shown.stimulus[order] == sides[1].name).astype(int)
    rates = [
        {own.unit: own.rate for own in side.unit_rates if own.unit in side.nodes} for side in sides
    ]
    trains = []
    for unit, name in enumerate(recording.units):
        times, both = recording.spikes_of(unit), np.array([own.get(name, 0) for own in rates])
        side = is_second[np.searchsorted(starts, times, "right") - 1]
        trains.append(times[rng.random(len(times)) * both[side] < both.min()])
    if np.count_nonzero(sizes := list(map(len, trains))) < 2:
        raise InputError("Fewer than two units are active in both groups. Lower --min-rate.")
    return replace(
        recording, unit_offsets=np.cumsum([0, *sizes]), spike_times=np.concatenate(trains)
    )


@with_settings(PreprocessSettings, IsingSettings)
def contrast_spikes(
    recording: Recording, contrast: tuple[str, str] | None = None, **settings: Any
) -> "pd.DataFrame":  # noqa: UP037
    """Compare the hyperedges of two groups of trials, as `tensift spikes --contrast` does.

    Args:
        recording: The result of `read_spikes`, whose `groups` names the column.
        contrast: Two stimuli, or two values of that column. Needless if there are only two.
        **settings
    Returns:
        The table of contrasts.tsv.
    """
    import pandas as pd

    values = from_keywords(settings, PreprocessSettings, IsingSettings)
    wanted = checked(
        ContrastSettings, {"contrast": contrast and tuple(map(str, contrast))}
    ).contrast
    rows = grouped_samples(recording, wanted, checked(PreprocessSettings, values))
    return pd.DataFrame(Contrast.of(rows, wanted, checked(IsingSettings, values)).table())
