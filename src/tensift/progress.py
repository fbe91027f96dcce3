"""Progress of long loops: a bar in a terminal, and lines in a job's log for the command to show."""

import os
import sys
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")

# The lines of a job's log that the command reads.
STARTED, ADVANCED, FINISHED, FAILED = "started: ", "progress: ", "finished", "error: "
log_lines = False


def track(items: Iterable[Item], label: str, total: int) -> Iterator[Item]:
    """Yield `items`, reporting how far the loop is once it has taken a moment."""
    if not log_lines:
        from tqdm import tqdm

        yield from tqdm(items, desc=label, total=total, disable=None, delay=1, leave=False)
        return
    last_report = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        if time.monotonic() - last_report > 0.5:
            last_report = time.monotonic()
            print(f"{ADVANCED}{done}/{total} {label}", file=sys.stderr, flush=True)


def cause_of_failure(logs: Path) -> str:
    """The latest error in a folder of jobs' logs."""
    texts = (
        log.read_text(errors="replace") for log in sorted(logs.glob("*.log"), key=os.path.getmtime)
    )
    causes = [line for text in texts for line in text.splitlines() if line.startswith(FAILED)]
    return causes[-1].removeprefix(FAILED) if causes else "It was stopped before it finished."
