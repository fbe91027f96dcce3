"""Score the demo's clusters against the simulated types."""

from pathlib import Path

from tensift.hic.demo import score_clusters
from tensift.results import write_table


def main(cells: Path, truth: Path, score: Path) -> None:
    measures = score_clusters(cells, truth)
    write_table(score, {"measure": measures.keys(), "value": measures.values()})
