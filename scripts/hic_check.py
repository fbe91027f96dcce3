"""Refuse outputs that these cells cannot give, before the fit rather than after it."""

from pathlib import Path

from tensift.containers.contacts import Contacts
from tensift.hic.outputs.map_plan import check_request
from tensift.hic.read.track import read_track
from tensift.hic.settings import MapSettings, PoolSettings, ReadSettings


def main(
    contacts: Path, checked: Path, maps: MapSettings, pooling: PoolSettings, reading: ReadSettings
) -> None:
    cells = Contacts.load(contacts)
    check_request(cells, maps)
    if pooling.phasing_track:
        read_track(Path(pooling.phasing_track), cells.bins)
    if pooling.pool_resolution:
        from tensift.hic.groups.pool import check_resolution

        check_resolution(cells, reading, pooling.pool_resolution)
    checked.touch()
