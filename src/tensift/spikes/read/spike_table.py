"""A table with a row for each spike: its unit and its time."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from tensift import tables
from tensift.errors import InputError, listing
from tensift.spikes.read.side_tables import ALIASES, stated_unit
from tensift.spikes.read.source import Source, check_size, grouped_units, label_faults, unit_names
from tensift.wording import natural_key

# Sorters often number the units anew in each of these.
SITES = ("area", "probe", "shank", "tetrode", "electrode", "channel", "session")
REQUIRED, OPTIONAL = ("unit_id", "time"), (*SITES, "trial")


def read_spike_table(path: Path) -> Source:
    code_of: dict[str, int] = {}
    sites: dict[str, dict[str, str]] = {site: {} for site in SITES}
    owners, times, trial_starts, firsts = [], [], [], []
    for chunk in _parquet_chunks(path) if tables.is_parquet(path) else _text_chunks(path):
        codes, distinct = pd.factorize(chunk["unit_id"], use_na_sentinel=False)
        names = ["" if pd.isna(name) else str(name) for name in distinct]
        if "" in names:
            row = chunk.index[codes == names.index("")][0]
            raise InputError(f"{path}, row {row}: the spike has no unit.")
        known = np.array([code_of.setdefault(name, len(code_of)) for name in names], np.int32)
        owners.append(known[codes])
        firsts.append(chunk.iloc[np.unique(codes, return_index=True)[1]].astype(str))
        times.append(chunk["time"].to_numpy(np.float64, na_value=np.nan))
        check_size(sum(map(len, times)), path)
        for site in SITES:
            if site in chunk:
                _note_sites(chunk, site, sites[site], path)
        if "trial" in chunk:
            trial_starts.append(chunk.groupby("trial", observed=True)["time"].agg(["min", "max"]))
    if trial_starts:
        _check_one_clock(pd.concat(trial_starts), path)
    typed = sorted(code_of, key=natural_key)
    rank = np.argsort([code_of[name] for name in typed]).astype(np.int32)
    units = grouped_units(unit_names(typed), rank[np.concatenate(owners)], np.concatenate(times))
    areas = (sites["area"].get(name, "") for name in typed)
    units.areas = dict(zip(units.names, areas, strict=True))
    described = pd.concat(firsts).drop_duplicates("unit_id").set_index("unit_id").reindex(typed)
    units.faults = label_faults(units.names, described.to_dict("list"))
    units.time_unit = stated_unit(chunk.attrs["headers"]["time"]) or "s"
    lines = chunk.attrs.get("titles")
    return Source(
        units,
        notes=[f"Passed over these lines, as titles or totals: {listing(lines, 10)}."]
        if lines
        else [],
    )


def _text_chunks(path: Path) -> Iterator[pd.DataFrame]:
    for chunk in tables.read_chunks(path, required=REQUIRED, optional=OPTIONAL, aliases=ALIASES):
        chunk["time"] = tables.numbers(chunk, "time", path, gaps=True)
        yield chunk


def _parquet_chunks(path: Path) -> Iterator[pd.DataFrame]:
    """Parquet's numbers are typed, so they need not pass through text."""
    from pyarrow import parquet

    with tables.reading_errors(path):
        file = parquet.ParquetFile(path)
        check_size(file.metadata.num_rows, path)
        typed = file.schema_arrow.names
        headers = dict(
            zip(tables.name_columns(path, typed, REQUIRED, OPTIONAL, ALIASES), typed, strict=True)
        )
        kinds = file.schema_arrow.types
        texts = [name for name, kind in zip(headers, kinds, strict=True) if "string" in str(kind)]
        wanted = [name for name in headers if name in (*REQUIRED, *OPTIONAL, *texts)]
        if not file.metadata.num_rows:
            raise InputError(f"{path} has no rows.")
        rows = 0
        for batch in file.iter_batches(2**22, columns=[headers[name] for name in wanted]):
            chunk = pd.DataFrame({name: batch[headers[name]].to_pandas() for name in wanted})
            if chunk["time"].dtype.kind not in "iuf":
                raise InputError(f"In {path}, '{headers['time']}' must hold plain numbers.")
            chunk.index += rows + 1
            chunk.attrs["headers"] = headers
            rows += len(chunk)
            yield chunk


def _note_sites(chunk: pd.DataFrame, site: str, site_of: dict[str, str], path: Path) -> None:
    """Record each unit's area, channel or the like. An id in two would merge two neurons."""
    pairs = chunk[["unit_id", site]].dropna().drop_duplicates()
    for row, unit, place in pairs.itertuples():
        if str(place) and site_of.setdefault(str(unit), str(place)) != str(place):
            raise InputError(
                f"{path}, row {row}: the unit '{unit}' has both '{site_of[str(unit)]}' and "
                f"'{place}' in the column '{chunk.attrs['headers'][site]}'. If those are two "
                "neurons, give each its own id; if not, delete that column."
            )


def _check_one_clock(spans: pd.DataFrame, path: Path) -> None:
    """Times from each trial's own onset would lay all trials on top of each other."""
    spans = spans.groupby(level=0, observed=True).agg({"min": "min", "max": "max"})
    if (spans["max"] - spans["min"]).sum() > 1.9 * (spans["max"].max() - spans["min"].min()):
        raise InputError(
            f"In {path}, the times start anew in each trial. Add each trial's start to them, so "
            "that all are on one clock, and list the trials with --presentations. If they are on "
            "one clock already, delete the column of trials."
        )
