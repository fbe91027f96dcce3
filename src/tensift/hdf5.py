"""Opens HDF5 files, without the file locks that some clusters' file systems refuse."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py

from tensift.errors import InputError


def open_hdf5(path: Path, mode: str = "r", **options: Any) -> h5py.File:
    try:
        return h5py.File(path, mode, locking=False, **options)
    except OSError as error:
        if "flag values don't match" not in str(error):
            raise
        return h5py.File(path, mode, **options)  # this process has it open with locks, as by pynwb


@contextmanager
def read_hdf5(path: Path, kind: str) -> Iterator[h5py.File]:
    """A user's file. What goes wrong in reading it becomes one message."""
    try:
        with open_hdf5(path) as file:
            yield file
    except InputError:
        raise
    except (OSError, LookupError, ValueError, RuntimeError) as error:
        raise InputError(
            f"{path} cannot be read as {kind}: it is cut short, damaged, or another kind of file "
            f"({error}). Copy or make it again."
        ) from None
