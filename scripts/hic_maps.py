"""Write the imputed and denoised maps of all cells, or of one share."""

from pathlib import Path

import numpy as np

from tensift.containers.contacts import Contacts
from tensift.hic.outputs.false_zeros import summarise_zeros
from tensift.hic.outputs.map_plan import plan_maps
from tensift.hic.outputs.maps import write_cell_maps
from tensift.hic.settings import MapSettings
from tensift.zits.model_file import load_fitted


def main(
    contacts: Path,
    model: Path,
    imputed: Path,
    denoised: Path,
    settings: MapSettings,
    summary: Path | None = None,
    tally: Path | None = None,
    part: int = 0,
    parts: int = 1,
) -> None:
    cells, fitted = Contacts.load(contacts), load_fitted(model)
    plan = plan_maps(cells, fitted, settings)
    share = np.array_split(np.array(plan.cells, int), parts)[part].tolist()
    zeros = write_cell_maps(imputed, denoised, cells, fitted, plan, share)
    if summary:
        summarise_zeros([zeros]).save(summary)
    if tally:
        zeros.save(tally)
