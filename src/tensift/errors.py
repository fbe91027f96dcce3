"""The one error that users are meant to see, its shared wording, and the first check of a file."""

import os
from collections.abc import Collection, Iterable
from difflib import get_close_matches
from pathlib import Path


class InputError(ValueError):
    """Something that the user can fix. The message names the file, the cause and what to do."""


def listing(names: Iterable[object], most: int = 30) -> str:
    """Join names for a message, cutting a long list short."""
    shown = [str(name) for name in names]
    rest = f" and {len(shown) - most:,} more" if len(shown) > most else ""
    return ", ".join(shown[:most]) + rest


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the known name nearest to `name`, or lists them all."""
    by_lower_case = {word.lower(): word for word in known}
    nearest = get_close_matches(name.lower(), by_lower_case, n=1)
    if nearest:
        return f"Did you mean '{by_lower_case[nearest[0]]}'?"
    return f"Choose from: {listing(by_lower_case.values())}."


def check_known(refusal: str, wanted: Iterable[str], present: Collection[str]) -> None:
    """`refusal` opens the message for a name that is not present: "The table has no column"."""
    for name in wanted:
        if name not in present:
            hint = suggestion(name, present)
            raise InputError(
                f"{refusal} '{name}'. It has: {listing(present) or 'none'}."
                + (f" {hint}" if hint.endswith("?") else "")
            )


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
