"""Write the tables and figures of one Allen analysis."""

from pathlib import Path

from tensift.containers.samples import load_samples
from tensift.figures import style
from tensift.ising.result import load_fits
from tensift.paper.allen import of_the_control, write_analysis
from tensift.paper.figures.allen import allen_figures


def main(
    samples: Path, fit: Path, tables: list[Path], figures: list[Path], analysis: str, stand_in: str
) -> None:
    result = list(zip(load_samples(samples), load_fits(fit), strict=True))
    result = of_the_control(result) if analysis == "shuffled" else result
    write_analysis(result, analysis, {path.stem: path for path in tables})
    for name, figure in allen_figures(result, analysis, stand_in):
        style.save(figure, *(path for path in figures if path.stem == name))
