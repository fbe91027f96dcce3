"""Write the table of cells, the clusters' maps, the export for scanpy, and the summary."""

from collections.abc import Sequence
from pathlib import Path

from tensift.containers.contacts import Contacts
from tensift.hic.features.naming import Naming
from tensift.hic.outputs.cell_table import (
    fitted_columns,
    load_metadata,
    write_cells_h5ad,
    write_cells_tsv,
)
from tensift.hic.outputs.map_plan import plan_maps
from tensift.hic.outputs.maps import write_cluster_maps
from tensift.hic.outputs.summary import summarise
from tensift.hic.settings import MapSettings
from tensift.results import read_own_table
from tensift.zits.model_file import load_fitted


def main(
    contacts: Path,
    model: Path,
    metadata: Path,
    set_aside: Path,
    ingest: Path,
    cells: Path,
    clusters: Path,
    h5ad: Path,
    summary: Path,
    settings: MapSettings,
    batch: str | None = None,
    naming: Sequence[Path] = (),
) -> None:
    kept, fitted, columns = Contacts.load(contacts), load_fitted(model), load_metadata(metadata)
    plan, left_out = plan_maps(kept, fitted, settings), read_own_table(set_aside)
    own = fitted_columns(kept, fitted, Naming.load(naming[0]).names if naming else None)
    write_cells_tsv(cells, own, fitted, columns, left_out)
    write_cells_h5ad(h5ad, own, fitted, columns)
    write_cluster_maps(clusters, fitted)
    fates = read_own_table(ingest)
    summarise(kept, fitted, own, columns, left_out, fates, plan, settings, batch).save(summary)
