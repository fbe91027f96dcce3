"""Find the genes that set each cluster apart, and name the clusters by known markers."""

from pathlib import Path

from tensift.containers.contacts import Contacts
from tensift.figures import style
from tensift.hic.features import markers as write
from tensift.hic.features.genes import gene_weights
from tensift.hic.features.naming import Naming, activity, name_clusters
from tensift.hic.features.reference import annotated
from tensift.hic.groups.comparisons import design_of, for_clusters
from tensift.hic.groups.differences import find_differences
from tensift.hic.outputs.cell_table import groups_of, sound_labels
from tensift.hic.read.genes import read_markers
from tensift.hic.settings import GeneSettings
from tensift.results import write_table
from tensift.zits.model_file import load_fitted


def main(
    contacts: Path,
    model: Path,
    table: Path,
    naming: Path,
    figures: list[Path],
    summary: Path,
    settings: GeneSettings,
    phasing_track: str | None,
) -> None:
    fitted = load_fitted(model)
    cells = fitted.on_own_bins(Contacts.load(contacts))
    reference, genes = annotated(cells, phasing_track, settings.genes)
    assert genes is not None
    scored, shares = gene_weights(genes, reference.bins)
    active = activity(cells, sound_labels(cells, fitted), fitted.n_clusters, reference)
    markers = read_markers(settings.markers, scored) if settings.markers else {}
    names = (
        name_clusters(active, scored, shares, markers) if markers else Naming([""] * len(active))
    )
    names.save(naming)

    design = for_clusters(design_of(cells, groups_of(cells, fitted, {}, None)), cells, fitted)
    found = write.marker_table(
        find_differences(cells, design, reference, None, scored), scored, names
    )
    write_table(table, dict(found.items()))
    shown = write.shown_genes(found, names, active @ shares, scored, markers)
    style.save(write.genes_figure(shown, names, active @ shares, scored), *figures)
    write.summarise_markers(found, names, shown).save(summary)
