"""All that decides a job's result: its arguments, the user's files, the code and the libraries."""

import hashlib
import re
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path

from tensift.runs.layout import PACKAGE

# The libraries that decide results, by the name under which they are imported.
LIBRARIES = {
    name: {"sklearn": "scikit-learn"}.get(name, name)
    for name in (
        *("numpy", "scipy", "numba", "sklearn", "pandas", "pyarrow", "h5py", "anndata"),
        *("cooler", "matplotlib"),
    )
}
_IMPORT = re.compile(r"^ *(?:import (\w+)|from (\w+)([\w.]*) import (\([^)]*\)|.*))", re.MULTILINE)


def digest(parts: Iterable[bytes]) -> str:
    total = hashlib.sha256()
    for part in parts:
        total.update(part)
    return total.hexdigest()[:24]


def files_digest(paths: Iterable[Path]) -> str:
    """Changes when a file is added, removed or replaced, even by one of the same size and date."""
    stats = ((path.name, path.stat()) for path in paths if path.is_file())
    return digest(
        ascii((name, s.st_size, s.st_mtime_ns, s.st_ctime_ns)).encode() for name, s in stats
    )


@cache
def code_digest(script: Path, *resources: Path) -> str:
    """A digest of a script, of each module of the core that it imports, and of other files."""
    return digest(sorted(path.read_bytes() for path in {*reached_modules(script), *resources}))


def library_versions(script: Path) -> dict[str, str | None]:
    """Of the libraries that a script imports, and of the two on which they all build."""
    used = {"numpy", "scipy"}.union(*(_imports(path)[1] for path in reached_modules(script)))
    return {library: version_of(library) for name, library in LIBRARIES.items() if name in used}


@cache
def version_of(library: str) -> str | None:
    return next((found.version for found in metadata.distributions(name=library)), None)


@cache
def reached_modules(script: Path) -> set[Path]:
    reached, waiting = set(), [script]
    while waiting:
        if (path := waiting.pop()) not in reached:
            reached.add(path)
            waiting += _imports(path)[0]
    return reached


@cache
def _imports(path: Path) -> tuple[list[Path], set[str]]:
    """The files of the core, and the libraries, that a file imports anywhere in its text."""
    files, libraries = [], set()
    for whole, top, below, names in _IMPORT.findall(path.read_text(encoding="utf-8")):
        libraries.add(whole or top)
        if top == "tensift":
            home = PACKAGE.joinpath(*below.split("."))
            files += [home.with_suffix(".py"), home / "__init__.py"]
            files += [home / f"{name}.py" for name in re.findall(r"\w+", names)]
    return [file for file in files if file.is_file()], libraries
