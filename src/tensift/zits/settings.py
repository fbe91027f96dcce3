"""The settings of a ZITS fit."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from tensift.settings import MethodSettings, SeedSettings

Count = Annotated[int, Meta(ge=1)]


@dataclass(kw_only=True, eq=False, repr=False)
class ZitsSettings(MethodSettings, SeedSettings):
    n_clusters: Annotated[
        Count | None,
        Meta(
            description="Number of clusters of cells; chosen from the data if not given.",
            extra={"option": "clusters"},
        ),
    ] = None
    rank: Annotated[
        Count | None,
        Meta(
            description="Columns of the cell embedding, chosen from the data if not given. "
            "For `paper`, columns L of the locus embedding (4)."
        ),
    ] = None
    smoothing: Annotated[bool, Meta(description="Smooth along the chromosome.")] = True
    zero_inflation: Annotated[bool, Meta(description="Allow for false zeros.")] = True
    n_basis: Annotated[
        Count | None,
        Meta(description="`paper` only: basis functions Q (a third of a chromosome's bins)."),
    ] = None
    basis: Annotated[
        Literal["spline", "cosine"], Meta(description="`paper` only: the kind of basis function.")
    ] = "spline"
    locus_embedding: Annotated[
        Literal["shared", "per_cluster"],
        Meta(description="`paper` only: one locus embedding for all clusters, or one for each."),
    ] = "shared"
