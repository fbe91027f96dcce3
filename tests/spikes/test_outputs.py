import csv
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import xgi
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from spike_files import TRAINS, write_tables

from tensift import read_spikes
from tensift.containers.samples import Samples
from tensift.figures import hypergraph_checks, spikes_areas, style
from tensift.figures.hypergraph import hypergraph_figure
from tensift.figures.spikes_rasters import rasters_figure
from tensift.hypergraph.outputs import Hypergraph, write_hif, write_hyperedges
from tensift.hypergraph.summary import PAPER_CAUTION, summarise
from tensift.ising.result import Gain, Hyperedge, IsingFit
from tensift.ising.settings import IsingSettings
from tensift.report import page
from tensift.report.summary import Summary
from tensift.runs.layout import CAPTIONS
from tensift.spikes.areas import area_shares
from tensift.spikes.methods_text import row_methods
from tensift.spikes.settings import PreprocessSettings

SAMPLES = Samples(
    name="flashes",
    x=np.random.default_rng(0).choice(np.int8([-1, 1]), (50, 4)),
    nodes=("001", "a,b", 'say "x"', "$_$"),
    areas=("VISp", "VISl", "CA1", "ZI"),
    window=(0, 0.5),
)
FIT = IsingFit(
    name="flashes",
    method="default",
    orders=(2, 3, 4),
    hyperedges=(Hyperedge((0, 1), 0.5, 0.1, 1e-6), Hyperedge((0, 1, 2), -0.25, 0.05, 1e-7)),
    control=(Hyperedge((2, 3), 0.3, 0.1, 1e-5),),
    detectable={2: 0.11, 3: 0.22, 4: 0.33},
    gains={2: Gain(0.1, 0.01)},
)
SKIPPED = (
    Samples(name="gabors", x=np.empty((0, 0), np.int8), nodes=(), skipped="Too few active units."),
    IsingFit(name="gabors", method="default", orders=(), skipped="Too few active units."),
)
RESULTS = [(SAMPLES, FIT), SKIPPED]
PAPER = IsingFit(method="paper", orders=(4,), hyperedges=(Hyperedge((0, 1, 2, 3), 0.2),))
TABLE = replace(SAMPLES, name="", areas=())


def test_names_with_commas_stay_apart(tmp_path):
    write_hyperedges(tmp_path / "h.tsv", RESULTS)
    table = pd.read_csv(tmp_path / "h.tsv", sep="\t")
    assert list(table) == ["order", "nodes", "weight", "se", "p_value", "stimulus", "areas"]
    assert list(csv.reader(table["nodes"])) == [["001", "a,b"], ["001", "a,b", 'say "x"']]
    assert table.iloc[1, 2:].tolist() == [-0.25, 0.05, 1e-7, "flashes", "VISp,VISl,CA1"]


def test_untested_and_empty_tables(tmp_path):
    write_hyperedges(tmp_path / "h.tsv", [(TABLE, PAPER)])
    assert (tmp_path / "h.tsv").read_text().endswith("\t0.2\t\t\n")
    write_hyperedges(tmp_path / "h.tsv", [(TABLE, replace(PAPER, hyperedges=()))])
    assert (tmp_path / "h.tsv").read_text() == "order\tnodes\tweight\tse\tp_value\n"


def test_xgi_opens_the_hypergraph(tmp_path):
    write_hif(tmp_path / "h.json", RESULTS)
    graph = xgi.read_hif(tmp_path / "h.json")
    assert graph.edges.members() == [set(SAMPLES.nodes[:2]), set(SAMPLES.nodes[:3])]
    assert graph.edges.attrs("weight").aslist() == [0.5, -0.25]
    assert graph.nodes.attrs("area").asdict() == dict(
        zip(SAMPLES.nodes, SAMPLES.areas, strict=True)
    )
    write_hif(tmp_path / "h.json", [SKIPPED])
    assert xgi.read_hif(tmp_path / "h.json").num_edges == 0


def test_the_summary_gives_control_power_and_skipped_stimuli(tmp_path):
    recording = read_spikes(write_tables(tmp_path))
    rows = row_methods(recording, PreprocessSettings(bin=0.005, coding="spike"))
    settings = IsingSettings(level=0.01, error_rate="fdr")
    summary = summarise(RESULTS, [], settings, (), rows)
    assert "1 pair and 1 triple in an analysis of 1 stimulus (1 skipped)" in summary.headline
    assert "1 pair in the control" in summary.findings[0]
    assert "a size of 0.33 for 4-way" in summary.findings[0]
    assert summary.findings[1] == "gabors: skipped. Too few active units."
    assert "The control" in summary.cautions[0]
    for words in ("bins of 5 ms", "held a spike", "false discovery rate held at 1%", "4 units"):
        assert words in summary.methods


