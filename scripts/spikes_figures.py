"""Write the tables of a spike analysis's units and areas, and draw its figures."""

from collections.abc import Sequence
from pathlib import Path

from tensift.containers.samples import load_samples
from tensift.containers.spikes import Recording
from tensift.figures import hypergraph_checks, spikes_areas, style
from tensift.figures.hypergraph import hypergraph_figure
from tensift.figures.spikes_matrices import area_map_figure, coupling_matrix_figure
from tensift.figures.spikes_rasters import rasters_figure
from tensift.hypergraph.outputs import Hypergraph, drawn_results, write_units
from tensift.ising.result import load_fits
from tensift.spikes.area_table import all_area_rates, write_area_table
from tensift.spikes.directed.result import Connections


def main(
    recording: Path,
    samples: Path,
    fit: list[Path],
    figures: list[Path],
    connections: Sequence[Path] = (),
    units: Path | None = None,
    areas: Path | None = None,
) -> None:
    results, spikes = (
        list(zip(load_samples(samples), load_fits(*fit), strict=True)),
        Recording.load(recording),
    )
    rates = all_area_rates(results)
    if units and areas:
        write_units(units, results)
        write_area_table(areas, rates)
    shown = drawn_results(results)
    graphs, fits = [Hypergraph.of(*result) for result in shown], [own for _, own in shown]
    names = {graph.title for graph in graphs}
    found = Connections.load(connections[0]) if connections else Connections()
    drawn = {
        "hypergraph": lambda: hypergraph_figure(graphs),
        "coupling_matrix": lambda: coupling_matrix_figure(
            graphs, found.graph(spikes), spikes.depths
        ),
        "area_map": lambda: area_map_figure(
            {own.stimulus: own.cells() for own in rates if own.order == 2 and own.stimulus in names}
        ),
        "area_shares": lambda: spikes_areas.area_shares_figure(graphs),
        "stimuli": lambda: spikes_areas.stimuli_figure(graphs),
        "control": lambda: hypergraph_checks.control_figure(fits),
        "orders": lambda: hypergraph_checks.orders_figure(fits),
        "rasters": lambda: rasters_figure(spikes, [own for own, _ in shown]),
    }
    for name in dict.fromkeys(path.stem for path in figures):
        style.save(drawn[name](), *(path for path in figures if path.stem == name))
