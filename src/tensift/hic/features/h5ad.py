"""Cells by features as AnnData, written in blocks so that the matrix is never held whole."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import anndata
import numpy as np
import pandas as pd

from tensift.hdf5 import open_hdf5
from tensift.zits.likelihood import Array

Block = tuple[slice, slice, Array]


def write_features(path: Path, like: Path, features: pd.DataFrame, blocks: Iterable[Block]) -> None:
    """With the cells, their columns and their embedding of the file `like`."""
    with open_hdf5(like) as file:
        cells: dict[str, Any] = {key: anndata.io.read_elem(file[key]) for key in ("obs", "obsm")}
    with open_hdf5(path, "w") as file:
        anndata.io.write_elem(file, "/", anndata.AnnData(var=features, **cells))
        matrix = file.create_dataset(
            "X", (len(cells["obs"]), len(features)), np.float32, track_times=False
        )
        matrix.attrs.update({"encoding-type": "array", "encoding-version": "0.2.0"})
        for rows, columns, values in blocks:
            matrix[rows, columns] = values


def features_table(
    names: Iterable[str], chrom: Iterable[str], start: Array, end: Array, **more: Array
) -> pd.DataFrame:
    columns = {"chrom": pd.Categorical(pd.Index(chrom, object)), "start": start, "end": end}
    return pd.DataFrame(columns | more, pd.Index(names, object))
