"""Join the shares, choose chromosomes, bins and cells, and record what became of each contact."""

from pathlib import Path

from tensift.containers.contacts import Contacts
from tensift.hic.preprocess import preprocess
from tensift.hic.read.contacts import merge
from tensift.hic.reuse import saved_bins
from tensift.hic.settings import PreprocessSettings
from tensift.results import write_table


def main(
    parts: list[Path],
    contacts: Path,
    set_aside: Path,
    ingest: Path,
    settings: PreprocessSettings,
    model: str | None = None,
) -> None:
    cells = merge([Contacts.load(part) for part in parts])
    result = preprocess(cells, settings, saved_bins(model) if model else None)
    result.contacts.save(contacts)
    write_table(set_aside, result.set_aside)
    write_table(ingest, result.ingest)
