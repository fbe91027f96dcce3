"""Writes cells in AnnData's on-disk format, without importing anndata."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from tensift.hic.write_cooler import hdf5_name
from tensift.wording import natural_key

Column = NDArray[Any] | Sequence[str]  # text becomes categories, with "" as missing


def write_h5ad(
    path: Path,
    matrix: NDArray[Any],
    *,
    obs: Mapping[str, Column],
    var: Mapping[str, Column],
    obsm: Mapping[str, NDArray[Any]],
) -> None:
    """The first column of `obs`, and of `var`, names the rows."""
    with h5py.File(path, "w") as file:
        _encoded(file, "anndata", "0.1.0")
        _write_array(file, "X", matrix)
        _write_frame(file.create_group("obs"), obs)
        _write_frame(file.create_group("var"), var)
        embeddings = _encoded(file.create_group("obsm"), "dict", "0.1.0")
        for name, array in obsm.items():
            _write_array(embeddings, name, array)


def _write_frame(group: h5py.Group, columns: Mapping[str, Column]) -> None:
    index, *others = columns
    _encoded(group, "dataframe", "0.2.0")
    group.attrs["_index"] = index
    group.attrs["column-order"] = np.array([hdf5_name(n) for n in others], h5py.string_dtype())
    _write_text(group, index, columns[index])
    for name in others:
        column = columns[name]
        if isinstance(column, np.ndarray):
            _write_array(group, hdf5_name(name), column)
        else:
            _write_categories(group.create_group(hdf5_name(name)), column)


def _write_categories(group: h5py.Group, column: Sequence[str]) -> None:
    categories = sorted(set(column) - {""}, key=natural_key)
    code = {text: place for place, text in enumerate(categories)}
    _encoded(group, "categorical", "0.2.0").attrs["ordered"] = False
    _write_text(group, "categories", categories)
    _write_array(group, "codes", np.array([code.get(text, -1) for text in column], np.int32))


def _write_text(group: h5py.Group, name: str, texts: Column) -> None:
    dataset = group.create_dataset(name, data=np.array(texts, h5py.string_dtype()))
    _encoded(dataset, "string-array", "0.2.0")


def _write_array(group: h5py.Group, name: str, array: NDArray[Any]) -> None:
    _encoded(group.create_dataset(name, data=array), "array", "0.2.0")


def _encoded(element: h5py.HLObject, kind: str, version: str) -> Any:
    element.attrs.update({"encoding-type": kind, "encoding-version": version})
    return element
