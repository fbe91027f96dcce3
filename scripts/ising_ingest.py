"""Read a table of two-valued columns as samples, with a record of what was left out."""

from pathlib import Path

from tensift.containers.samples import save_samples
from tensift.hypergraph.outputs import write_record
from tensift.hypergraph.read import read_binary_table
from tensift.hypergraph.settings import TableSettings
from tensift.results import write_table


def main(samples: Path, ingest: Path, dropped: Path, settings: TableSettings) -> None:
    table = read_binary_table(settings)
    save_samples([table.samples], samples)
    write_record(ingest, table.tallies)
    write_table(dropped, table.dropped_rows)
