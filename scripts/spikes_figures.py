"""Draw the figures of a spike analysis."""

from pathlib import Path

from tensift.containers.samples import load_samples
from tensift.containers.spikes import Recording
from tensift.figures import hypergraph_checks, spikes_areas, style
from tensift.figures.hypergraph import hypergraph_figure
from tensift.figures.spikes_rasters import rasters_figure
from tensift.hypergraph.outputs import fitted_hypergraphs
from tensift.ising.result import load_fits


def main(recording: Path, samples: Path, fit: Path, figures: list[Path]) -> None:
    all_samples, fits = load_samples(samples), load_fits(fit)
    graphs = fitted_hypergraphs(all_samples, fits)
    drawn = {
        "hypergraph": hypergraph_figure(graphs),
        "area_shares": spikes_areas.area_shares_figure(graphs),
        "stimuli": spikes_areas.stimuli_figure(graphs),
        "control": hypergraph_checks.control_figure(fits),
        "orders": hypergraph_checks.orders_figure(fits),
        "rasters": rasters_figure(Recording.load(recording), all_samples),
    }
    for path in figures:
        style.save(drawn[path.stem], path)
