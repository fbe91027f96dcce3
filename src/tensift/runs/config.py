"""A config of named data sets: reading it as people type it, checking it, and writing it back."""

import glob
import os
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml

from tensift.errors import InputError, listing, suggestion
from tensift.runs.options import STAGES, YES_OR_NO, as_list, options, settings_classes
from tensift.settings import checked
from tensift.wording import natural_key

TOP_KEYS = {
    "datasets": "The data sets by name. Each has a `kind` and that kind's settings.",
    "out": "The folder of the results. Default: `results`.",
    "subfolders": "Whether each data set gets a folder of its name in `out`. Default: `true`.",
}


@dataclass(frozen=True, eq=False)
class Dataset:
    name: str
    kind: str
    folder: Path
    values: dict[str, Any]  # every setting of the kind, by field name
    in_study: bool = False

    def settings[Settings](self, cls: type[Settings]) -> Settings:
        return checked(cls, self.values)

    def files(self, among: Collection[str] | None = None) -> list[Path]:
        """The files and folders that its settings name, or only those `among` some fields."""
        named = [
            self.values[option.field]
            for option in options(self.kind).values()
            if option.is_file and (among is None or option.field in among)
        ]
        return [Path(path) for value in named if value for path in as_list(value)]

    def alone(self) -> Config:
        """The config that makes this data set's folder, and nothing else."""
        return Config(self.folder, False, {self.name: self})

    def as_plain(self) -> dict[str, Any]:
        values = {key: self.values[option.field] for key, option in options(self.kind).items()}
        return {"kind": self.kind} | {
            key: list(value) if isinstance(value, tuple) else value for key, value in values.items()
        }


@dataclass(frozen=True)
class Config:
    out: Path
    subfolders: bool
    datasets: dict[str, Dataset]

    @cached_property
    def study(self) -> Dataset | None:
        """What pools the spike data sets, if there are several. It has a folder, like them."""
        sessions = [dataset for dataset in self.datasets.values() if dataset.in_study]
        if not sessions:
            return None
        name = "study"
        while name in self.datasets:
            name += "_pooled"
        folders = {own.name: str(own.folder.resolve()) for own in sessions}
        level = min(own.values["level"] for own in sessions)
        return Dataset(name, "study", self.out / name, {"sessions": folders, "level": level})

    def with_study(self) -> dict[str, Dataset]:
        return self.datasets | ({self.study.name: self.study} if self.study else {})

    def as_plain(self) -> dict[str, Any]:
        """The config with every default filled in, valid from any working folder."""
        datasets = {name: dataset.as_plain() for name, dataset in self.datasets.items()}
        return {"out": str(self.out.resolve()), "subfolders": self.subfolders, "datasets": datasets}


def parse_config(raw: Any) -> Config:
    """Check a config and fill in its defaults. Relative paths start at the working folder."""
    top = _known_keys(raw, TOP_KEYS, "the config")
    out = Path(str(top.get("out") or "results")).expanduser()
    subfolders = YES_OR_NO.get(str(top.get("subfolders", True)).lower())
    entries = top.get("datasets")
    if subfolders is None:
        raise InputError("'subfolders' must be true or false.")
    if not entries or not isinstance(entries, Mapping):
        raise InputError("The config needs 'datasets:', with a name and settings for each.")
    if not subfolders and len(entries) > 1:
        raise InputError("Several data sets cannot share one folder. Set 'subfolders: true'.")
    entries = _one_for_each_session({str(name): entry for name, entry in entries.items()})
    subfolders = subfolders or len(entries) > 1
    datasets = {}
    for name, entry in entries.items():
        folder = out / _folder_name(name) if subfolders else out
        try:
            datasets[name] = parse_dataset(name, entry, folder)
        except InputError as error:
            raise InputError(f"Data set '{name}': {error}" if subfolders else str(error)) from None
    sessions = [dataset for dataset in datasets.values() if dataset.kind == "spikes"]
    datasets |= {own.name: replace(own, in_study=True) for own in sessions if len(sessions) > 1}
    return Config(out, subfolders, datasets)


def _one_for_each_session(entries: dict[str, Any]) -> dict[str, Any]:
    """A spike data set whose input is a list or a pattern becomes one for each file."""
    expanded = {}
    for name, entry in entries.items():
        given = dict(_pairs(entry, f"the data set '{name}'"))
        inputs = (
            as_list(given.get("input") or []) if str(given.get("kind")).lower() == "spikes" else []
        )
        paths = list(dict.fromkeys(path for own in inputs for path in _matches(str(own))))
        rest = {key: value for key, value in entry.items() if str(key).strip().lower() != "input"}
        if len(paths) < 2:
            expanded[name] = rest | {"input": str(paths[0])} if paths else entry
            continue
        names = _told_apart(paths)
        if not {*entries, *expanded}.isdisjoint(names):
            names = [f"{name}_{own}" for own in names]
        if len({*names} - {*entries, *expanded}) < len(paths):
            raise InputError(
                f"The inputs of '{name}' are named too much alike. List each as a data set."
            )
        expanded |= {
            own: rest | {"input": str(path)} for own, path in zip(names, paths, strict=True)
        }
    return expanded


