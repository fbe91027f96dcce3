"""Joins cells that were read apart."""

from collections import Counter
from collections.abc import Sequence

from tensift.containers.contacts import Contacts
from tensift.containers.rebin import cells_on
from tensift.errors import InputError, listing
from tensift.hic.genome import Genome, common_bins
from tensift.hic.inputs import check_cell_count


def merge(parts: Sequence[Contacts]) -> Contacts:
    """The cells of all parts, on bins that suit them all."""
    if len(parts) == 1:
        return parts[0]
    names = [name for part in parts for name in part.cells]
    check_cell_count(len(names))
    check_distinct(names)
    genomes = [Genome.of_cells(f"Cell '{p.cells[0]}'", p.bins) for p in parts if len(p.bins)]
    bins = common_bins(genomes, None, None) if genomes else parts[0].bins
    dropped: Counter[str] = Counter()
    cells = (
        cell
        for part in parts
        for cell in (cells_on(part, bins, dropped) if len(part.bins) else part)
    )
    merged = Contacts.from_cells(bins, cells)
    merged.dropped.update(dropped)
    return merged.with_records_of(parts)


def check_distinct(names: Sequence[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(
            f"More than one cell is named {listing(map(repr, repeated), 5)}. Give each file once. "
            "To tell files of one name apart, list them in a sample sheet with the columns `cell` "
            "and `path`."
        )
