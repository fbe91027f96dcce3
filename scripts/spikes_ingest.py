"""Read spikes in any format into a recording, with a record of what was left out."""

from collections.abc import Sequence
from pathlib import Path

from tensift import job
from tensift.spikes.ingest_record import recording_tallies, write_record
from tensift.spikes.read import read_recording
from tensift.spikes.settings import ReadSettings


def main(
    recording: Path, ingest: Path, settings: ReadSettings, exported: Sequence[Path] = ()
) -> None:
    spikes = read_recording(settings, *exported)
    spikes.save(recording)
    write_record(ingest, recording_tallies(spikes))


if __name__ == "__main__":
    job.run(main)
