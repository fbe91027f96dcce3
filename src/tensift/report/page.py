"""One HTML page that needs no other file and no network."""

from base64 import b64encode
from dataclasses import dataclass
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from tensift.report.summary import Summary, Table

TEMPLATE = Path(__file__).with_name("page.html")
_TITLES = {
    "hic": "Single-cell Hi-C",
    "spikes": "Interactions among neurons",
    "ising": "Interactions in a binary table",
    "paper": "The papers, reproduced",
}
# These figures are about the data and the fit. All others show findings.
_CHECK_FIGURES = {"depth", "convergence", "rasters", "columns"}


@dataclass
class Picture:
    name: str
    png: bytes
    caption: str

    @property
    def address(self) -> str:
        return "data:image/png;base64," + b64encode(self.png).decode()


def pictures(figures: list[Path], captions: Path, summary: Summary) -> list[Picture]:
    """Each PNG with its fixed caption, followed by what this run adds to it."""
    found = []
    for figure in figures:
        if figure.suffix == ".png":
            fixed = (captions / f"{figure.stem}.rst").read_text(encoding="utf-8").replace("``", "")
            caption = f"{fixed.strip()} {summary.captions.get(figure.stem, '')}".strip()
            found.append(Picture(figure.stem, figure.read_bytes(), caption))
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
