"""Write the table of cells, the clusters' maps, the export for scanpy, and the summary."""

from pathlib import Path

from tensift import job
from tensift.containers.contacts import Contacts
from tensift.hic.cell_table import load_metadata, write_cells_h5ad, write_cells_tsv
from tensift.hic.map_plan import plan_maps
from tensift.hic.output_settings import MapSettings
from tensift.hic.summary import summarise
from tensift.hic.write_maps import write_cluster_maps
from tensift.model_file import load_fitted
from tensift.tables import read_own_table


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
) -> None:
    kept, fitted, columns = Contacts.load(contacts), load_fitted(model), load_metadata(metadata)
    plan, left_out = plan_maps(kept, fitted, settings), read_own_table(set_aside)
    write_cells_tsv(cells, kept, fitted, columns, left_out)
    write_cells_h5ad(h5ad, kept, fitted, columns)
    write_cluster_maps(clusters, fitted)
    fates = read_own_table(ingest)
    summarise(kept, fitted, columns, left_out, fates, plan, settings, batch).save(summary)


if __name__ == "__main__":
    job.run(main)
