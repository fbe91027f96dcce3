"""Which units of a recording an analysis uses."""

import numpy as np

from tensift.containers.spikes import Recording
from tensift.errors import check_known
from tensift.spikes.areas import names_of


def chosen_units(recording: Recording, areas: tuple[str, ...]) -> np.ndarray:
    """An area takes in its layers, and a division, such as the thalamus, its areas."""
    names = [names_of(area) for area in recording.areas]
    check_known("The recording has no area", areas, sorted(set().union(*names)))
    return np.flatnonzero([not areas or not own.isdisjoint(areas) for own in names])
