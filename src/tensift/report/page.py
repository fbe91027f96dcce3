"""One HTML page that needs no other file and no network, with the settings and versions."""

import platform
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from jinja2 import Environment, StrictUndefined
from PIL import Image

from tensift import __version__
from tensift.errors import listing
from tensift.report.summary import Summary, Table
from tensift.wording import NOTHING_TO_SHOW

TEMPLATE = Path(__file__).with_name("page.html")
_TITLES = {
    "hic": "Single-cell Hi-C",
    "spikes": "Interactions among neurons",
    "ising": "Interactions in a binary table",
    "study": "Interactions across sessions",
    "paper": "The papers, reproduced",
}
# These figures are about the data and the fit. All others show findings.
_CHECK_FIGURES = {"depth", "convergence", "rasters", "columns"}
_CONFIG_HEADER = """\
# The settings that made this folder. To change one, edit a copy and give it to `tensift run`.
"""


@dataclass
class Picture:
    name: str
    png: bytes
    caption: str

    @property
    def address(self) -> str:
        return "data:image/png;base64," + b64encode(self.png).decode()


def pictures(figures: list[Path], captions: Path, summary: Summary) -> list[Picture]:
    """Each PNG that shows something, with its fixed caption and what this run adds to that.

    Variants of a figure, such as `name_variant`, share the caption `name`.
    """
    found = []
    for figure in (figure for figure in figures if figure.suffix == ".png"):
        with Image.open(figure) as image:
            title, key = image.info.get("Title"), image.info.get("Description")
        if title != NOTHING_TO_SHOW:
            own = max(file for file in captions.iterdir() if figure.stem.startswith(file.stem))
            parts = [own.read_text(encoding="utf-8").replace("``", "").strip()]
            parts += [summary.captions.get(figure.stem, ""), f"Key: {key}." if key else ""]
            found.append(Picture(figure.stem, figure.read_bytes(), " ".join(filter(None, parts))))
    return found


def render(
    *,
    name: str,
    kind: str,
    summary: Summary,
    shown: list[Picture],
    score: Table | None,
    provenance: list[Table],
) -> str:
    """The page. `score` is given for simulated data, and marks the page as such."""
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    return environment.from_string(TEMPLATE.read_text(encoding="utf-8")).render(
        name=name,
        title=_TITLES[kind],
        summary=summary,
        score=score,
        finding_pictures=[picture for picture in shown if picture.name not in _CHECK_FIGURES],
        check_pictures=[picture for picture in shown if picture.name in _CHECK_FIGURES],
        provenance=provenance,
    )


def config_text(config: dict[str, Any]) -> str:
    return _CONFIG_HEADER + yaml.safe_dump(config, sort_keys=False, allow_unicode=True)


def settings_table(settings: dict[str, Any]) -> Table:
    rows = [
        [key, listing(value, most=5) if isinstance(value, list) else str(value)]
        for key, value in settings.items()
        if value not in (None, [], "")
    ]
    note = "Settings that are not listed were left unset. config.yaml has them all."
    return Table("Settings", ["Setting", "Value"], rows, note)


def versions_table(others: Mapping[str, str | None]) -> Table:
    versions = {"tensift": __version__, "python": platform.python_version(), **others}
    rows = [[name, version] for name, version in versions.items() if version]
    return Table("Versions", ["Software", "Version"], rows)
