"""Average the replicates of all shares into the table behind each figure."""

from pathlib import Path

from tensift.paper.replicates import load_rows
from tensift.paper.tables import summarise, write_rows


def main(shares: list[Path], tables: list[Path]) -> None:
    rows = load_rows(shares)
    for table in tables:
        write_rows(summarise(rows, table.stem), table)
