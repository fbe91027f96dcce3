"""The settings of each analysis, described for the config, the command and the docs."""

import re
from collections.abc import Mapping
from dataclasses import Field, dataclass, fields
from functools import cache
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, inspect

from tensift.errors import InputError, listing
from tensift.hic import settings as hic
from tensift.hypergraph.settings import ContrastSettings, TableSettings
from tensift.ising.settings import IsingSettings
from tensift.paper.settings import PaperSettings
from tensift.settings import helps
from tensift.spikes import settings as spikes
from tensift.zits.settings import ZitsSettings


@dataclass(kw_only=True, eq=False, repr=False)
class DemoSettings:
    simulate: bool = False
    """Instead of an input, simulate one, and score the result against it."""


@dataclass(kw_only=True, eq=False, repr=False)
class SplitSettings:
    parts: Annotated[int, Meta(ge=1, le=1000)] | None = None
    """Jobs that the work splits into: the ingest and maps of Hi-C, or the fits of stimuli and their
    controls. Default: by input size."""


# For each kind of data set, its stages in order.
STAGES: dict[str, dict[str, tuple[type, ...]]] = {
    "hic": {
        "reading": (hic.ReadSettings, hic.MetadataSettings),
        "preprocessing": (hic.PreprocessSettings,),
        "fit": (ZitsSettings, hic.ReuseSettings),
        "outputs": (hic.MapSettings, hic.GeneSettings, hic.PoolSettings),
        "running": (SplitSettings, DemoSettings),
    },
    "spikes": {
        "reading": (spikes.ReadSettings,),
        "preprocessing": (spikes.PreprocessSettings,),
        "fit": (IsingSettings, spikes.DirectedSettings, ContrastSettings),
        "running": (SplitSettings, DemoSettings),
    },
    "ising": {"reading": (TableSettings,), "fit": (IsingSettings, ContrastSettings)},
    "paper": {"experiments": (PaperSettings,)},
}


YES_OR_NO = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_SHAPES: dict[type, str] = {
    inspect.BoolType: "true|false",
    inspect.IntType: "N",
    inspect.FloatType: "X",
    inspect.StrType: "TEXT",
    inspect.TupleType: "A,B",
    inspect.VarTupleType: "A,B,...",
}


@dataclass(frozen=True)
class Option:
    key: str  # in a config; the command's flag is the same with dashes
    field: str  # in the settings class
    stage: str
    help: str
    default: Any
    annotation: Any
    types: tuple[inspect.Type, ...]  # what a value may be
    is_file: bool

    @property
    def flag(self) -> str:
        return "--" + self.key.replace("_", "-")

    @property
    def choices(self) -> list[Any]:
        return [v for t in self.types if isinstance(t, inspect.LiteralType) for v in t.values]

    def takes(self, *kinds: type) -> bool:
        return any(isinstance(own, kinds) for own in self.types)

    @property
    def is_list(self) -> bool:
        return self.takes(inspect.VarTupleType, inspect.TupleType)

    @property
    def is_switch(self) -> bool:
        return self.takes(inspect.BoolType)

    @property
    def shape(self) -> str:
        """What a value looks like, for the help and the docs."""
        if self.is_file:
            return "PATH"
        forms = [_SHAPES[type(own)] for own in self.types if type(own) in _SHAPES]
        return "|".join([*map(str, self.choices), *forms])

    @property
    def shown_default(self) -> str:
        if self.default is None or self.default in ((), "") or self.default is False:
            return ""
        values = self.default if isinstance(self.default, tuple) else [self.default]
        return ",".join("true" if value is True else str(value) for value in values)

    def parse(self, typed: Any) -> Any:
        """The value that someone meant by what they typed in a config or a command."""
        if self.is_list:
            if isinstance(typed, str) and not self.is_file:
                typed = [word.strip() for word in typed.split(",") if word.strip()]
            value = [self._parse_word(word) for word in as_list(typed)]
        else:
            value = self._parse_word(typed)
        try:
            return msgspec.convert(value, self.annotation, strict=False)
        except msgspec.ValidationError as error:
            cause = str(error).split(" - at ")[0].replace("`", "").replace(" | null", "")
            hint = f" Choose from: {listing(self.choices)}." if self.choices else ""
            raise InputError(f"'{self.key}' cannot be {typed!r}: {cause}.{hint}") from None

    def _parse_word(self, typed: Any) -> Any:
        if isinstance(typed, list | tuple | Mapping):
            return typed  # of the wrong shape, which the check reports
        word = str(typed)
        if self.is_file:
            path = Path(word).expanduser().absolute()
            return str(path.parent.resolve() / path.name)  # a link's own name may name a cell
        if self.is_switch:
            return YES_OR_NO.get(word.lower(), word)
        if isinstance(typed, bool):  # Snakemake's own reader takes `yes` and `no` for booleans
            word = "yes" if typed else "no"
        if self.takes(inspect.IntType) and not self.takes(inspect.StrType):
            return _whole_number(word)
        return {str(choice).lower(): choice for choice in self.choices}.get(word.lower(), word)


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _whole_number(word: str) -> str:
    """Spell out `1,000,000`, `500kb` and `2.5 Mb`."""
    if re.fullmatch(r"\d{1,3}([,_]\d{3})+", word):
        return re.sub("[,_]", "", word)
    if scaled := re.fullmatch(r"(\d+\.?\d*) ?([km])(?:b|bp)?", word.lower()):
        return str(round(float(scaled[1]) * {"k": 1e3, "m": 1e6}[scaled[2]]))
    return word


def settings_classes(kind: str) -> list[type]:
    return [cls for classes in STAGES[kind].values() for cls in classes]


@cache
def options(kind: str) -> dict[str, Option]:
    """A kind's options by key. One that several stages share is listed under the first."""
    found: dict[str, Option] = {}
    for stage, classes in STAGES[kind].items():
        for cls in classes:
            texts = helps(cls)
            for field in fields(cls):
                option = _describe(field, texts[field.name], stage)
                found.setdefault(option.key, option)
    return found


def _describe(field: Field[Any], text: str, stage: str) -> Option:
    notes = getattr(field.type, "__metadata__", ())
    extra = {key: value for note in notes for key, value in (note.extra or {}).items()}
    types = tuple(_alternatives(inspect.type_info(field.type)))
    key, is_file = extra.get("option", field.name), extra.get("file", False)
    return Option(key, field.name, stage, text, field.default, field.type, types, is_file)


def _alternatives(info: inspect.Type) -> list[inspect.Type]:
    if isinstance(info, inspect.Metadata):
        return _alternatives(info.type)
    if isinstance(info, inspect.UnionType):
        return [leaf for member in info.types for leaf in _alternatives(member)]
    return [info]
