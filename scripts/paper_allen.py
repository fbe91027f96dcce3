"""Code and fit the paper's stimuli, in one of the ways that are compared."""

from collections.abc import Sequence
from pathlib import Path

from tensift.containers.samples import save_samples
from tensift.containers.spikes import Recording
from tensift.ising.result import save_pieces
from tensift.paper.allen import analyse
from tensift.paper.simulated_session import simulated_session
from tensift.spikes.read.recording import read_spikes


def main(
    samples: Path,
    fit: Path,
    analysis: str,
    random_state: int | None,
    recording: Sequence[Path] = (),
    counts: str = "",
    quick: bool = False,
) -> None:
    if counts:
        spikes = read_spikes(counts)
    else:
        spikes = (
            Recording.load(recording[0]) if recording else simulated_session(random_state, quick)
        )
    all_samples, fits = analyse(spikes, analysis, random_state)
    save_samples(all_samples, samples)
    save_pieces(fits, fit)
