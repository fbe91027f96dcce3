"""Simulate the demo's cells, as a real .scool file."""

from pathlib import Path

from tensift.hic.demo import simulate_cells
from tensift.hic.outputs.coolers import PixelTable, scool_writer
from tensift.tables import write_table


def main(contacts: Path, truth: Path) -> None:
    cells, types = simulate_cells()
    with scool_writer(contacts, cells.bins, {"simulated": True}) as add:
        for name, (bin1, bin2, counts), _ in cells:
            add(name, PixelTable(bin1, bin2, {"count": counts}))
    write_table(truth, {"cell": cells.cells, "type": types})
