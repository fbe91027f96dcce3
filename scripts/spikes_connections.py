"""Find directed connections, over the whole recording."""

from pathlib import Path

from tensift.containers.spikes import Recording
from tensift.ising.settings import LevelSettings
from tensift.spikes.directed.connections import directed_connections
from tensift.spikes.settings import UnitSettings
from tensift.tables import write_table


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
