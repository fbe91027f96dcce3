"""Set the Allen analyses beside their controls, and their counts beside the paper's."""

from pathlib import Path

from tensift.containers.samples import load_samples
from tensift.figures import style
from tensift.ising.result import load_fits
from tensift.paper.allen import write_checks
from tensift.paper.figures.allen import control_figure
from tensift.paper.tables import read_rows


def main(
    samples: list[Path], fits: list[Path], tables: list[Path], figures: list[Path], stand_in: str
) -> None:
    results = {
        fit.parent.name: list(zip(load_samples(rows), load_fits(fit), strict=True))
        for rows, fit in zip(samples, fits, strict=True)
    }
    paths = {path.stem: path for path in tables}
    write_checks(results, paths)
    style.save(control_figure(read_rows(paths["allen_control"]), stand_in), *figures)
