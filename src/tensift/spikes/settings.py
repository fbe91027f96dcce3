"""Settings for reading spikes and binary tables."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from tensift.settings import FILE

TimeUnit = Literal["s", "ms", "us", "samples"]
Positive = Annotated[float, Meta(gt=0, le=1e9)]


@dataclass(kw_only=True, eq=False, repr=False)
class ReadSettings:
    input: Annotated[
        str,
        FILE,
        Meta(
            description="An NWB file, a Kilosort or Phy folder, a table of spike times or a folder "
            "of tables, binned counts (.npz), or the id of an Allen session."
        ),
    ] = ""
    presentations: Annotated[
        str | None,
        FILE,
        Meta(description="Table of trials: `start_time`, `stop_time`, `stimulus` and parameters."),
    ] = None
    units: Annotated[
        str | None,
        FILE,
        Meta(description="Table of the units to use: `unit_id`, and `area` if known."),
    ] = None
    condition: Annotated[
        tuple[str, ...] | None,
        Meta(
            description="Columns of the trials that make up a condition, or `none`. By default, "
            "all but times and identifiers."
        ),
    ] = None
    intervals: Annotated[
        tuple[str, ...] | None,
        Meta(description="An NWB file's intervals tables to use as trials. By default, `trials`."),
    ] = None
    duration: Annotated[
        Positive | None,
        Meta(description="Seconds that each trial lasts, for events that have no stop time."),
    ] = None
    block: Annotated[
        Annotated[float, Meta(ge=0.01, le=1e9)] | None,
        Meta(
            description="Cut the trials into blocks of this many seconds. A recording without "
            "trials is always cut, by default into blocks of 2 s."
        ),
    ] = None
    time_unit: Annotated[
        TimeUnit | None,
        Meta(description="Unit of a table's spike times. By default, the header's, or seconds."),
    ] = None
    event_time_unit: Annotated[
        TimeUnit | None,
        Meta(description="Unit of the times in the presentation table, with the same default."),
    ] = None
    sample_rate: Annotated[
        Positive | None,
        Meta(description="Samples a second, for times in samples. By default, from `params.py`."),
    ] = None
    all_units: Annotated[
        bool,
        Meta(description="Keep units that fail Allen's quality filters or are not labelled good."),
    ] = False
    reader: Annotated[
        Literal["tensift", "allensdk"],
        Meta(description="`allensdk` reads an Allen session with allensdk, in its environment."),
    ] = "tensift"
    allen_cache: Annotated[
        str | None,
        FILE,
        Meta(
            description="Folder of Allen sessions, such as allensdk's cache, for an input that is "
            "an id. By default, `~/.cache/tensift`."
        ),
    ] = None
    download: Annotated[
        bool,
        Meta(description="Download the Allen session (about 2 GB) if that folder lacks it."),
    ] = False


@dataclass(kw_only=True, eq=False, repr=False)
class TableSettings:
    input: Annotated[
        str, FILE, Meta(description="A table with a row for each sample and two-valued columns.")
    ] = ""
    positive: Annotated[
        tuple[str, ...] | None,
        Meta(description="The value, or values, coded +1. By default, the larger or later one."),
    ] = None
    header: Annotated[
        Literal["auto", "yes", "no"],
        Meta(description="Whether the first row names the columns."),
    ] = "auto"
    ignore: Annotated[
        tuple[str, ...], Meta(description="Columns to leave out, such as dates or remarks.")
    ] = ()
