"""Find directed connections, over the whole recording."""

from pathlib import Path

from tensift.containers.spikes import Recording
from tensift.ising.settings import LevelSettings
from tensift.results import write_table
from tensift.spikes.directed.connections import directed_connections
from tensift.spikes.settings import UnitSettings


def main(
    recording: Path,
    found: Path,
    table: Path,
    summary: Path,
    units: UnitSettings,
    errors: LevelSettings,
) -> None:
    spikes = Recording.load(recording)
    connections = directed_connections(spikes, units, errors)
    connections.save(found)
    write_table(table, connections.table(spikes))
    connections.summary(spikes, errors).save(summary)
