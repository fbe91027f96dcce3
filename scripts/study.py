"""Pool the sessions that have a report, and name those that failed."""

import csv
from pathlib import Path

from tensift.figures import style
from tensift.figures.spikes_matrices import area_map_figure
from tensift.hypergraph.outputs import MOST_DRAWN
from tensift.progress import cause_of_failure
from tensift.report import page
from tensift.report.summary import Summary
from tensift.results import write_table
from tensift.runs import layout
from tensift.spikes.study import pooled_areas, pooled_contrasts, summarise_study


def main(
    areas: Path,
    contrasts: Path,
    figures: list[Path],
    summary: Path,
    report: Path,
    sessions: dict[str, str],
    failed: list[str],
    level: float,
) -> None:
    folders = {name: Path(folder) for name, folder in sessions.items() if name not in failed}
    by_area = pooled_areas({name: folder / "areas.tsv" for name, folder in folders.items()}, level)
    compared = {
        name: own for name, folder in folders.items() if (own := folder / "contrasts.tsv").exists()
    }
    changes = pooled_contrasts(compared, level)
    write_table(areas, by_area.to_dict("list"))
    write_table(contrasts, changes.to_dict("list"))
    pairs = by_area[by_area["order"] == 2].groupby("stimulus", sort=False)
    maps = {
        name: {
            tuple(*csv.reader([row.areas])): (row.ratio, row.significant)
            for row in pairs.get_group(name).itertuples()
        }
        for name in pairs["findings"].sum().nlargest(MOST_DRAWN).index
    }
    style.save(area_map_figure(maps), *figures)
    headlines = {
        name: Summary.load(folder / layout.SUMMARY).headline for name, folder in folders.items()
    }
    failures = {name: cause_of_failure(Path(sessions[name], layout.LOGS)) for name in failed}
    told = summarise_study(by_area, changes, headlines, failures, level)
    told.save(summary)
    shown = page.pictures(figures, layout.CAPTIONS / "study", told)
    html = page.render(
        name="Study",
        kind="study",
        summary=told,
        shown=shown,
        score=None,
        provenance=[page.versions_table({})],
    )
    report.write_text(html, encoding="utf-8")
