"""Fit ZITS to the preprocessed cells, or place them in a saved model."""

import json
from pathlib import Path

from tensift.containers.contacts import Contacts
from tensift.hic.reuse import place_in
from tensift.hic.settings import ReuseSettings
from tensift.zits.fit import fit_zits
from tensift.zits.model_file import save_model
from tensift.zits.settings import ZitsSettings


def main(
    contacts: Path,
    metadata: list[Path],
    model: Path,
    settings: ZitsSettings,
    batch: str | None,
    reuse: ReuseSettings,
) -> None:
    cells = Contacts.load(contacts)
    batches = None
    if batch is not None:
        batch_of = json.loads(metadata[0].read_bytes())[batch]
        batches = [batch_of[cell] for cell in cells.cells]
    if reuse.model:
        save_model(place_in(Path(reuse.model), cells, settings, batches), model)
    else:
        save_model(fit_zits(cells, settings, batches), model)
