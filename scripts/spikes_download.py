"""Download an Allen session. The file goes to the cache, where a killed job can resume it."""

from pathlib import Path

from tensift.spikes.read.download import fetch_session
from tensift.spikes.settings import ReadSettings


def main(receipt: Path, settings: ReadSettings) -> None:
    session = fetch_session(int(Path(settings.input).name), settings.allen_cache)
    receipt.write_text(f"{session}\n", encoding="utf-8")
