"""The first check of every file that a user names."""

import os
from pathlib import Path

from tensift.errors import InputError


def require_file(path: Path | str) -> Path:
    """`path`, once it is known to be a readable file with something in it."""
    path = Path(path)
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if path.is_dir():
        raise InputError(f"{path} is a folder, but a file is needed here.")
    if not os.access(path, os.R_OK):
        raise InputError(f"{path} cannot be read: permission denied.")
    if path.stat().st_size == 0:
        raise InputError(f"{path} is empty.")
    return path
