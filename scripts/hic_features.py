"""Compute compartments and insulation from pooled maps, and rank where groups differ."""

import logging
from pathlib import Path

from tensift.figures import style
from tensift.hic.groups import outputs as write
from tensift.hic.groups.differences import largest_differences
from tensift.hic.groups.features import compartment_scores, insulation_scores
from tensift.hic.groups.pool import pooled_files
from tensift.hic.settings import FeatureSettings

logging.getLogger().setLevel(logging.WARNING)  # importing cooltools lowers it for everyone


def main(
    pooled: Path,
    compartments: Path,
    insulation: Path,
    differences: Path,
    figures: list[Path],
    summary: Path,
    settings: FeatureSettings,
) -> None:
    maps = pooled_files(pooled)
    track = Path(settings.phasing_track) if settings.phasing_track else None
    results = {
        compartments: compartment_scores(maps, track),
        insulation: insulation_scores(maps, settings.insulation_window),
    }
    found = {scores: largest_differences(scores) for scores in results.values()}
    for table, scores in results.items():
        write.write_scores(table, scores)
        figure = write.scores_figure(scores, found[scores])
        style.save(figure, *(path for path in figures if path.stem == table.stem))
    write.write_differences(differences, found)
    write.summarise_features(found, settings.phasing_track).save(summary)
