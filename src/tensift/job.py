"""Runs a script's `main` as a workflow job: whole outputs or none, and one clear error.

The rule sends one JSON object on standard input, with `input`, `output` and `params`.
`main` gets them as keyword arguments. A parameter annotated with a settings class is built from
the rule's settings; inputs and outputs are paths, or lists of paths.
"""

import inspect
import json
import sys
from collections.abc import Callable
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

from tensift import progress
from tensift.errors import InputError
from tensift.settings import checked


def run(main: Callable[..., None]) -> None:
    request = json.load(sys.stdin)
    progress.log_lines = True
    arguments = {**request["input"], **request["output"]}
    arguments = {
        k: [Path(p) for p in v] if isinstance(v, list) else Path(v) for k, v in arguments.items()
    }
    params: dict[str, Any] = request.get("params", {})
    for name, parameter in inspect.signature(main).parameters.items():
        if is_dataclass(parameter.annotation):
            arguments[name] = checked(parameter.annotation, params.get("settings", {}))
        elif name in params:
            arguments[name] = params[name]
    try:
        main(**arguments)
    except InputError as error:
        sys.exit(f"error: {error}")
