"""Read a table of two-valued columns as samples, with a record of what was left out."""

from pathlib import Path

from tensift import job
from tensift.containers.samples import save_samples
from tensift.spikes.binary_table import read_binary_table
from tensift.spikes.ingest_record import write_record
from tensift.spikes.settings import TableSettings


def main(samples: Path, ingest: Path, settings: TableSettings) -> None:
    rows, tallies = read_binary_table(settings)
    save_samples([rows], samples)
    write_record(ingest, tallies)


if __name__ == "__main__":
    job.run(main)
