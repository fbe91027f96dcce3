"""The preprocessing of `tensift spikes`, for Python."""

from typing import Any

from tensift.containers.samples import Samples
from tensift.containers.spikes import Recording
from tensift.settings import checked, from_keywords
from tensift.spikes.preprocess import preprocess
from tensift.spikes.preprocess_settings import PreprocessSettings


def preprocess_spikes(recording: Recording, **settings: Any) -> dict[str, Samples]:
    """Each stimulus's rows of ±1 (`x`), with the `trials` and `strata` that `TensorIsing` needs.

    The settings are those of the command's preprocessing, such as `stimulus`, `areas` and `coding`.
    A stimulus that cannot be analysed says why in `skipped`.
    """
    chosen = checked(PreprocessSettings, from_keywords(settings, PreprocessSettings))
    return {samples.name: samples for samples in preprocess(recording, chosen)}
