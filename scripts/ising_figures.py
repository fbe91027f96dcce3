"""Draw the figures of a binary table's analysis."""

from pathlib import Path

from tensift.containers.samples import load_samples
from tensift.figures import hypergraph_checks, style
from tensift.figures.hypergraph import hypergraph_figure
from tensift.hypergraph.outputs import Hypergraph
from tensift.ising.result import load_fits


def main(samples: Path, fit: list[Path], figures: list[Path]) -> None:
    tables, fits = load_samples(samples), load_fits(*fit)
    drawn = {
        "hypergraph": hypergraph_figure([Hypergraph.of(tables[0], fits[0])]),
        "orders": hypergraph_checks.orders_figure(fits),
        "columns": hypergraph_checks.columns_figure(tables[0]),
    }
    for path in figures:
        style.save(drawn[path.stem], path)
