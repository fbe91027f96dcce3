"""Chooses the chromosomes, bins and cells that the model sees."""

from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from tensift.containers.bins import Bins, modelled_by_default
from tensift.containers.contacts import Contacts
from tensift.containers.rebin import cells_on, rebin
from tensift.errors import InputError, listing
from tensift.hic.settings import PreprocessSettings

NOT_CHOSEN = "on a chromosome that was not chosen"
SET_ASIDE = "in a cell that was set aside"


@dataclass(frozen=True)
class Preprocessed:
    contacts: Contacts
    set_aside: dict[str, list[object]]  # the columns of set_aside.tsv
    ingest: dict[str, list[object]]  # the columns of ingest.tsv


def preprocess(
    contacts: Contacts, settings: PreprocessSettings, bins: Bins | None = None
) -> Preprocessed:
    """Cells that stay keep every contact on the chosen chromosomes, usable or not.

    `bins` are those of a fitted model, with its choice of the mappable ones.
    """
    read = int(contacts.contacts_read.sum())
    if not len(contacts.count):
        raise InputError(_why_empty(contacts))
    if settings.chroms:
        contacts = _only(contacts, [str(chrom) for chrom in settings.chroms])
    contacts = _with_mappable_bins(contacts, settings) if bins is None else rebin(contacts, bins)
    usable = (
        contacts.usable_counts() if settings.min_contacts else np.zeros(len(contacts), np.int64)
    )
    poor: list[int] = np.flatnonzero(usable < settings.min_contacts).tolist()
    if len(poor) == len(contacts):
        raise InputError(
            f"No cell has {settings.min_contacts} usable contacts; the most is {usable.max()}. "
            "Usable contacts join two different bins of one modelled chromosome. Check that "
            "positions are in bp, not bin numbers, or lower --min-contacts or --resolution."
        )
    set_aside: dict[str, list[object]] = {
        "cell": [contacts.cells[cell] for cell in poor],
        "contacts": contacts.contacts_read[poor].tolist(),
        "contacts_used": usable[poor].tolist(),
        "reason": [
            f"fewer than {settings.min_contacts} usable contacts" if count else "no contacts"
            for count in contacts.contacts_read[poor]
        ],
    }
    if poor:
        lost = sum(contacts.pixels(cell).total() for cell in poor)
        contacts = _with_drops(contacts.select(usable >= settings.min_contacts), {SET_ASIDE: lost})
    return Preprocessed(contacts, set_aside, _ingest_record(read, contacts))


def _why_empty(contacts: Contacts) -> str:
    cells = listing(map(repr, contacts.cells), 5)
    if not contacts.dropped:
        return f"The input is empty: there is no contact in {cells}."
    drops = listing(f"{reason} ({count:,})" for reason, count in contacts.dropped.items())
    return f"Every contact of {cells} was dropped: {drops}."


def _with_drops(contacts: Contacts, more: dict[str, int]) -> Contacts:
    return replace(contacts, dropped=dict(Counter(contacts.dropped) + Counter(more)))


def _only(contacts: Contacts, chroms: list[str]) -> Contacts:
    old = contacts.bins
    chosen = sorted({old.index(chrom) for chrom in chroms})
    names = tuple(old.chroms[index] for index in chosen)
    kept = np.isin(old.chrom_of_bin, chosen)
    bins = replace(
        old,
        chroms=names,
        chrom_offsets=np.cumsum([0, *np.diff(old.chrom_offsets)[chosen]]),
        start=old.start[kept],
        end=old.end[kept],
        mappable=old.mappable[kept],
        estimated=tuple(chrom for chrom in old.estimated if chrom in names),
    )
    dropped: Counter[str] = Counter()
    subset = Contacts.from_cells(bins, cells_on(contacts, bins, dropped, NOT_CHOSEN))
    return _with_drops(subset.with_records_of([contacts]), dropped)


def _with_mappable_bins(contacts: Contacts, settings: PreprocessSettings) -> Contacts:
    bins, coverage = contacts.bins, _coverage(contacts)
    covered = {bins.chroms[index] for index in np.unique(bins.chrom_of_bin[coverage > 0])}
    modelled = covered
    if not settings.chroms:
        # Data from X alone may come with the sizes of the whole genome.
        modelled = covered & set(modelled_by_default(bins, with_x=settings.model_x)) or covered
    mappable = np.zeros(len(bins), np.bool_)
    for chrom in modelled:
        own = coverage[bins.span(chrom)]
        mappable[bins.span(chrom)] = own > settings.min_coverage * np.median(own[own > 0])
    notes = dict.fromkeys([*contacts.notes, *_note_on_left_out(bins, covered - modelled)])
    return replace(contacts, bins=replace(bins, mappable=mappable), notes=tuple(notes))


def _coverage(contacts: Contacts) -> NDArray[np.int64]:
    """For each bin, the other bins of its chromosome that it touches, summed over the cells.

    Unlike a sum of counts, this is not swayed by a few huge pixels.
    """
    bins = contacts.bins
    chrom_stop = bins.chrom_offsets[1:].astype(np.int32)[bins.chrom_of_bin]
    coverage = np.zeros(len(bins), np.int64)
    step = max(1 << 16, len(bins))
    for cells in contacts.blocks():
        contacts.touch(cells)
        start, stop = contacts.cell_offsets[[cells[0], cells[-1] + 1]]
        for own in (slice(first, min(first + step, stop)) for first in range(start, stop, step)):
            bin1, bin2 = contacts.bin1[own], contacts.bin2[own]
            usable = (bin2 != bin1) & (bin2 < chrom_stop.take(bin1))
            for end in (bin1, bin2):
                coverage += np.bincount(end[usable], minlength=len(bins))
    return coverage


def _note_on_left_out(bins: Bins, left_out: set[str]) -> list[str]:
    names = sorted(left_out, key=lambda chrom: (len(chrom), bins.index(chrom)))
    note = (
        f"The model leaves out {listing(names, 6)}, whose observed contacts are kept as they are. "
        "By default it uses the autosomes, since sex chromosomes can cluster cells by sex. "
        "--model-x or --chroms changes that."
    )
    return [note] if names else []


def _ingest_record(read: int, contacts: Contacts) -> dict[str, list[object]]:
    dropped = contacts.dropped
    return {
        "fate": ["read", "kept", *["dropped"] * len(dropped)],
        "reason": ["", "", *dropped],
        "contacts": [read, int(contacts.total_counts().sum()), *dropped.values()],
    }
