"""Write the imputed and denoised maps of one share of the cells."""

from pathlib import Path

import numpy as np

from tensift import job
from tensift.containers.contacts import Contacts
from tensift.hic.map_plan import plan_maps
from tensift.hic.output_settings import MapSettings
from tensift.hic.write_maps import write_cell_maps
from tensift.model_file import load_fitted


def main(
    contacts: Path,
    model: Path,
    imputed: Path,
    denoised: Path,
    settings: MapSettings,
    part: int,
    parts: int,
) -> None:
    cells, fitted = Contacts.load(contacts), load_fitted(model)
    plan = plan_maps(cells, fitted, settings)
    share = np.array_split(np.array(plan.cells, int), parts)[part].tolist()
    write_cell_maps(imputed, denoised, cells, fitted, plan, share)


if __name__ == "__main__":
    job.run(main)
