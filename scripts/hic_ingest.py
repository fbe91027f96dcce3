"""Read one share of the cells from the user's contact files."""

from pathlib import Path

from tensift.hic.read.contacts import read_share
from tensift.hic.settings import ReadSettings


def main(contacts: Path, settings: ReadSettings, part: int, parts: int) -> None:
    read_share(settings, part, parts).save(contacts)
