"""Refuse outputs that these cells cannot give, before the fit rather than after it."""

from pathlib import Path

from tensift.containers.contacts import Contacts
from tensift.hic.outputs.map_plan import bin_width, check_request
from tensift.hic.read.genes import read_genes, read_markers
from tensift.hic.read.track import read_track
from tensift.hic.settings import GeneSettings, MapSettings, PoolSettings, ReadSettings


def main(
    contacts: Path,
    checked: Path,
    maps: MapSettings,
    pooling: PoolSettings,
    reading: ReadSettings,
    annotation: GeneSettings,
) -> None:
    cells = Contacts.load(contacts)
    check_request(cells, maps)
    if pooling.phasing_track:
        read_track(Path(pooling.phasing_track), cells.bins)
    pooling.window_at(pooling.pool_resolution or bin_width(cells.bins))
    if annotation.genes:
        genes = read_genes(annotation.genes, cells.bins)
        if annotation.markers:
            read_markers(annotation.markers, genes)
    if pooling.pool_resolution:
        from tensift.hic.groups.pool import check_resolution

        check_resolution(cells, reading, pooling.pool_resolution)
    checked.touch()
