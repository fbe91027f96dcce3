"""Pool the cells of each cluster, or of each of the user's groups, into a balanced .mcool."""

from pathlib import Path

from tensift.containers.contacts import Contacts
from tensift.hic.groups.pool import pool_groups, summarise_pooling
from tensift.hic.outputs.cell_table import groups_of, load_metadata
from tensift.hic.settings import ReadSettings
from tensift.zits.model_file import load_fitted


def main(
    contacts: Path,
    model: Path,
    metadata: Path,
    pooled: Path,
    summary: Path,
    reading: ReadSettings,
    pool_resolution: int | None = None,
    groups: str | None = None,
) -> None:
    cells = Contacts.load(contacts)
    names = groups_of(cells, load_fitted(model), load_metadata(metadata), groups)
    maps = pool_groups(pooled, cells, names, reading, pool_resolution)
    summarise_pooling(maps, ungrouped=names.count("")).save(summary)
