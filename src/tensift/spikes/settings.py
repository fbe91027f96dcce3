"""Settings for reading spikes, and for turning them into rows of ±1."""

from dataclasses import dataclass, replace
from math import ceil
from typing import Annotated, Literal, Self

from msgspec import Meta

from tensift.settings import FILE, File, MethodSettings, SeedSettings

TimeUnit = Literal["s", "ms", "us", "samples"]
Positive = Annotated[float, Meta(gt=0, le=1e9)]
PAPER_ACTIVE = 0.25
USUAL_BIN = 0.01


@dataclass(kw_only=True, eq=False, repr=False)
class ReadSettings:
    input: Annotated[str, FILE] = ""
    """An NWB file, a Kilosort, Phy or ALF folder, a table of spike times or a folder of tables,
    binned counts (.npz), or the id of an Allen session. Several, or a pattern such as
    `sessions/*.nwb`, make a study with a data set for each."""
    presentations: File = None
    """Table of trials: `start_time`, `stop_time`, `stimulus` and parameters."""
    units: File = None
    """Table of the units to use: `unit_id`, and `area` if known."""
    condition: tuple[str, ...] | None = None
    """Columns of the trials that make up a condition, or `none`. By default, those that were
    set by design or that the spikes follow, as long as each condition keeps its repeats."""
    groups: str | None = None
    """Column of the trials whose values are compared. By default, the stimulus."""
    align: str | None = None
    """Column of the trials that holds the stimulus's onset, or `start_time`. By default, one whose
    name and times say so."""
    intervals: tuple[str, ...] | None = None
    """An NWB file's intervals tables to use as trials. By default, `trials`."""
    duration: Positive | None = None
    """Seconds that each trial lasts, for events that have no stop time."""
    block: Annotated[float, Meta(ge=0.01, le=1e9)] | None = None
    """Cut the trials into blocks of this many seconds. A recording without trials is always cut, by
    default into blocks of 2 s."""
    time_unit: TimeUnit | None = None
    """Unit of a table's spike times. By default, the header's, or seconds."""
    event_time_unit: TimeUnit | None = None
    """Unit of the times in the presentation table, with the same default."""
    sample_rate: Positive | None = None
    """Samples a second, for times in samples. By default, from `params.py`."""
    all_units: bool = False
    """Keep units that fail Allen's quality filters or are not labelled good."""
    reader: Literal["tensift", "allensdk"] = "tensift"
    """`allensdk` reads an Allen session with allensdk, in its environment."""
    allen_cache: File = None
    """Folder of Allen sessions, such as allensdk's cache, for an input that is an id. By default,
    `~/.cache/tensift`."""
    download: bool = False
    """Download the Allen session (about 2 GB) if that folder lacks it."""


@dataclass(kw_only=True, eq=False, repr=False)
class UnitSettings:
    areas: tuple[str, ...] = ()
    """Keep only the units of these brain areas, with their layers, or of divisions such as
    `thalamus`. All if unset."""
    shared_spikes: Annotated[float, Meta(gt=0)] = 0.3
    """Two units share spikes through a sorting fault if, beyond chance, this share of the smaller
    one's spikes lies within 0.5 ms of the other's. Above 1, hyperedges are checked for no
    fault of spike sorting."""


@dataclass(kw_only=True, eq=False, repr=False)
class DirectedSettings:
    connections: bool = True
    """Seek directed connections, if spike times are finer than 2 ms."""


@dataclass(kw_only=True, eq=False, repr=False)
class PreprocessSettings(UnitSettings, MethodSettings, SeedSettings):
    stimulus: tuple[str, ...] = ()
    """Stimuli to analyse, each on its own. All if unset."""
    window: tuple[float, float] | None = None
    """Start and stop of the time analysed, in seconds from each presentation's onset. The whole
    presentation if unset."""
    bin: Annotated[float, Meta(gt=0)] = USUAL_BIN
    """Width of a time bin, in seconds. Counts that cannot make the default use the next wider bins
    that they can."""
    min_rate: Annotated[float, Meta(ge=0)] = 2.0
    """Keep units with at least this many spikes a second during a stimulus."""
    min_active: Annotated[float, Meta(ge=0, le=1)] | None = None
    """Instead, keep units that spike in at least this share of the bins. For `paper`, 0.25."""
    coding: Literal["spike", "derivative"] | None = None
    """What +1 means: the bin holds a spike (`spike`), or the smoothed rate is rising
    (`derivative`). If unset, `spike`, and `derivative` for `paper`."""
    timescale: Annotated[float, Meta(ge=0, le=1e9)] = 0.05
    """With `spike` coding, each unit's activity in windows of this many seconds (and at least 3
    bins) is taken as given, so that only faster coordination is reported. 0 turns that off."""
    smoothing: Annotated[float, Meta(ge=0)] = 0.016
    """Standard deviation of the Gaussian smoother of the `derivative` coding, in seconds."""
    sample: Literal["bin", "presentation"] = "bin"
    """What one row is: a time bin of a presentation, or a presentation at one fixed bin, with the
    derivative taken between successive presentations."""
    sample_time: float | None = None
    """For `sample: presentation`: the time of the fixed bin, in seconds from onset. The middle of
    the window if unset."""
    thin: Annotated[int, Meta(ge=1)] | None = None
    """Keep one row in this many. If unset, one time bin for each `smoothing` of the `derivative`
    coding; `paper` keeps one in 3, except for flashes."""

    def for_counts_in(self, step: float) -> Self:
        """`step` is the width of the input's own bins, or 0 for spike times."""
        if not step or self.bin != USUAL_BIN:
            return self
        return replace(self, bin=round(step * ceil(USUAL_BIN / step - 1e-4), 9))

    @property
    def least_active(self) -> float | None:
        """The share of bins that decides which units are kept, unless their rate does."""
        return (
            PAPER_ACTIVE if self.method == "paper" and self.min_active is None else self.min_active
        )

    @property
    def codes_spikes(self) -> bool:
        return self.coding == "spike" or (self.coding is None and self.method == "default")
