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

if TYPE_CHECKING:
    import pandas as pd


def grouped_samples(
    recording: Recording, wanted: tuple[str, str] | None, settings: PreprocessSettings
) -> Samples:
    shown = recording.presentations
    if (shown.group != shown.stimulus).any():
        shown = shown.select(np.isin(shown.stimulus, chosen_stimuli(recording, settings.stimulus)))
    names = two_groups(wanted, set(shown.group.tolist()))
    regrouped = replace(recording, presentations=replace(shown, stimulus=shown.group))
    sides = preprocess(
        regrouped, replace(settings, stimulus=names, method="default"), control=False
    )
    for side in sides:
        if side.skipped:
            raise InputError(f"The group '{side.name}' cannot be compared. {side.skipped}")
    first, second = sides
    nodes = [node for node in first.nodes if node in second.nodes]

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
    )


@with_settings(PreprocessSettings, IsingSettings)
def contrast_spikes(
    recording: Recording, contrast: tuple[str, str] | None = None, **settings: Any
) -> "pd.DataFrame":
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
