"""Check the user's table against the cells, before the fit."""

import json
from pathlib import Path

from tensift.containers.contacts import Contacts
from tensift.hic.read.metadata import cell_metadata
from tensift.hic.settings import MetadataSettings


def main(contacts: Path, metadata: Path, settings: MetadataSettings) -> None:
    metadata.write_text(json.dumps(cell_metadata(Contacts.load(contacts), settings)))