def test_the_summary_says_when_blocks_stand_in_for_trials(tmp_path):
    recording = read_spikes(write_tables(tmp_path) / "spikes.csv", block=3)
    rows = row_methods(recording, PreprocessSettings())
    summary = summarise(RESULTS, [], IsingSettings(), recording.notes, rows)
    assert "Blocks of 3 s" in summary.methods
    assert any("not in trials" in caution for caution in summary.cautions)


def test_the_papers_method_is_never_called_tested():
    summary = summarise([(TABLE, PAPER)], [], IsingSettings(method="paper"))
    assert summary.cautions[0] == PAPER_CAUTION
    assert "held at" not in summary.headline + summary.methods
    assert summarise([SKIPPED], [], IsingSettings()).headline == "Nothing could be fitted."


def test_shares_count_places_in_hyperedges():
    graph = Hypergraph.of(SAMPLES, FIT)
    assert area_shares(graph) == {"VISp": 0.4, "VISl": 0.4, "CA1": 0.2}
    assert area_shares(graph, grouped=True) == {"visual cortex": 0.8, "hippocampal formation": 0.2}
    bars = spikes_areas.area_shares_figure([graph]).axes[0].patches
    assert [bar.get_width() for bar in bars] == [40, 40, 20, 0]


def test_the_control_figure_counts_each_order():
    bars = hypergraph_checks.control_figure([FIT, SKIPPED[1]]).axes[0].patches
    assert [bar.get_width() for bar in bars] == [1, 1, 0, 1, 0, 0]


def test_the_psth_is_in_spikes_a_second(tmp_path):
    recording = read_spikes(write_tables(tmp_path))
    samples = replace(SAMPLES, nodes=recording.units[:1])
    raster, psth = rasters_figure(recording, [samples]).axes
    within = ((TRAINS[0] > 13) & (TRAINS[0] < 25) & (TRAINS[0] % 1 < 0.5)).sum()
    assert len(raster.lines[0].get_xdata()) == within
    assert psth.lines[0].get_ydata().mean() == pytest.approx(within / (12 * 0.5))


def crowded():
    rng = np.random.default_rng(0)
    areas = np.repeat(["VISp", "CA1", "CA2", "ProS", "LP", "a long name"], [300, 240, 1, 1, 3, 10])
    edges = {tuple(rng.choice(555, k, replace=False)): rng.normal() for k in [2, 3, 4] * 100}
    return Hypergraph("natural_scenes", tuple(map(str, range(555))), tuple(areas), edges)


GRAPHS = [Hypergraph.of(*result) for result in RESULTS]
FIGURES = {
    "rings": lambda: hypergraph_figure([*GRAPHS, crowded()]),
    "one ring": lambda: hypergraph_figure([Hypergraph.of(TABLE, PAPER)]),
    "no ring": lambda: hypergraph_figure(GRAPHS[1:]),
    "one share": lambda: spikes_areas.area_shares_figure(GRAPHS[:1]),
    "no areas": lambda: spikes_areas.stimuli_figure([Hypergraph.of(TABLE, PAPER)]),
    "stimuli": lambda: spikes_areas.stimuli_figure([*GRAPHS, crowded()]),
    "orders": lambda: hypergraph_checks.orders_figure([FIT, SKIPPED[1]]),
    "untested orders": lambda: hypergraph_checks.orders_figure([PAPER]),
    "columns": lambda: hypergraph_checks.columns_figure(
        replace(TABLE, x=TABLE.x | np.int8([0, 0, 0, -1]))
    ),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", FIGURES)
def test_no_text_is_cut_off(name):
    figure = FIGURES[name]()
    FigureCanvasAgg(figure).draw()
    assert any(text.get_text() for text in figure.findobj(Text))
    drawn, (width, height) = figure.get_tightbbox(), figure.get_size_inches()
    assert min(drawn.x0, drawn.y0, width - drawn.x1, height - drawn.y1) > -0.01


@pytest.mark.filterwarnings("error")
def test_names_that_the_font_lacks_are_numbered_with_a_key(tmp_path):
    graph = Hypergraph("", ("茶", "Молоко", "שלום"), (), {(0, 1): 0.5})
    style.save(hypergraph_figure([graph]), tmp_path / "hypergraph.png")
    [picture] = page.pictures([tmp_path / "hypergraph.png"], CAPTIONS / "ising", Summary(""))
    assert re.search(r"Key: \[\d\] is 茶; \[\d\] is שלום\.$", picture.caption)
