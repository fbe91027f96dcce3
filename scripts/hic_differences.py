"""Test where compartments, insulation and gene scores differ between groups of cells."""

from pathlib import Path

from tensift.containers.contacts import Contacts
from tensift.figures import style
from tensift.hic.features.markers import cluster_titles
from tensift.hic.features.naming import Naming
from tensift.hic.features.reference import annotated
from tensift.hic.groups.comparisons import design_from
from tensift.hic.groups.differences import find_differences, window_of
from tensift.hic.groups.findings import summarise_differences, top_locus_figure
from tensift.hic.outputs.cell_table import load_metadata
from tensift.hic.settings import FeatureSettings, MetadataSettings
from tensift.results import write_table
from tensift.zits.model_file import load_fitted


def main(
    contacts: Path,
    model: Path,
    metadata: Path,
    naming: list[Path],
    table: Path,
    figures: list[Path],
    summary: Path,
    columns: MetadataSettings,
    settings: FeatureSettings,
    genes: str | None,
) -> None:
    fitted = load_fitted(model)
    cells = fitted.on_own_bins(Contacts.load(contacts))
    names = Naming.load(naming[0]) if naming else Naming([])
    design = design_from(cells, fitted, load_metadata(metadata), columns, names.names)
    reference, known = annotated(cells, settings.phasing_track, genes)
    found = find_differences(cells, design, reference, window_of(settings, cells.bins), known)
    write_table(table, dict(found.items()))
    titles = cluster_titles(names)
    style.save(top_locus_figure(found, cells, design, known, titles), *figures)
    summarise_differences(found, design, reference, columns.sample, titles).save(summary)
