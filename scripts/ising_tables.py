"""Write the hyperedges as a table and as a hypergraph, and summarise the findings."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tensift import job
from tensift.containers.samples import load_samples
from tensift.containers.spikes import Recording
from tensift.ising.result import load_fits
from tensift.ising.settings import IsingSettings
from tensift.settings import checked
from tensift.spikes.preprocess_settings import PreprocessSettings
from tensift.spikes.summary import summarise
from tensift.spikes.write import write_hif, write_hyperedges
from tensift.tables import read_own_table


def main(
    samples: Path,
    fit: Path,
    ingest: Path,
    hyperedges: Path,
    hif: Path,
    summary: Path,
    settings: IsingSettings,
    recording: Sequence[Path] = (),
    preprocessing: dict[str, Any] | None = None,
) -> None:
    results = list(zip(load_samples(samples), load_fits(fit), strict=True))
    write_hyperedges(hyperedges, results)
    write_hif(hif, results)
    spikes = Recording.load(recording[0]) if recording else None
    coding = checked(PreprocessSettings, preprocessing) if preprocessing else None
    summarise(results, read_own_table(ingest), settings, coding, spikes).save(summary)


if __name__ == "__main__":
    job.run(main)
