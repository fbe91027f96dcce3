"""Settings for reading and preprocessing single-cell Hi-C, and for what a run writes."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Annotated, Literal

from msgspec import Meta

from tensift.errors import InputError
from tensift.settings import FILE

BasePairs = Annotated[int, Meta(ge=1)]


@dataclass(kw_only=True, eq=False, repr=False)
class ReadSettings:
    input: Annotated[
        tuple[str, ...],
        FILE,
        Meta(description="Contact files, cooler URIs, folders of them, or a sample sheet."),
    ] = ()
    resolution: Annotated[
        Annotated[int, Meta(ge=1, le=1_000_000_000)] | None,
        Meta(description="Bin width in bp. Default: the input's if 100 kb or more, else 1 Mb."),
    ] = None
    chrom_sizes: Annotated[
        str | None,
        FILE,
        Meta(description="Table of chromosome names and lengths, for files that state none."),
    ] = None
    layout: Annotated[
        Literal["pairs", "schicluster", "bandnorm", "dipc", "higashi"] | None,
        Meta(description="Layout of contact lists. Default: recognised from their first lines."),
    ] = None
    columns: Annotated[
        tuple[str | int, ...],
        Meta(
            description="Your own layout: the columns of chrom1, pos1, chrom2, pos2 and, if there "
            "is one, count, by name or by number from 1."
        ),
    ] = ()
    barcode: Annotated[
        str | int | None,
        Meta(description="Column that tells the cells of one file apart, by name or number."),
    ] = None
    first_position: Annotated[
        Annotated[int, Meta(ge=0, le=1)] | None,
        Meta(description="Whether a contact list counts from 0 or 1. Default: by its layout."),
    ] = None
    blacklist: Annotated[
        str | None,
        FILE,
        Meta(description="BED file of regions whose contacts are dropped."),
    ] = None
    drop_duplicates: Annotated[
        bool,
        Meta(description="Count a cell's contacts between the same two positions once."),
    ] = False
    min_distance: Annotated[
        int,
        Meta(ge=0, description="Drop contacts within a chromosome that span fewer bp than this."),
    ] = 0


@dataclass(kw_only=True, eq=False, repr=False)
class PreprocessSettings:
    chroms: Annotated[
        tuple[str | int, ...],
        Meta(
            description="Chromosomes to keep; the rest are dropped. Default: keep all, and model "
            "the autosomes."
        ),
    ] = ()
    model_x: Annotated[
        bool,
        Meta(description="Model X (or Z) too. Cells of both sexes may then cluster by sex."),
    ] = False
    min_coverage: Annotated[
        float,
        Meta(
            ge=0,
            lt=1,
            description="A bin with at most this share of its chromosome's median coverage is "
            "unmappable.",
        ),
    ] = 0.1
    min_contacts: Annotated[
        int,
        Meta(ge=0, description="Set aside cells with fewer usable contacts than this."),
    ] = 20


@dataclass(kw_only=True, eq=False, repr=False)
class MetadataSettings:
    cells: Annotated[
        str | None,
        FILE,
        Meta(description="Table of your own columns for each cell, joined by its `cell` column."),
    ] = None
    batch: Annotated[
        str | None,
        Meta(description="Column that holds each cell's batch, which the fit corrects for."),
    ] = None
    groups: Annotated[
        str | None,
        Meta(description="Column whose groups get pooled maps, such as your own cell types."),
    ] = None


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
