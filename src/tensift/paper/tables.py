"""The table behind each figure: replicates reduced to a mean and an error bar, written and read."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import pandas as pd

from tensift import significance
from tensift.paper.replicates import Row
from tensift.results import write_table

USERS_TEXT = ("cell", "label", "area")
_OF_A_REPLICATE = ("table", "task", "value", "out_of")


def summarise(rows: Iterable[Row], table: str) -> list[Row]:
    """One row for each setting and measure, with `mean`, `low`, `high` and `count`.

    Shares get a 95% Wilson interval over `count` trials; other means get ± one standard error over
    `count` replicates.
    """
    groups = defaultdict(list)
    for row in rows:
        if row["table"] == table:
            groups[tuple(item for item in row.items() if item[0] not in _OF_A_REPLICATE)].append(
                row
            )
    return [dict(labels) | _estimate(group) for labels, group in groups.items()]


def write_rows(rows: list[Row], path: Path, columns: Iterable[str] = ()) -> None:
    names = dict.fromkeys([*columns, *(name for row in rows for name in row)])
    write_table(path, {name: [row.get(name) for row in rows] for name in names})


def read_rows(path: Path) -> pd.DataFrame:
    """A table that `write_rows` wrote. Users' names stay text, as typed."""
    text = dict.fromkeys(USERS_TEXT, str)
    return pd.read_csv(path, sep="\t", dtype=text, keep_default_na=False, na_values=[""])


def select(table: pd.DataFrame, **values: object) -> pd.DataFrame:
    """The rows that have these values in these columns."""
    return table[np.all([table[name] == value for name, value in values.items()], axis=0)]


def wilson(successes: float, trials: float) -> Row:
    if not trials:
        return {"mean": np.nan, "low": np.nan, "high": np.nan, "count": 0}
    share = successes / trials
    low, high = map(float, significance.wilson(share, trials))
    return {"mean": share, "low": low, "high": high, "count": trials}


def _estimate(group: list[Row]) -> Row:
    values = np.array([row["value"] for row in group])
    if "out_of" in group[0]:
        return wilson(values.sum(), sum(row["out_of"] for row in group))
    mean = values.mean()
    error = values.std(ddof=1) / np.sqrt(len(values)) if len(values) > 1 else 0.0
    return {"mean": mean, "low": mean - error, "high": mean + error, "count": len(values)}
