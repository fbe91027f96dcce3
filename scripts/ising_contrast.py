"""Compare the hyperedges of two groups of trials, or of a table's rows."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tensift.containers.samples import load_samples
from tensift.containers.spikes import Recording
from tensift.figures import style
from tensift.figures.hypergraph_checks import contrast_figure
from tensift.hypergraph.contrasts import Contrast
from tensift.hypergraph.settings import ContrastSettings
from tensift.ising.settings import IsingSettings
from tensift.results import write_table
from tensift.settings import checked
from tensift.spikes.contrast import grouped_samples
from tensift.spikes.settings import PreprocessSettings


def main(
    table: Path,
    summary: Path,
    figures: list[Path],
    settings: IsingSettings,
    chosen: ContrastSettings,
    samples: Sequence[Path] = (),
    recording: Sequence[Path] = (),
    preprocessing: dict[str, Any] | None = None,
) -> None:
    if preprocessing:
        coding = checked(PreprocessSettings, preprocessing)
        rows = grouped_samples(Recording.load(recording[0]), chosen.contrast, coding)
    else:
        [rows] = load_samples(samples[0])
    contrast = Contrast.of(rows, chosen.contrast, settings)
    write_table(table, contrast.table())
    contrast.summary(settings).save(summary)
    style.save(contrast_figure(contrast.differences, contrast.names), *figures)
