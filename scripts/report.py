"""Write the report, and beside it the config and versions that made the results."""

from pathlib import Path
from typing import Any

from tensift.report import page
from tensift.report.summary import Summary, Table
from tensift.runs.layout import CAPTIONS
from tensift.runs.recipe import LIBRARIES, version_of


def main(
    summaries: list[Path],
    results: list[Path],
    score: list[Path],
    report: Path,
    config: Path,
    versions: Path,
    used: dict[str, Any],
    snakemake_version: str,
) -> None:
    ((name, settings),) = used["datasets"].items()
    summary = Summary.joined([Summary.load(path) for path in summaries])
    libraries = {library: version_of(library) for library in LIBRARIES.values()}
    software = page.versions_table({"snakemake": snakemake_version} | libraries)
    html = page.render(
        name=name,
        kind=settings["kind"],
        summary=summary,
        shown=page.pictures(results, CAPTIONS / settings["kind"], summary),
        score=_score_table(score[0]) if score else None,
        provenance=[page.settings_table(settings), software],
    )
    report.write_text(html, encoding="utf-8")
    config.write_text(page.config_text(used), encoding="utf-8")
    versions.write_text("".join(f"{name} {version}\n" for name, version in software.rows))


def _score_table(path: Path) -> Table:
    columns, *rows = (line.split("\t") for line in path.read_text(encoding="utf-8").splitlines())
    note = "The input was simulated with planted structure. This is how much of it was found."
    return Table("Score against the simulated truth", columns, rows, note)
