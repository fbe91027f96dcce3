"""Write the hyperedges as a table and as a hypergraph, and summarise the findings."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tensift.containers.samples import load_samples
from tensift.containers.spikes import Recording
from tensift.hypergraph.outputs import write_hif, write_hyperedges
from tensift.hypergraph.summary import summarise
from tensift.ising.result import load_fits
from tensift.ising.settings import IsingSettings
from tensift.results import read_own_table
from tensift.settings import checked
from tensift.spikes.methods_text import row_methods
from tensift.spikes.settings import PreprocessSettings


def main(
    samples: Path,
    fit: list[Path],
    ingest: Path,
    hyperedges: Path,
    hif: Path,
    summary: Path,
    settings: IsingSettings,
    recording: Sequence[Path] = (),
    preprocessing: dict[str, Any] | None = None,
) -> None:
    results = list(zip(load_samples(samples), load_fits(*fit), strict=True))
    write_hyperedges(hyperedges, results)
    write_hif(hif, results)
    notes: list[str] = []
    methods: list[str] = []
    if recording and preprocessing:
        spikes = Recording.load(recording[0])
        notes += spikes.notes
        methods += row_methods(spikes, checked(PreprocessSettings, preprocessing))
    summarise(results, read_own_table(ingest), settings, notes, methods).save(summary)
