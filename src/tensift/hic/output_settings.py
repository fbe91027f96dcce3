"""Settings of what a Hi-C run writes: per-cell maps, and pooled maps with their features."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Annotated

from msgspec import Meta

from tensift.errors import InputError
from tensift.settings import FILE

BasePairs = Annotated[int, Meta(ge=1)]


@dataclass(kw_only=True, eq=False, repr=False)
class MapSettings:
    map_distance: Annotated[
        BasePairs | None,
        Meta(
            description="Longest distance, in bp, that per-cell maps impute and denoise. "
            "Default: 50 bins or 10 Mb, whichever is longer."
        ),
    ] = None
    map_limit: Annotated[
        Annotated[float, Meta(ge=0)],
        Meta(
            description="Size in GB above which per-cell maps are written only for "
            "`map_cells` or `map_regions`."
        ),
    ] = 10.0
    map_cells: Annotated[
        tuple[str, ...], Meta(description="Write per-cell maps for these cells only.")
    ] = ()
    map_regions: Annotated[
        tuple[str, ...],
        Meta(description="Impute and denoise only these regions, such as chr2 or chr2:10M-35M."),
    ] = ()


@dataclass(kw_only=True, eq=False, repr=False)
class FeatureSettings:
    features: Annotated[
        bool | None,
        Meta(
            description="Compute compartments, insulation and their differences from pooled maps. "
            "Default: whenever maps are pooled and cooltools is installed."
        ),
    ] = None
    phasing_track: Annotated[
        str | None,
        Meta(description="A bedGraph that is higher in compartment A, such as GC content."),
        FILE,
    ] = None
    insulation_window: Annotated[
        BasePairs | None,
        Meta(description="Window of the insulation score, in bp. Default: 10 pooled bins."),
    ] = None


@dataclass(kw_only=True, eq=False, repr=False)
class PoolSettings(FeatureSettings):
    pool: Annotated[
        bool,
        Meta(description="Write a pooled, balanced map for each cluster, or each of `groups`."),
    ] = False
    pool_resolution: Annotated[
        BasePairs | None,
        Meta(description="Finest bin size of pooled maps, in bp. Default: that of the fit."),
    ] = None

    def wants_pooling(self, groups: str | None) -> bool:
        return bool(self.pool or self.pool_resolution or groups) or self._asks_for_features()

    def wants_features(self, groups: str | None) -> bool:
        installed = find_spec("cooltools") is not None
        if self._asks_for_features() and not installed:
            raise InputError(
                "Compartments and insulation need cooltools. Install Tensift with its extra, "
                "`tensift[cooltools]`; in a checkout, run `uv sync --extra cooltools`."
            )
        return installed and self.features is not False and self.wants_pooling(groups)

    def _asks_for_features(self) -> bool:
        if self.features is None:
            return bool(self.phasing_track or self.insulation_window)
        return self.features
