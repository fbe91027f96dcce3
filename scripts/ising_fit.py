"""Fit a tensor Ising model to each set of samples, and to its control."""

from pathlib import Path

from tensift.containers.samples import load_samples
from tensift.ising.fit import fit_samples
from tensift.ising.result import save_fits
from tensift.ising.settings import IsingSettings


def main(samples: Path, fit: Path, settings: IsingSettings) -> None:
    save_fits(fit_samples(load_samples(samples), settings), fit)
