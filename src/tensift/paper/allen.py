"""The Ising paper's analysis of an Allen session, and the default estimator on the same units."""

from tensift.containers.samples import Samples
from tensift.containers.spikes import Recording
from tensift.errors import InputError, listing
from tensift.ising.fit import fit_samples
from tensift.ising.result import IsingFit
from tensift.ising.settings import IsingSettings
from tensift.paper.plan import ALLEN
from tensift.settings import checked
from tensift.spikes.preprocess import preprocess
from tensift.spikes.settings import DEFAULT_MIN_ACTIVE, PreprocessSettings

SETTINGS: dict[str, dict[str, object]] = {
    "bins": {"method": "paper", "sample": "bin"},
    "presentations": {"method": "paper", "sample": "presentation"},
    "or_rule": {"method": "paper", "sample": "bin", "rule": "or"},
    "default": {"method": "default", "order": 4, "min_active": DEFAULT_MIN_ACTIVE["paper"]},
}


def analyse(
    recording: Recording, analysis: str, seed: int | None
) -> tuple[list[Samples], list[IsingFit]]:
    present = set(recording.presentations.stimulus.tolist())
    stimuli = [stimulus for stimulus in ALLEN if stimulus in present]
    if not stimuli:
        raise InputError(
            f"The session has none of the paper's stimuli ({listing(ALLEN)}). It has "
            f"{listing(sorted(present))}: analyse those with `tensift spikes`."
        )
    values = SETTINGS[analysis] | {"stimulus": stimuli, "random_state": seed}
    samples = preprocess(recording, checked(PreprocessSettings, values))
    return samples, fit_samples(samples, checked(IsingSettings, values))
