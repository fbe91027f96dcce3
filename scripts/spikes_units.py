"""List each unit's rate, and its coupling to the state that the units share."""

from pathlib import Path

from tensift.containers.samples import load_samples
from tensift.hypergraph.outputs import write_units
from tensift.ising.result import load_fits


def main(samples: Path, fit: Path, units: Path) -> None:
    write_units(units, list(zip(load_samples(samples), load_fits(fit), strict=True)))
