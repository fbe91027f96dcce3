"""Draw each figure from the table of its name."""

from pathlib import Path

from tensift import job
from tensift.figures import paper_hic, paper_ising, paper_zits, style
from tensift.paper.tables import read_rows

DRAWERS = paper_ising.DRAWERS | paper_zits.DRAWERS | {"zits_real": paper_hic.zits_real}


def main(tables: list[Path], figures: list[Path]) -> None:
    for table in tables:
        figure = DRAWERS[table.stem](read_rows(table))
        style.save(figure, *(path for path in figures if path.stem == table.stem))


if __name__ == "__main__":
    job.run(main)
