"""Fit a tensor Ising model to one share of the sets of samples and their controls."""

from pathlib import Path

from tensift.containers.samples import load_samples
from tensift.ising.fit import fit_share
from tensift.ising.result import save_pieces
from tensift.ising.settings import IsingSettings


def main(samples: Path, fit: Path, settings: IsingSettings, part: int, parts: int) -> None:
    save_pieces(fit_share(load_samples(samples), settings, part, parts), fit)
