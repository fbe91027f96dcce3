"""New cells in the model of an earlier run."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from tensift.containers.contacts import Bins, Contacts
from tensift.errors import InputError, listing
from tensift.zits.settings import ZitsSettings

if TYPE_CHECKING:
    from tensift.zits.model import FittedModel


def _load(path: Path | str) -> FittedModel:
    from tensift.zits.model_file import load_fitted  # slow, and most runs need no saved model

    return load_fitted(path)


def saved_bins(path: str) -> Bins:
    return _load(path).bins


def place_in(
    path: Path, contacts: Contacts, settings: ZitsSettings, batches: Sequence[str] | None
) -> FittedModel:
    """The saved model, with these cells in the place of its own."""
    if vars(replace(settings, random_state=0)) != vars(ZitsSettings()):
        raise InputError(
            f"The model {path} is already fitted, so settings of the fit, such as --clusters and "
            "--method, cannot apply. Leave them out, or leave out --model."
        )
    model = _load(path)
    placed, cautions = model.applied_to(contacts, batches), []
    if unknown := sorted(set(batches or ()) - set(model.batch_names)):
        cautions.append(
            f"The model has not seen, and cannot correct, the batches {listing(unknown)}."
        )
    if model.settings.method == "paper":
        cautions.append("The paper's model cannot tell cells that fit none of its clusters.")
    else:
        placed = placed.with_novelty(contacts)
    return replace(placed, cautions=tuple(cautions))
