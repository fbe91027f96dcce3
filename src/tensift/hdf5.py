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
    except PermissionError:
        raise InputError(f"{path} cannot be read: permission denied.") from None
    except (OSError, RuntimeError) as error:
        cause = "is cut short or damaged. Copy or make it again"
        if "already open" in str(error):
            cause = "is open for writing in another program. Close it there"
        elif not h5py.is_hdf5(path):
            cause = "is another kind of file, and not HDF5. Check the path"
        raise InputError(f"{path} cannot be read as {kind} ({error}): it {cause}.") from None
    except (LookupError, ValueError) as error:
        raise InputError(
            f"{path} is an HDF5 file, but lacks a part of {kind}, or has it in another form "
            f"({error}). Check that it is the right file."
        ) from None
