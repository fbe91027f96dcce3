"""Score the hyperedges found in the simulated session against the planted ones."""

from pathlib import Path

from tensift.results import read_own_table, write_table
from tensift.spikes import demo


def main(hyperedges: Path, truth: Path, score: Path) -> None:
    scores = demo.score(read_own_table(hyperedges), read_own_table(truth))
    write_table(score, {"measure": scores.keys(), "value": scores.values()})
