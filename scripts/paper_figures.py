"""Draw each figure from the table of its name."""

from pathlib import Path

from tensift.figures import style
from tensift.paper.figures import hic, ising, zits
from tensift.paper.tables import read_rows

DRAWERS = ising.DRAWERS | zits.DRAWERS | {"zits_real": hic.zits_real}


def main(tables: list[Path], figures: list[Path]) -> None:
    for table in tables:
        figure = DRAWERS[table.stem](read_rows(table))
        style.save(figure, *(path for path in figures if path.stem == table.stem))
