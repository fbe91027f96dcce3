"""Settings for reading and preprocessing single-cell Hi-C."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from tensift.settings import FILE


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
