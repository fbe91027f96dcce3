"""Which files in a result folder Tensift made. It replaces and removes only those."""

import fcntl
import shutil
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import IO
from urllib.parse import quote, unquote

from tensift.errors import InputError
from tensift.runs.layout import WORK
from tensift.runs.recipe import digest

_WHOLE_BYTES = 2**25  # larger files are binary maps, which nobody edits in the middle
_held_locks: list[IO[str]] = []


def claim(folder: Path, output: Path, content: Path) -> None:
    """Record that `output` is about to become `content`."""
    record = _record(folder, output)
    record.parent.mkdir(parents=True, exist_ok=True)
    record.write_text(_fingerprint(content))


def is_ours(folder: Path, output: Path) -> bool:
    record = _record(folder, output)
    return record.exists() and record.read_text() == _fingerprint(output)


def check_folder(folder: Path, kind: str, outputs: list[Path], inputs: Iterable[Path]) -> None:
    """Refuse a run that would cost an input, a file of the user's, or another analysis."""
    earlier = _recorded(folder)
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
        elif output in outputs and output.exists() and not is_ours(folder, output):
            cause = "was not made by Tensift, or was edited since"
        else:
            continue
        raise InputError(
            f"{output.absolute()} {cause}, and the run would overwrite it. "
            "Move it, or choose another output folder."
        )


def take_folder(folder: Path, kind: str, outputs: list[Path]) -> None:
    """Keep other runs out, and remove results of earlier settings, so that none goes stale."""
    _lock(folder)
    (folder / WORK / "kind").write_text(kind)
    for output in set(_recorded(folder)) - set(outputs):
        discard(folder, output)
        _record(folder, output).unlink()


def discard(folder: Path, output: Path) -> None:
    with suppress(FileNotFoundError):
        if is_ours(folder, output):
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


def _record(folder: Path, output: Path) -> Path:
    return folder / WORK / "made" / quote(str(output.relative_to(folder)), safe="")


def _recorded(folder: Path) -> list[Path]:
    return [folder / unquote(record.name) for record in (folder / WORK / "made").glob("*")]


def _fingerprint(path: Path) -> str:
    if path.is_dir():
        # Hidden files are Snakemake's time stamp and file managers' notes.
        members = sorted(member for member in path.iterdir() if not member.name.startswith("."))
        return digest(f"{member.name}:{_fingerprint(member)}".encode() for member in members)
    size = path.stat().st_size
    with path.open("rb") as stream:
        return f"{size}:{digest([stream.read(_WHOLE_BYTES)])}"
