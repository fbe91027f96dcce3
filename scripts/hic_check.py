"""Refuse outputs that these cells cannot give, before the fit rather than after it."""

from pathlib import Path

from tensift import job
from tensift.containers.contacts import Contacts
from tensift.hic.map_plan import check_request
from tensift.hic.output_settings import MapSettings, PoolSettings
from tensift.hic.settings import ReadSettings
from tensift.hic.track import read_track


def main(
    contacts: Path, checked: Path, maps: MapSettings, pooling: PoolSettings, reading: ReadSettings
) -> None:
    cells = Contacts.load(contacts)
    check_request(cells, maps)
    if pooling.phasing_track:
        read_track(Path(pooling.phasing_track), cells.bins)
    if pooling.pool_resolution:
        from tensift.hic.pool import check_resolution

        check_resolution(cells, reading, pooling.pool_resolution)
    checked.touch()


if __name__ == "__main__":
    job.run(main)
