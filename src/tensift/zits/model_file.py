"""A fitted ZITS model as a NumPy .npz archive, with no pickle.

The entry `header` is JSON: the format's name and version, and the model as a tree of named values,
in which `{"array": entry}` stands for another entry. The tree names no class. To change its keys,
raise `VERSION`, and add a step to `_UPGRADES` and models to `tests/stored`.
"""

import json
import zipfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from tensift.errors import InputError, require_file
from tensift.zits.default.model import DefaultParameters
from tensift.zits.model import FittedModel, Parameters, cell_states
from tensift.zits.paper.model import PaperParameters

if TYPE_CHECKING:  # quoted below, or `inspect.signature` would fail
    from tensift.zits.estimator import ZITS

FORMAT, VERSION = "tensift-zits", 2
_METHODS = {"default": DefaultParameters, "paper": PaperParameters}


def save_model(model: "ZITS | FittedModel", path: Path | str) -> None:  # noqa: UP037
    """Save a fitted `ZITS`. Every later release of Tensift opens the file.

    Args:
        model: The fitted estimator.
        path: The file to write, whatever its ending.
    """
    fitted = getattr(model, "model_", model)
    if not isinstance(fitted, FittedModel):
        raise InputError("Only a fitted ZITS model can be saved. Call fit first.")
    arrays: dict[str, Any] = {}

    def stored(value: Any) -> Any:
        if isinstance(value, np.generic):
            return value.item()
        arrays[entry := str(len(arrays))] = value
        return {"array": entry}

    tree = msgspec.to_builtins(fitted, enc_hook=stored)
    header = json.dumps({"format": FORMAT, "version": VERSION, "model": tree})
    with Path(path).open("wb") as file:
        np.savez(file, header=np.frombuffer(header.encode(), np.uint8), **arrays)


def load_model(path: Path | str) -> "ZITS":  # noqa: UP037
    """Open a saved model.

    Args:
        path: A file that `save_model` wrote, or the `model.npz` of `tensift hic`.
    Returns:
        The fitted `ZITS`.
    """
    from tensift.zits.estimator import ZITS

    return ZITS._from_model(load_fitted(path))


def load_fitted(path: Path | str) -> FittedModel:
    """The model as plain data, which spares the import of scikit-learn."""
    with require_file(path).open("rb") as file:
        try:
            archive = np.lib.npyio.NpzFile(file)
            header = json.loads(
                archive["header"].tobytes(),
                object_hook=lambda node: archive[node["array"]] if "array" in node else node,
            )
            if header["format"] == FORMAT and header["version"] <= VERSION:
                tree = header["model"]
                for version in range(header["version"], VERSION):
                    tree = _UPGRADES[version](tree)
                return _built(tree)
        except (zipfile.BadZipFile, KeyError, TypeError, ValueError) as error:
            raise InputError(f"{path} is not a whole Tensift model file ({error}).") from None
    raise InputError(
        f"{path} is in format {header['format']} {header['version']}, and this Tensift reads "
        f"{FORMAT} up to {VERSION}. Upgrade Tensift."
    )


def _built(tree: dict[str, Any]) -> FittedModel:
    def build(kind: Any, node: Any) -> Any:
        if kind is not Parameters:
            return node  # an array
        return msgspec.convert(node, _METHODS[tree["settings"]["method"]], dec_hook=build)

    return msgspec.convert(tree, FittedModel, dec_hook=build)


def _from_version_1(node: Any) -> Any:
    """Version 1 wraps each record in its class's name, and packs the cells' states in a matrix."""
    if isinstance(node, list):
        return [_from_version_1(item) for item in node]
    if not (isinstance(node, dict) and "class" in node):
        return node
    record = {key: _from_version_1(value) for key, value in node["fields"].items()}
    if (packed := record.pop("scores", None)) is None:
        return record
    if record["settings"]["method"] == "paper":
        return record | {"states": cell_states(log_likelihood=packed)}
    states = cell_states(point=packed[:, :-2], amplitude=packed[:, -2], half=packed[:, -1])
    return record | {"states": states}


_UPGRADES = {1: _from_version_1}
