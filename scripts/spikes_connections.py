"""Find directed connections, over the whole recording, and draw the clearest."""

from pathlib import Path

from tensift.containers.spikes import Recording
from tensift.figures import style
from tensift.figures.spikes_connections import connections_figure
from tensift.ising.settings import LevelSettings
from tensift.results import write_table
from tensift.spikes.directed.connections import directed_connections
from tensift.spikes.settings import UnitSettings


def main(
    recording: Path,
    found: Path,
    table: Path,
    summary: Path,
    figures: list[Path],
    units: UnitSettings,
    errors: LevelSettings,
) -> None:
    spikes = Recording.load(recording)
    connections = directed_connections(spikes, units, errors)
    connections.save(found)
    write_table(table, connections.table(spikes))
    connections.summary(spikes, errors).save(summary)
    style.save(connections_figure(connections, spikes.units), *figures)
