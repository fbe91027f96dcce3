"""Cluster labelled cells with the paper's model and with the default."""

from pathlib import Path

from tensift.paper.real_cells import compare_methods
from tensift.results import write_table


def main(
    table: Path, hic: list[str], labels: str, label_column: str, random_state: int | None
) -> None:
    write_table(table, compare_methods(hic, labels, label_column, random_state))
