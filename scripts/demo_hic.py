"""Simulate the demo's cells, as a real .scool file."""

from pathlib import Path

from tensift.hic.demo import simulate_cells, simulate_genes
from tensift.hic.outputs.coolers import PixelTable, scool_writer
from tensift.results import write_table


def main(contacts: Path, truth: Path, genes: Path, markers: Path) -> None:
    cells, types, compartments = simulate_cells()
    with scool_writer(contacts, cells.bins, {"simulated": True}) as add:
        for name, (bin1, bin2, counts), _ in cells:
            add(name, PixelTable(bin1, bin2, {"count": counts}))
    write_table(truth, {"cell": cells.cells, "type": types})
    for path, table in zip((genes, markers), simulate_genes(cells.bins, compartments), strict=True):
        write_table(path, table)
