"""Settings for reading spikes, and for turning them into rows of ±1."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from tensift.settings import FILE, MethodSettings, SeedSettings

TimeUnit = Literal["s", "ms", "us", "samples"]
Positive = Annotated[float, Meta(gt=0, le=1e9)]
DEFAULT_MIN_ACTIVE = {"default": 0.02, "paper": 0.25}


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
class PreprocessSettings(MethodSettings, SeedSettings):
    stimulus: Annotated[
        tuple[str, ...], Meta(description="Stimuli to analyse, each on its own. All if unset.")
    ] = ()
    areas: Annotated[
        tuple[str, ...], Meta(description="Keep only the units of these brain areas. All if unset.")
    ] = ()
    window: Annotated[
        tuple[float, float] | None,
        Meta(
            description="Start and stop of the time analysed, in seconds from each presentation's "
            "onset. The whole presentation if unset."
        ),
    ] = None
    bin: Annotated[float, Meta(gt=0, description="Width of a time bin, in seconds.")] = 0.01
    min_active: Annotated[
        Annotated[float, Meta(ge=0, le=1)] | None,
        Meta(
            description="Keep units that spike in at least this share of a stimulus's bins. "
            "If unset, 0.02 (0.25 for `paper`)."
        ),
    ] = None
    coding: Annotated[
        Literal["derivative", "spike"],
        Meta(
            description="What +1 means: the smoothed rate is rising (`derivative`), or the bin "
            "holds a spike (`spike`)."
        ),
    ] = "derivative"
    smoothing: Annotated[
        float,
        Meta(
            ge=0,
            description="Standard deviation of the Gaussian smoother of the `derivative` coding, "
            "in seconds.",
        ),
    ] = 0.016
    sample: Annotated[
        Literal["bin", "presentation"],
        Meta(
            description="What one row is: a time bin of a presentation, or a presentation at one "
            "fixed bin, with the derivative taken between successive presentations."
        ),
    ] = "bin"
    sample_time: Annotated[
        float | None,
        Meta(
            description="For `sample: presentation`: the time of the fixed bin, in seconds from "
            "onset. The middle of the window if unset."
        ),
    ] = None
    thin: Annotated[
        Annotated[int, Meta(ge=1)] | None,
        Meta(
            description="Keep one row in this many. If unset, one time bin for each `smoothing` of "
            "the `derivative` coding; `paper` keeps one in 3, except for flashes."
        ),
    ] = None
    shared_spikes: Annotated[
        float,
        Meta(
            gt=0,
            description="Two units share spikes through a sorting fault if, beyond chance, this "
            "share of the smaller one's spikes lies within 0.5 ms of the other's. Above 1, no "
            "units are checked.",
        ),
    ] = 0.3

    @property
    def least_active(self) -> float:
        return DEFAULT_MIN_ACTIVE[self.method] if self.min_active is None else self.min_active
