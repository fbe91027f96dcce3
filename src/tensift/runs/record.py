"""The record of what made each file of a result folder, and the folder's lock.

A file's record is a line with its fingerprint, and then its job's recipe as JSON. A job reruns when
its recipe differs. Tensift replaces and removes only results that still have their fingerprint.
"""

import fcntl
import json
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any
from urllib.parse import quote, unquote

from tensift.errors import InputError
from tensift.runs.layout import REPORT, WORK
from tensift.runs.recipe import digest

_WHOLE_BYTES = 2**25  # larger files are binary maps, which nobody edits in the middle
_held_locks: list[IO[str]] = []


def write(folder: Path, output: Path, content: Path, recipe: Mapping[str, Any]) -> None:
    """Record that `output` is about to become `content`, which `recipe` has made."""
    record = _record(folder, output)
    record.parent.mkdir(parents=True, exist_ok=True)
    fingerprint = "" if output.is_relative_to(folder / WORK) else _fingerprint(content)
    record.write_text(f"{fingerprint}\n{json.dumps(recipe, indent=1)}\n")


def is_current(folder: Path, output: Path, recipe: Mapping[str, Any]) -> bool:
    """Whether `output` is known to have been made with each part of `recipe`."""
    made = {}
    with suppress(FileNotFoundError, json.JSONDecodeError):
        made = json.loads(_record(folder, output).read_text().partition("\n")[2])
    return all(json.dumps(recipe[part]) == json.dumps(made.get(part)) for part in recipe)


def _record(folder: Path, output: Path) -> Path:
    return folder / WORK / "made" / quote(str(output.relative_to(folder)), safe="")


def check_folder(folder: Path, kind: str, outputs: list[Path], inputs: Iterable[Path]) -> None:
    """Refuse a run that would cost an input, a file of the user's, or another analysis."""
    earlier = _results(folder)
    marker = folder / WORK / "kind"
    if any(map(Path.exists, earlier)) and marker.exists() and marker.read_text() != kind:
        raise InputError(
            f"{folder.absolute()} holds the results of `tensift {marker.read_text()}`. "
            "Choose another output folder."
        )
    sources = {path.resolve() for path in inputs}
    if folder.resolve() in sources:
        raise InputError(
            f"{folder.absolute()} is both an input and the output folder. Choose another."
        )
    sources |= {path.parent for path in sources}
    for output in [*outputs, *earlier]:
        if output.resolve() in sources:
            cause = "is an input of this run"
        elif output in outputs and output.exists() and not _is_ours(folder, output):
            cause = "was not made by Tensift, or was edited since"
        else:
            continue
        raise InputError(
            f"{output.absolute()} {cause}, and the run would overwrite it. "
            "Move it, or choose another output folder."
        )


def take_folder(folder: Path, kind: str, outputs: list[Path]) -> None:
    """Keep other runs out, and remove the report and the results that are no longer asked for."""
    _lock(folder)
    (folder / WORK / "kind").write_text(kind)
    discard(folder, folder / REPORT)
    for output in set(_results(folder)) - set(outputs):
        discard(folder, output)
        _record(folder, output).unlink()
        with suppress(OSError):  # unless it is empty
            output.parent.rmdir()


def discard(folder: Path, output: Path) -> None:
    with suppress(FileNotFoundError):
        if _is_ours(folder, output):
            shutil.rmtree(output) if output.is_dir() else output.unlink()


def _lock(folder: Path) -> None:
    """The lock lasts as long as this process, so a killed run leaves none behind."""
    (folder / WORK).mkdir(parents=True, exist_ok=True)
    handle = (folder / WORK / "lock").open("w")
    try:
        fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise InputError(f"Another run is writing to {folder.absolute()}. Wait for it.") from None
    except OSError:
        pass  # some cluster file systems, such as Lustre without `flock`, have no locks
    _held_locks.append(handle)


def _results(folder: Path) -> list[Path]:
    names = (unquote(record.name) for record in (folder / WORK / "made").glob("*"))
    return [folder / name for name in names if not name.startswith(WORK)]


def _is_ours(folder: Path, output: Path) -> bool:
    record = _record(folder, output)
    return record.exists() and record.read_text().partition("\n")[0] == _fingerprint(output)


def _fingerprint(path: Path) -> str:
    if path.is_dir():
        # Hidden files are Snakemake's time stamp and file managers' notes.
        members = sorted(member for member in path.iterdir() if not member.name.startswith("."))
        return digest(f"{member.name}:{_fingerprint(member)}".encode() for member in members)
    size = path.stat().st_size
    with path.open("rb") as stream:
        return f"{size}:{digest([stream.read(_WHOLE_BYTES)])}"
