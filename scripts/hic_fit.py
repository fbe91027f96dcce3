"""Fit ZITS to the preprocessed cells."""

import json
from pathlib import Path

from tensift.containers.contacts import Contacts
from tensift.zits.fit import fit_zits
from tensift.zits.model_file import save_model
from tensift.zits.settings import ZitsSettings


def main(
    contacts: Path, metadata: list[Path], model: Path, settings: ZitsSettings, batch: str | None
) -> None:
    cells = Contacts.load(contacts)
    batches = None
    if batch is not None:
        batch_of = json.loads(metadata[0].read_bytes())[batch]
        batches = [batch_of[cell] for cell in cells.cells]
    save_model(fit_zits(cells, settings, batches), model)
