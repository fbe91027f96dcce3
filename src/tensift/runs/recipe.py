"""All that decides a job's result besides its input files, so that a change reruns the job."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from tensift.runs.layout import PACKAGE

_IMPORT = re.compile(r"^\s*from tensift([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


def digest(parts: Iterable[bytes]) -> str:
    total = hashlib.sha256()
    for part in parts:
        total.update(part)
    return total.hexdigest()[:24]


@cache
def code_digest(script: Path, *resources: Path) -> str:
    """A digest of a script and of each module of the core that it imports, directly or not."""
    reached, waiting = set(), [script]
    while waiting:
        path = waiting.pop()
        if path not in reached:
            reached.add(path)
            waiting.extend(_imported_files(path))
    return digest(sorted(path.read_bytes() for path in {*reached, *resources}))


@cache
def _imported_files(path: Path) -> list[Path]:
    candidates = []
    for module, names in _IMPORT.findall(path.read_text(encoding="utf-8")):
        home = PACKAGE.joinpath(*module.split("."))
        candidates += [home.with_suffix(".py"), home / "__init__.py"]
        candidates += [home / f"{name}.py" for name in re.findall(r"\w+", names)]
    return [candidate for candidate in candidates if candidate.is_file()]


def files_digest(paths: Iterable[Path]) -> str:
    """Changes when a file is added, removed or replaced, even by an older one."""
    stats = ((path, path.stat()) for path in paths if path.is_file())
    return digest(ascii((str(path), s.st_size, s.st_mtime_ns)).encode() for path, s in stats)
