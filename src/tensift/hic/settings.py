"""Settings for reading and preprocessing single-cell Hi-C, and for what a run writes."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from tensift.errors import InputError
from tensift.settings import FILE, File
from tensift.zits.settings import MOST_DEPTH_FACTOR

BasePairs = Annotated[int, Meta(ge=1)]

WINDOW_BINS, LEAST_WINDOW_BINS, MOST_WINDOW_BINS = 10, 3, 50


@dataclass(kw_only=True, eq=False, repr=False)
class ReadSettings:
    input: Annotated[tuple[str, ...], FILE] = ()
    """Contact files, cooler URIs, folders of them, or a sample sheet."""
    resolution: Annotated[int, Meta(ge=1, le=1_000_000_000)] | None = None
    """Bin width in bp. Default: the input's if 100 kb or more, else 1 Mb."""
    chrom_sizes: File = None
    """Table of chromosome names and lengths, for files that state none."""
    layout: Literal["pairs", "schicluster", "bandnorm", "dipc", "higashi"] | None = None
    """Layout of contact lists. Default: recognised from their first lines."""
    columns: tuple[str | int, ...] = ()
    """Your own layout: the columns of chrom1, pos1, chrom2, pos2 and, if there is one, count, by
    name or by number from 1."""
    barcode: str | int | None = None
    """Column that tells the cells of one file apart, by name or number."""
    first_position: Annotated[int, Meta(ge=0, le=1)] | None = None
    """Whether a contact list counts from 0 or 1. Default: by its layout."""
    blacklist: File = None
    """BED file of regions whose contacts are dropped."""
    drop_duplicates: bool = False
    """Count a cell's contacts between the same two positions once."""
    min_distance: Annotated[int, Meta(ge=0)] = 0
    """Drop contacts within a chromosome that span fewer bp than this."""


@dataclass(kw_only=True, eq=False, repr=False)
class PreprocessSettings:
    chroms: tuple[str | int, ...] = ()
    """Chromosomes to keep; the rest are dropped. Default: keep all, and model the autosomes."""
    model_x: bool = False
    """Model X (or Z) too. Cells of both sexes may then cluster by sex."""
    min_coverage: Annotated[float, Meta(ge=0, lt=1)] = 0.1
    """A bin with at most this share of its chromosome's median coverage is unmappable."""
    min_contacts: Annotated[int, Meta(ge=0)] = 20
    """Set aside cells with fewer usable contacts than this."""


@dataclass(kw_only=True, eq=False, repr=False)
class MetadataSettings:
    cells: File = None
    """Table of your own columns for each cell, joined by its `cell` column."""
    batch: str | None = None
    """Column that holds each cell's batch, which the fit corrects for."""
    groups: str | None = None
    """Column whose groups are compared and pooled, such as your own cell types. Default: the
    clusters are compared."""
    contrast: tuple[str, str] | None = None
    """Compare only these two groups, rather than each with the rest."""
    sample: str | None = None
    """Column of each cell's animal or donor. These are then the replicates, and not the cells."""


@dataclass(kw_only=True, eq=False, repr=False)
class GeneSettings:
    genes: File = None
    """Genes as GTF, GFF3, BED, or a table with the columns chrom, start, end and gene."""
    markers: File = None
    """Table with the columns cell_type and gene, by which clusters are named. Needs `genes`."""


@dataclass(kw_only=True, eq=False, repr=False)
class ReuseSettings:
    model: File = None
    """A `model.npz` of an earlier run. The cells are placed in its clusters, with no new fit."""


@dataclass(kw_only=True, eq=False, repr=False)
class MapSettings:
    depth_factor: Annotated[float, Meta(ge=1, le=MOST_DEPTH_FACTOR)] | None = None
    """A zero is false if it would be a contact with no masking, at this many times the depth.
    Default: 10, or 1 for `paper`, which is the paper's rule."""
    map_distance: BasePairs | None = None
    """Longest distance, in bp, that per-cell maps impute and denoise. Default: 50 bins or 10 Mb,
    whichever is longer."""
    map_limit: Annotated[float, Meta(ge=0)] = 10.0
    """Size in GB above which per-cell maps are written only for `map_cells` or `map_regions`."""
    map_cells: tuple[str, ...] = ()
    """Write per-cell maps for these cells only."""
    map_regions: tuple[str, ...] = ()
    """Impute and denoise only these regions, such as chr2 or chr2:10M-35M."""


@dataclass(kw_only=True, eq=False, repr=False)
class FeatureSettings:
    features: bool | None = None
    """Score compartments and insulation, and test their differences. Default: yes. If given as
    true, maps are pooled too."""
    phasing_track: File = None
    """A bedGraph that is higher in compartment A, such as GC content."""
    insulation_window: BasePairs | None = None
    """Window of the insulation score, in bp. Default: 10 bins."""

    def window_at(self, resolution: int) -> int:
        """The insulation window in pooled bins."""
        if self.insulation_window is None:
            return WINDOW_BINS
        bins, rest = divmod(self.insulation_window, resolution)
        if rest or not LEAST_WINDOW_BINS <= bins <= MOST_WINDOW_BINS:
            raise InputError(
                f"The insulation window of {self.insulation_window:,} bp must be "
                f"{LEAST_WINDOW_BINS} to {MOST_WINDOW_BINS} whole pooled bins of {resolution:,} "
                "bp. Change it, or the pooled resolution."
            )
        return bins


@dataclass(kw_only=True, eq=False, repr=False)
class PoolSettings(FeatureSettings):
    pool: bool = False
    """Write a pooled, balanced map for each cluster, or each of `groups`."""
    pool_resolution: BasePairs | None = None
    """Finest bin size of pooled maps, in bp. Default: that of the fit."""

    def wants_pooling(self, groups: str | None) -> bool:
        return bool(self.pool or self.pool_resolution or groups) or self._asks_for_features()

    def _asks_for_features(self) -> bool:
        if self.features is None:
            return bool(self.phasing_track or self.insulation_window)
        return self.features
