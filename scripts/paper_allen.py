"""Code and fit the paper's four stimuli, in one of the ways that are compared."""

from pathlib import Path

from tensift.containers.samples import save_samples
from tensift.containers.spikes import Recording
from tensift.ising.result import save_fits
from tensift.paper.allen import analyse


def main(
    recording: Path, samples: Path, fit: Path, analysis: str, random_state: int | None
) -> None:
    all_samples, fits = analyse(Recording.load(recording), analysis, random_state)
    save_samples(all_samples, samples)
    save_fits(fits, fit)
