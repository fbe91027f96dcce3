"""Read a table of two-valued columns as samples, with a record of what was left out."""

from pathlib import Path

from tensift.containers.samples import save_samples
from tensift.hypergraph.outputs import write_record
from tensift.hypergraph.read import read_binary_table
from tensift.hypergraph.settings import TableSettings


def main(samples: Path, ingest: Path, settings: TableSettings) -> None:
    rows, tallies = read_binary_table(settings)
    save_samples([rows], samples)
    write_record(ingest, tallies)
