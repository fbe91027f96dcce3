"""Read spikes in any format into a recording, with a record of what was left out."""

from collections.abc import Sequence
from pathlib import Path

from tensift.hypergraph.outputs import recording_tallies, write_record
from tensift.spikes.read.recording import read_recording
from tensift.spikes.settings import ReadSettings


def main(
    recording: Path, ingest: Path, settings: ReadSettings, exported: Sequence[Path] = ()
) -> None:
    spikes = read_recording(settings, *exported)
    spikes.save(recording)
    write_record(ingest, recording_tallies(spikes))
