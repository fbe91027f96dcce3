"""The record of an ingest: what was read, kept and dropped, by reason."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from tensift.containers.spikes import Recording
from tensift.tables import write_table


@dataclass(frozen=True)
class Tally:
    item: str  # such as "spikes"
    kept: int
    dropped: Mapping[str, int]


def recording_tallies(recording: Recording) -> list[Tally]:
    trials = "blocks of time" if recording.time_blocks else "presentations"
    return [
        Tally("spikes", len(recording.spike_times), recording.dropped),
        Tally("units", len(recording.units), recording.dropped_units),
        Tally(trials, len(recording.presentations), recording.dropped_presentations),
    ]


def write_record(path: Path, tallies: list[Tally]) -> None:
    rows = []
    for tally in tallies:
        rows.append((tally.item, "read", "", tally.kept + sum(tally.dropped.values())))
        rows.append((tally.item, "kept", "", tally.kept))
        rows += [(tally.item, "dropped", *entry) for entry in tally.dropped.items() if entry[1]]
    write_table(
        path,
        dict(zip(("item", "outcome", "reason", "count"), zip(*rows, strict=True), strict=True)),
    )
