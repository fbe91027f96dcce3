"""Checks of the arrays that a user hands to the fit."""

import numpy as np
from numpy.typing import ArrayLike

from tensift.errors import InputError


def checked_signs(x: ArrayLike, *, gaps: bool = False) -> np.ndarray:
    """`x` as int8 of ±1, from ±1, 0/1 or booleans. With `gaps`, NaN is allowed, and becomes 0."""
    values = np.asarray(x)
    if values.ndim != 2 or not values.size:
        raise InputError(
            f"x must have rows of samples and columns of nodes, not shape {values.shape}."
        )
    missing = np.isnan(values) if gaps and values.dtype.kind == "f" else np.False_
    try:
        up = values == 1
        coded = any(np.all(up | missing | (values == low)) for low in (-1, 0))
    except TypeError:  # pandas' missing value refuses to be compared
        coded = False
    if not coded:
        raise InputError(
            f"x must be coded ±1 or 0/1, with {'NaN for' if gaps else 'no'} missing values."
        )
    return (2 * up.view(np.int8) - 1) * ~missing


def label_codes(labels: ArrayLike | None, name: str, n_rows: int) -> np.ndarray | None:
    """Labels of any type, in one or more columns, as integers of shape (columns, rows)."""
    if labels is None:
        return None
    values = np.asarray(labels)
    if values.ndim not in (1, 2) or len(values) != n_rows or not values.size:
        raise InputError(
            f"`{name}` must have a label for each of the {n_rows:,} rows, not shape {values.shape}."
        )
    if values.dtype.kind not in "biu":
        values = values.astype(str)
        if np.isin(values, ["nan", "<NA>", "NaT", "None"]).any() and _has_missing(labels):
            raise InputError(f"`{name}` has missing labels. Fill them in, or leave those rows out.")
    columns = values.reshape(n_rows, -1).T
    return np.array([np.unique(column, return_inverse=True)[1] for column in columns])


def trial_labels(trials: ArrayLike | None, n_rows: int) -> np.ndarray | None:
    if (codes := label_codes(trials, "trials", n_rows)) is None:
        return None
    if len(codes) > 1 or not codes.any():
        raise InputError("`trials` must be one column, with at least two different labels.")
    return codes[0]


def _has_missing(labels: ArrayLike) -> bool:
    import pandas as pd

    return bool(np.any(pd.isna(np.asarray(labels))))
