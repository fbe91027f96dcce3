"""Write the tables and figures of the Allen analyses."""

from pathlib import Path

from tensift.containers.samples import load_samples
from tensift.figures import style
from tensift.ising.result import load_fits
from tensift.paper.allen import with_control, write_tables
from tensift.paper.figures.allen import allen_figures
from tensift.paper.plan import ANALYSES
from tensift.paper.tables import read_rows


def main(
    samples: list[Path], fits: list[Path], tables: list[Path], figures: list[Path], stand_in: str
) -> None:
    results = {
        analysis: list(zip(load_samples(rows), load_fits(fit), strict=True))
        for analysis, rows, fit in zip(ANALYSES, samples, fits, strict=True)
    }
    results = with_control(results)
    paths = {path.stem: path for path in tables}
    write_tables(results, paths)
    for name, figure in allen_figures(results, read_rows(paths["allen_control"]), stand_in):
        style.save(figure, *(path for path in figures if path.stem == name))
