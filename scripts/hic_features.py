"""Find the compartments, insulation, boundaries and loops of each pooled map."""

from pathlib import Path

from tensift.containers.contacts import Contacts
from tensift.figures import style
from tensift.hic.features.reference import annotated
from tensift.hic.groups.loops import COARSEST
from tensift.hic.groups.outputs import Track, write_boundaries, write_loops
from tensift.hic.groups.pool import pooled_files
from tensift.hic.groups.tracks import Level, compartments_of, insulation_of
from tensift.hic.settings import FeatureSettings
from tensift.report.summary import Summary
from tensift.results import read_own_table


def main(
    contacts: Path,
    pooled: Path,
    differences: Path,
    compartments: Path,
    insulation: Path,
    boundaries: Path,
    loops: Path,
    figures: list[Path],
    summary: Path,
    settings: FeatureSettings,
    genes: str | None,
) -> None:
    cells, maps = Contacts.load(contacts), pooled_files(pooled)
    reference = annotated(cells, settings.phasing_track, genes)[0]
    vectors = {group: compartments_of(path, cells.bins, reference) for group, path in maps.items()}
    finest = {group: Level.of(path, cells.bins) for group, path in maps.items()}
    coarse, fine = next(iter(vectors.values()))[0], next(iter(finest.values())).bins
    window = settings.window_at(fine.resolution)
    dips = {group: insulation_of(level, window) for group, level in finest.items()}
    for path, track in {
        compartments: Track(
            "compartment", coarse, {group: own for group, (_, own) in vectors.items()}
        ),
        insulation: Track("insulation", fine, {group: own.scores for group, own in dips.items()}),
    }.items():
        track.write(path)
        style.save(
            track.figure(read_own_table(differences)),
            *(own for own in figures if own.stem == path.stem),
        )
    for_loops = {
        group: Level.of(path, cells.bins, at_most=COARSEST) for group, path in maps.items()
    }
    parts = [write_boundaries(boundaries, fine, dips, window), write_loops(loops, for_loops)]
    Summary.joined(parts).save(summary)
