"""Settings that turn spike times into rows of ±1."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from tensift.settings import MethodSettings, SeedSettings

DEFAULT_MIN_ACTIVE = {"default": 0.02, "paper": 0.25}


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
