"""A fitted ZITS model as a NumPy .npz archive, with no pickle.

The entry `header` is JSON: the format's name and version, and the model as a tree. In that tree,
`{"class": name, "fields": {...}}` is a record, and `{"array": entry}` names another entry.
"""

import json
import zipfile
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tensift.containers.bins import Bins
from tensift.errors import InputError
from tensift.files import require_file
from tensift.zits.clustering import Mixture
from tensift.zits.copy_number import CopyNumber
from tensift.zits.count_model import CountModel
from tensift.zits.default_model import DefaultParameters, MeanModel
from tensift.zits.depths import Depths
from tensift.zits.embedding import Embedding
from tensift.zits.mean_maps import MeanMaps
from tensift.zits.model import FittedModel
from tensift.zits.offsets import Offsets
from tensift.zits.paper_model import Factors, PaperParameters
from tensift.zits.settings import ZitsSettings
from tensift.zits.tiles import TileModel

if TYPE_CHECKING:
    from tensift.zits.estimator import ZITS

FORMAT, VERSION = "tensift-zits", 1
# The only classes that a file may ask for.
_RECORDS = {
    record.__name__: record
    for record in (
        *(FittedModel, ZitsSettings, Bins, Depths, PaperParameters, Factors),
        *(DefaultParameters, Embedding, TileModel, CopyNumber, Mixture, CountModel),
        *(MeanModel, Offsets, MeanMaps),
    )
}


def save_model(model: "ZITS | FittedModel", path: Path | str) -> None:
    """Write a fitted model to exactly this path."""
    fitted = getattr(model, "model_", model)
    if not isinstance(fitted, FittedModel):
        raise InputError("Only a fitted ZITS model can be saved. Call fit first.")
    arrays: dict[str, Any] = {}
    header = {"format": FORMAT, "version": VERSION, "model": _encode(fitted, "model", arrays)}
    with Path(path).open("wb") as file:
        np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)


def load_model(path: Path | str) -> "ZITS":
    """The fitted estimator that `save_model`, or `tensift hic`, wrote."""
    from tensift.zits.estimator import ZITS

    return ZITS.from_model(load_fitted(path))


def load_fitted(path: Path | str) -> FittedModel:
    """The model as plain data, which spares the import of scikit-learn."""
    with require_file(path).open("rb") as file:
        try:
            archive = np.lib.npyio.NpzFile(file)
            header = json.loads(archive["header"].tobytes())
            if (header["format"], header["version"]) == (FORMAT, VERSION):
                return _decode(header["model"], archive)
        except (zipfile.BadZipFile, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is not a whole Tensift model file ({error}).") from None
    raise InputError(
        f"{path} is in format {header['format']} {header['version']}, and this Tensift reads "
        f"{FORMAT} {VERSION}. Use the version that wrote it, or fit again."
    )


def _encode(value: Any, name: str, arrays: dict[str, Any]) -> Any:
    if is_dataclass(value):
        own = {
            f.name: _encode(getattr(value, f.name), f"{name}.{f.name}", arrays)
            for f in fields(value)
        }
        return {"class": type(value).__name__, "fields": own}
    if isinstance(value, np.ndarray):
        arrays[name] = value
        return {"array": name}
    if isinstance(value, tuple):
        return [_encode(item, f"{name}.{index}", arrays) for index, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def _decode(node: Any, archive: Any) -> Any:
    match node:
        case {"class": name, "fields": own}:
            return _RECORDS[name](**{key: _decode(value, archive) for key, value in own.items()})
        case {"array": name}:
            return archive[name]
        case list():
            return tuple(_decode(item, archive) for item in node)
    return node
