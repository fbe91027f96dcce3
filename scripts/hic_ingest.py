"""Read one share of the cells from the user's contact files."""

from dataclasses import replace
from pathlib import Path

from tensift.hic.read.contacts import read_share
from tensift.hic.reuse import saved_bins
from tensift.hic.settings import ReadSettings


def main(
    contacts: Path, settings: ReadSettings, part: int, parts: int, model: str | None = None
) -> None:
    if model and not settings.resolution:
        settings = replace(settings, resolution=saved_bins(model).resolution or None)
    read_share(settings, part, parts).save(contacts)
