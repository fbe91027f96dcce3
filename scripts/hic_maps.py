"""Write the imputed and denoised maps of one share of the cells."""

from pathlib import Path

import numpy as np

from tensift.containers.contacts import Contacts
from tensift.hic.outputs.map_plan import plan_maps
from tensift.hic.outputs.maps import write_cell_maps
from tensift.hic.settings import MapSettings
from tensift.zits.model_file import load_fitted


def main(
    contacts: Path,
    model: Path,
    imputed: Path,
    denoised: Path,
    tally: Path,
    settings: MapSettings,
    part: int,
    parts: int,
) -> None:
    cells, fitted = Contacts.load(contacts), load_fitted(model)
    plan = plan_maps(cells, fitted, settings)
    share = np.array_split(np.array(plan.cells, int), parts)[part].tolist()
    write_cell_maps(imputed, denoised, cells, fitted, plan, share).save(tally)
