"""Runs a script's `main` as a workflow job: whole outputs or none, and one clear error.

The rule sends one JSON object on standard input, with the `folder`, `input`, `output` and `recipe`.
`main` gets, by name, the files as paths or lists of paths, and the recipe's `arguments`. A
parameter that is annotated with a settings class is built from their `settings`.
"""

import inspect
import json
import os
import runpy
import shutil
import sys
import tempfile
import traceback
from collections.abc import Callable
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from tensift import progress
from tensift.errors import InputError
from tensift.runs import record
from tensift.runs.layout import REPORT, WORK
from tensift.runs.recipe import digest


def run(script: str) -> bool:
    """Returns whether the job succeeded. If not, the last line of its log says why."""
    request = json.load(sys.stdin)
    progress.log_lines = True
    try:
        _run_in_draft(runpy.run_path(script)["main"], request)
    except Exception as error:
        if not isinstance(error, InputError):
            traceback.print_exc()
        print(progress.FAILED + _cause(error), file=sys.stderr)
        return False
    print(progress.FINISHED, file=sys.stderr)
    return True


def _run_in_draft(main: Callable[..., None], request: dict[str, Any]) -> None:
    """Let `main` write drafts, and move them into place once all are whole."""
    folder, recipe = Path(request["folder"]), request["recipe"]
    # The report vouches for the folder, and Snakemake has removed this job's earlier results.
    record.discard(folder, folder / REPORT)
    name = json.dumps(_as_paths(request["output"], lambda path: os.path.relpath(path, folder)))
    attempts = folder / WORK / "drafts" / digest([name.encode()])  # no two jobs share an output
    shutil.rmtree(attempts, ignore_errors=True)  # what a killed attempt left
    drafts: dict[Path, Path] = {}

    def draft_of(output: str) -> Path:
        draft = attempts / str(os.getpid()) / str(len(drafts)) / Path(output).name
        draft.parent.mkdir(parents=True)
        drafts[Path(output)] = draft
        return draft

    try:
        files = _as_paths(request["input"], Path) | _as_paths(request["output"], draft_of)
        tempfile.tempdir = str(attempts / str(os.getpid()))  # a node's own may be small, or memory
        main(**_arguments(main, files, recipe["arguments"]))
        for output, draft in drafts.items():
            record.write(folder, output, draft, recipe)
            output.parent.mkdir(parents=True, exist_ok=True)
            shutil.move(draft, output)
    finally:
        tempfile.tempdir = None
        shutil.rmtree(attempts / str(os.getpid()), ignore_errors=True)


def _as_paths(named: dict[str, Any], to_path: Callable[[str], Any]) -> dict[str, Any]:
    return {
        name: [to_path(path) for path in value] if isinstance(value, list) else to_path(value)
        for name, value in named.items()
    }


def _arguments(
    main: Callable[..., None], files: dict[str, Any], params: dict[str, Any]
) -> dict[str, Any]:
    settings = params.get("settings", {})
    available = settings | params | files
    arguments = {}
    for name, parameter in inspect.signature(main).parameters.items():
        if is_dataclass(parameter.annotation):
            from tensift.settings import checked  # allensdk's environment has no msgspec

            arguments[name] = checked(parameter.annotation, settings)  # type: ignore[arg-type]
        elif name in available:
            arguments[name] = available[name]
    return arguments


def _cause(error: Exception) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "Out of memory. Give the job more, or use less data, and run the same command again."
    # HDF5 has it only as text, and matplotlib fails anew as it cleans up.
    story = "".join(traceback.format_exception(error))
    if "No space left" in story or "Disk quota" in story:
        return "The disk is full. Free some space and run the same command again: it resumes."
    if isinstance(error, OSError):
        return f"{error}. Fix that and run the same command again: it resumes."
    return f"{type(error).__name__}: {error}. This is a fault in Tensift; please report it."
