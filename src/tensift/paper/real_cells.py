"""The paper's model beside the default, on real cells whose types are known."""

from collections.abc import Sequence

from tensift.errors import InputError, listing
from tensift.hic.preprocess import preprocess
from tensift.hic.read.contacts import read_share
from tensift.hic.read.metadata import cell_metadata
from tensift.hic.settings import MetadataSettings, PreprocessSettings, ReadSettings
from tensift.tables import match_columns
from tensift.zits.fit import fit_zits
from tensift.zits.settings import ZitsSettings

MOST_TYPES = 16  # as many as the figure has colours


def compare_methods(
    hic: Sequence[str], labels: str, column: str, seed: int | None
) -> dict[str, list[object]]:
    """Columns with a row for each cell. Of the types, the fits see only their number."""
    read = read_share(ReadSettings(input=tuple(hic)))
    types = _types(cell_metadata(read, MetadataSettings(cells=labels)), column, labels)
    label_of = [types.get(cell, "") for cell in read.cells]
    n_types = len(set(label_of) - {""})
    if not 2 <= n_types <= MOST_TYPES:
        raise InputError(
            f"The column '{column}' of {labels} gives the cells {n_types} types, and the figure "
            f"takes 2 to {MOST_TYPES}. Choose another with --label-column."
        )
    kept = preprocess(read, PreprocessSettings()).contacts
    fitted = {"contacts_used": kept.usable_counts()}
    for settings in (
        ZitsSettings(method="paper", n_clusters=n_types, random_state=seed),
        ZitsSettings(method="default", n_clusters=n_types, random_state=seed),
    ):
        model, method = fit_zits(kept, settings), settings.method
        z1, z2 = model.embedding.T[:2]
        fitted |= {f"cluster_{method}": model.labels, f"z1_{method}": z1, f"z2_{method}": z2}
    columns: dict[str, list[object]] = {"cell": list(read.cells), "label": list(label_of)}
    for name, values in fitted.items():
        of_cell = dict(zip(kept.cells, values.tolist(), strict=True))
        columns[name] = [of_cell.get(cell) for cell in read.cells]  # empty for a cell set aside
    return columns


def _types(columns: dict[str, dict[str, str]], column: str, path: str) -> dict[str, str]:
    names = match_columns(list(columns), [column], None)
    if column not in names:
        raise InputError(
            f"{path} has no column '{column}'. Choose from {listing(columns)} with --label-column."
        )
    return list(columns.values())[names.index(column)]
