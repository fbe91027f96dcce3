"""What every stage's settings class shares.

A stage declares a keyword-only dataclass in which each field is followed by its help, as a
docstring. The estimators, the config, the command and the docs all derive from those classes.
"""

import ast
import inspect
import re
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from tensift.errors import InputError, suggestion

# Marks a setting that names files: the workflow reruns what depends on them when they change.
FILE = Meta(extra={"file": True})
File = Annotated[str | None, FILE]


@dataclass(kw_only=True, eq=False, repr=False)
class MethodSettings:
    method: Literal["default", "paper"] = "default"
    """`default` is made for real data; `paper` is the published method."""


@dataclass(kw_only=True, eq=False, repr=False)
class SeedSettings:
    random_state: Annotated[Annotated[int, Meta(ge=0)] | None, Meta(extra={"option": "seed"})] = 0
    """Seed of every random choice."""


def checked[Settings](cls: type[Settings], values: Mapping[str, Any]) -> Settings:
    """Build `cls` from those of `values` that are its fields, checking types and bounds."""
    own = {field.name: values[field.name] for field in fields(cls) if field.name in values}  # type: ignore[arg-type]
    try:
        plain = msgspec.to_builtins(own, enc_hook=_plain_value)
        return msgspec.convert(plain, cls, strict=False)
    except msgspec.ValidationError as error:
        where = re.fullmatch(r"(.*) - at `\$\.(\w+).*`", str(error))
        if where is None:
            raise InputError(str(error)) from None
        cause, name = where.groups()
        raise InputError(f"Setting '{name}' cannot be {own[name]!r}: {cause}.") from None


def from_keywords(keywords: Mapping[str, Any], *classes: type) -> dict[str, Any]:
    """Refuse keywords that are no fields of `classes`. A list may be one value, or `"a,b"`."""
    types = {field.name: field.type for cls in classes for field in fields(cls)}
    values = {}
    for name, value in keywords.items():
        if name not in types:
            raise InputError(f"There is no setting '{name}'. {suggestion(name, types)}")
        if isinstance(value, str | int) and "tuple[" in str(types[name]):
            value = value.split(",") if isinstance(value, str) else [value]
        if value is not None:
            values[name] = value
    return values


def helps(cls: type) -> dict[str, str]:
    """The docstring of each field, which Python itself does not keep."""
    return {
        ast.unparse(field.target): " ".join(ast.literal_eval(text.value).split())
        for base in cls.__mro__[-2::-1]
        for field, text in pairwise(_class_bodies(inspect.getfile(base))[base.__name__])
        if isinstance(field, ast.AnnAssign) and isinstance(text, ast.Expr)
    }


@cache
def _class_bodies(file: str) -> dict[str, list[ast.stmt]]:
    nodes = ast.parse(Path(file).read_bytes()).body
    return {node.name: node.body for node in nodes if isinstance(node, ast.ClassDef)}


def with_settings[Public: Callable[..., Any]](
    *classes: type, **own_defaults: Any
) -> Callable[[Public], Public]:
    """Put the settings in the place of `**settings`, in a signature and in its docstring."""
    own = {field.name: field for cls in classes for field in fields(cls) if field.name != "input"}
    keywords = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)
        for name, default in ({name: own[name].default for name in own} | own_defaults).items()
    ]

    def decorate(public: Any) -> Any:
        texts = {name: text for cls in classes for name, text in helps(cls).items() if name in own}
        public.__doc__ = (inspect.getdoc(public) or "").replace("    **settings", described(texts))
        if inspect.isfunction(public):
            signature = inspect.signature(public)
            *positional, _ = signature.parameters.values()
            vars(public)["__signature__"] = signature.replace(parameters=positional + keywords)
        return public

    return decorate


def described(texts: Mapping[str, str]) -> str:
    """Arguments and their meanings, as lines of a docstring."""
    return "\n".join(
        textwrap.fill(f"{name}: {text}", 96, initial_indent=" " * 4, subsequent_indent=" " * 8)
        for name, text in texts.items()
    )


def _plain_value(value: Any) -> Any:
    # Users pass numpy numbers and paths.
    return value.tolist() if hasattr(value, "tolist") else str(value)