def _told_apart(paths: list[Path]) -> list[str]:
    """A name for each: that of the file, or else those of its folders."""
    top = os.path.commonpath(paths)
    parts = [path.relative_to(top).parts for path in paths]
    names = [
        re.sub(r"(\.(nwb|npz|csv|tsv|txt|parquet|pq|h5|xlsx|gz))+$", "", own[-1], flags=re.I)
        for own in parts
    ]
    if len(set(names)) < len(names):
        names = [
            "_".join(own[:-1] if len(set(names)) == 1 and len(own) > 1 else own) for own in parts
        ]
    return [re.sub(r"[^\w .+-]|^\W", "_", own) for own in names]


def _matches(pattern: str) -> list[Path]:
    path = Path(pattern).expanduser()
    if path.exists() or not re.search(r"[*?]|\[.+\]", pattern):
        return [path.absolute()]
    if not (found := glob.glob(str(path), recursive=True)):  # noqa: PTH207
        raise InputError(f"No file matches {pattern}. Check the path.")
    return [Path(own).absolute() for own in sorted(found, key=natural_key)]


def parse_dataset(name: str, entry: Any, folder: Path) -> Dataset:
    kinds = [value for key, value in _pairs(entry, "a data set") if key == "kind" and value]
    if not kinds:
        raise InputError(f"It needs a 'kind': one of {listing(STAGES)}.")
    kind = str(kinds[0]).lower()
    if kind not in STAGES:
        raise InputError(f"Unknown kind '{kinds[0]}'. {suggestion(kind, STAGES)}")
    known = options(kind)
    given = _known_keys(entry, ["kind", *known], f"the settings of '{kind}'")
    typed = {
        known[key].field: known[key].parse(value)
        for key, value in given.items()
        if key != "kind" and value not in (None, "") and (value != [] or known[key].is_list)
    }
    values: dict[str, Any] = {}
    for cls in settings_classes(kind):
        stage: Any = checked(cls, typed)
        values |= {field.name: getattr(stage, field.name) for field in fields(cls)}
    if "input" in values and bool(values["input"]) == values.get("simulate", False):
        choice = " or 'simulate: true', but not both" if "simulate" in values else ""
        raise InputError(f"It needs an 'input'{choice}.")
    return Dataset(name, kind, folder, values)


def load_config(path: Path) -> dict[str, Any]:
    """Read YAML with values as typed: `001` and `no` are names unless a setting says otherwise."""
    try:
        with path.open("rb") as stream:
            return yaml.load(stream, _TextLoader) or {}
    except OSError as error:
        raise InputError(f"Cannot read the config {path}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None


class _TextLoader(yaml.BaseLoader):
    def construct_scalar(self, node: Any) -> Any:
        is_null = node.style is None and node.value.lower() in ("", "~", "null")
        return None if is_null else node.value

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        # PyYAML would keep the last of two equal keys, and lose a data set without a word.
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    None, None, f"'{key.value}' stands twice", key.start_mark
                )
            seen.add(str(key.value))
        mapping = super().construct_mapping(node, deep=True)
        shared = as_list(mapping.pop("<<", []))  # `<<: *anchor` borrows another entry's keys
        return {key: value for other in shared[::-1] for key, value in other.items()} | mapping


def _pairs(mapping: Any, what: str) -> list[tuple[str, Any]]:
    if not isinstance(mapping, Mapping):
        raise InputError(f"Expected 'key: value' lines for {what}, but found {mapping!r:.60}.")
    return [(re.sub(r"[- ]", "_", str(key).strip().lower()), v) for key, v in mapping.items()]


def _known_keys(mapping: Any, known: Collection[str], what: str) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in _pairs(mapping, what):
        if key not in known:
            raise InputError(f"Unknown key '{key}' in {what}. {suggestion(key, known)}")
        if key in found:
            raise InputError(f"The key '{key}' stands twice in {what}. Keep one.")
        found[key] = value
    return found


def _folder_name(name: str) -> str:
    if not re.fullmatch(r"\w[\w .+-]*", name):
        raise InputError(
            f"The data set name '{name}' names a folder: use letters, digits, spaces and _ . + -"
        )
    return name
