"""Draw the figures of a ZITS fit."""

from pathlib import Path

from tensift.containers.contacts import Contacts
from tensift.figures import style
from tensift.hic.outputs.cell_table import load_metadata
from tensift.hic.outputs.views import fit_figures
from tensift.zits.model_file import load_fitted


def main(
    contacts: Path,
    model: Path,
    metadata: Path,
    figures: list[Path],
    depth_factor: float | None = None,
    batch: str | None = None,
    groups: str | None = None,
) -> None:
    inputs = Contacts.load(contacts), load_fitted(model), load_metadata(metadata)
    for name, figure in fit_figures(*inputs, [batch, groups], depth_factor):
        style.save(figure, *(path for path in figures if path.stem == name))
