"""Draw the figures of a ZITS fit."""

from pathlib import Path

from tensift import job
from tensift.containers.contacts import Contacts
from tensift.figures import style
from tensift.hic.cell_table import load_metadata
from tensift.hic.views import fit_figures
from tensift.model_file import load_fitted


def main(
    contacts: Path,
    model: Path,
    metadata: Path,
    figures: list[Path],
    batch: str | None = None,
    groups: str | None = None,
) -> None:
    inputs = Contacts.load(contacts), load_fitted(model), load_metadata(metadata)
    for name, figure in fit_figures(*inputs, [batch, groups]):
        style.save(figure, *(path for path in figures if path.stem == name))


if __name__ == "__main__":
    job.run(main)
