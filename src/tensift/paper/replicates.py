"""Simulated experiments as seeded replicates, which any number of jobs can share."""

import json
import zlib
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from tensift.progress import track

Row = dict[str, Any]


@dataclass(frozen=True)
class Experiment:
    """`run(rng, **case)` is one replicate of a case. It yields rows with `measure` and `value`.

    A share of trials has the number of successes as its `value`, and that of trials as `out_of`.
    """

    table: str
    run: Callable[..., Iterable[Row]]
    cases: Sequence[Row]
    replicates: int


def run_share(
    experiments: Sequence[Experiment], seed: int | None, part: int, parts: int
) -> list[Row]:
    """Every `parts`-th replicate, from the `part`-th on. No seed depends on the split."""
    tasks = [
        (experiment, case, replicate)
        for experiment in experiments
        for case in experiment.cases
        for replicate in range(experiment.replicates)
    ]
    share = list(enumerate(tasks))[part::parts]
    rows = []
    for task, (experiment, case, replicate) in track(share, "Replicates", len(share)):
        # Cases share a replicate's seed, so that chance moves a whole curve and not its shape.
        label = zlib.crc32(experiment.table.encode())
        rng = np.random.default_rng(None if seed is None else [seed, label, replicate])
        common = {"table": experiment.table, "task": task, **case}
        rows += [common | row for row in experiment.run(rng, **case)]
    return rows


def success(measure: str, happened: bool, **labels: Any) -> Row:
    return {**labels, "measure": measure, "value": int(happened), "out_of": 1}


def measured(measure: str, value: float, **labels: Any) -> Row:
    return {**labels, "measure": measure, "value": float(value)}


def save_rows(rows: list[Row], path: Path) -> None:
    path.write_text(json.dumps(rows))


def load_rows(paths: Iterable[Path]) -> list[Row]:
    """The rows of all shares, in the order of a run that was not split."""
    rows = [row for path in paths for row in json.loads(path.read_text())]
    return sorted(rows, key=lambda row: row["task"])
