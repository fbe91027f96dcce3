"""Bin and code the spikes of each stimulus."""

from pathlib import Path

from tensift.containers.samples import save_samples
from tensift.containers.spikes import Recording
from tensift.spikes.preprocess import preprocess
from tensift.spikes.settings import PreprocessSettings


def main(recording: Path, samples: Path, settings: PreprocessSettings) -> None:
    save_samples(preprocess(Recording.load(recording), settings), samples)
