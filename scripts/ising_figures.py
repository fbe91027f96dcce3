"""Draw the figures of a binary table's analysis."""

from pathlib import Path

from tensift import job
from tensift.containers.samples import load_samples
from tensift.figures import spikes_checks, style
from tensift.figures.hypergraph import hypergraph_figure
from tensift.ising.result import load_fits
from tensift.spikes.hypergraph import fitted_hypergraphs


def main(samples: Path, fit: Path, figures: list[Path]) -> None:
    tables, fits = load_samples(samples), load_fits(fit)
    drawn = {
        "hypergraph": hypergraph_figure(fitted_hypergraphs(tables, fits)),
        "orders": spikes_checks.orders_figure(fits),
        "columns": spikes_checks.columns_figure(tables[0]),
    }
    for path in figures:
        style.save(drawn[path.stem], path)


if __name__ == "__main__":
    job.run(main)
