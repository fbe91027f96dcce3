"""From users' contact files, in any format, to one container."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from os import PathLike, fspath
from typing import Any

from tensift.containers.bins import Bins
from tensift.containers.contacts import Cell, Contacts
from tensift.containers.rebin import cells_on
from tensift.errors import InputError, listing
from tensift.hic.preprocess import preprocess
from tensift.hic.read.cool import CoolerSource
from tensift.hic.read.genome import Genome, common_bins
from tensift.hic.read.inputs import InputFile, check_cell_count, contact_files
from tensift.hic.read.list_layout import NotContactsError
from tensift.hic.read.regions import Blacklist, read_chrom_sizes
from tensift.hic.read.source import Source, Target
from tensift.hic.settings import PreprocessSettings, ReadSettings
from tensift.parallel import thread_map
from tensift.progress import track
from tensift.settings import checked, from_keywords, with_settings

# With this many files for each part, parts share out files without opening the others'.
FILES_PER_PART = 10

Location = str | PathLike[str]


@with_settings(ReadSettings, PreprocessSettings, min_contacts=0)
def read_contacts(paths: Location | Iterable[Location], **settings: Any) -> Contacts:
    """Read single-cell Hi-C contacts. Unlike the command, this keeps every cell by default.

    Args:
        paths: One or more contact files, cooler URIs or folders of them, or a sample sheet.
        **settings
    Returns:
        The cells as `Contacts`, ready for `ZITS`.
    """
    settings = from_keywords(settings, ReadSettings, PreprocessSettings)
    locations = [paths] if isinstance(paths, str | PathLike) else paths
    reading = checked(ReadSettings, settings | {"input": [fspath(path) for path in locations]})
    preprocessing = checked(PreprocessSettings, {"min_contacts": 0} | settings)
    return preprocess(read_share(reading), preprocessing).contacts


def read_share(settings: ReadSettings, part: int = 0, parts: int = 1) -> Contacts:
    """One of `parts` contiguous shares of the cells, counted from 0. A share may be empty."""
    sources, notes = _open_share(settings, part, parts)
    if not sources:
        return replace(Contacts.from_cells(Bins.fixed({}, 1), []), notes=tuple(notes))
    target = _target(sources, settings)
    annotations: dict[str, dict[str, str]] = {}
    contacts = Contacts.from_cells(target.bins, _cells(sources, target, annotations))
    check_distinct(contacts.cells)
    dropped: Counter[str] = Counter()
    for source in sources:
        dropped.update(source.dropped)
    if not settings.chrom_sizes and target.bins.estimated:
        notes.append(
            "The input states no chromosome sizes, so each chromosome ends with its last contact. "
            "Give --chrom-sizes to get the true ends, and a check of the assembly."
        )
    return replace(contacts, dropped=dict(+dropped), notes=tuple(notes), annotations=annotations)


def _open_share(settings: ReadSettings, part: int, parts: int) -> tuple[list[Source], list[str]]:
    def share(count: int) -> slice:
        return slice(count * part // parts, count * (part + 1) // parts)

    files = contact_files(settings)
    by_file = len(files) >= FILES_PER_PART * parts
    sources, notes = _open_all(files[share(len(files))] if by_file else files, settings)
    names = [name for source in sources for name in source.names]
    check_cell_count(len(names))
    check_distinct([name for name in names if name is not None])
    if not by_file:
        own, first = share(len(names)), 0
        for source in sources:
            cells = len(source.names)
            source.keep(slice(max(own.start - first, 0), max(own.stop - first, 0)))
            first += cells
    return [source for source in sources if source.names], notes


def _open_all(files: Sequence[InputFile], settings: ReadSettings) -> tuple[list[Source], list[str]]:
    sources: list[Source] = []
    others: list[tuple[InputFile, InputError]] = []
    listed = {file.cell_name() for file in files if not file.is_unlisted}
    for file in track(files, "Checking files", len(files)):
        try:
            # Such a file is more likely an index or a copy of that cell than a cell of its own.
            if file.is_unlisted and (not file.path.is_file() or file.path.stem in listed):
                raise NotContactsError(f"{file.path} is no contact file.")
            source = _open(file, settings)
            if file.is_unlisted and not any(
                own.lengths or own.resolution for own in source.genomes()
            ):
                raise NotContactsError(f"{file.path} holds no contacts.")
            sources.append(source)
        except InputError as error:
            if not (
                file.is_unlisted or (file.may_be_other and isinstance(error, NotContactsError))
            ):
                raise
            others.append((file, error))
    # A folder may hold a few notes and tables. More are cells, in a layout that we must be told.
    tables = [error for file, error in others if not file.is_unlisted]
    if others and (not sources or len(tables) > 5):
        raise tables[0] if tables else others[0][1]
    names = listing(file.path.name for file, _ in others)
    notes = [
        f"These files in the folder are no cells in a known format, and were not read: {names}."
    ] * bool(others)
    return sources, notes + list(dict.fromkeys(note for source in sources for note in source.notes))


def _open(file: InputFile, settings: ReadSettings) -> Source:
    """Each reader's library is loaded only if it is needed."""
    if file.format == "cooler":
        return CoolerSource(file, settings)
    if file.format == "hic":
        from tensift.hic.read.juicer import JuicerSource

        return JuicerSource(file, settings)
    from tensift.hic.read.contact_list import ListSource

    return ListSource(file, settings)


def _target(sources: Sequence[Source], settings: ReadSettings) -> Target:
    sizes = read_chrom_sizes(settings.chrom_sizes) if settings.chrom_sizes else None
    surveyed = track(sources, "Checking chromosomes", len(sources))
    genomes = [genome for source in surveyed for genome in source.genomes()]
    bins = common_bins(genomes, settings.resolution, sizes)
    blacklist = Blacklist(settings.blacklist, bins) if settings.blacklist and len(bins) else None
    return Target(bins, settings, blacklist)


def _cells(
    sources: Sequence[Source], target: Target, annotations: dict[str, dict[str, str]]
) -> Iterator[Cell]:
    def annotated(source: Source, cells: Iterable[Cell]) -> Iterator[Cell]:
        for cell in cells:
            for column, text in source.file.columns.items():
                annotations.setdefault(column, {})[cell.name] = text
            yield cell

    readings: Iterable[Iterable[Cell]] = (source.read(target) for source in sources)
    # Unzipping and parsing release the GIL, unlike HDF5. A file of many cells is streamed instead.
    if not any(source.file.format != "list" or None in source.names for source in sources):
        readings = thread_map(list, readings)
    cells = chain.from_iterable(map(annotated, sources, readings, strict=True))
    return track(cells, "Reading cells", sum(len(source.names) for source in sources))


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
