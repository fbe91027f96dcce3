"""The settings of a ZITS fit."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from tensift.settings import MethodSettings, SeedSettings

DEPTH_FACTOR, MOST_DEPTH_FACTOR = 10.0, 100
Count = Annotated[int, Meta(ge=1)]


@dataclass(kw_only=True, eq=False, repr=False)
class ZitsSettings(MethodSettings, SeedSettings):
    n_clusters: Annotated[Count | None, Meta(extra={"option": "clusters"})] = None
    """Number of clusters of cells; chosen from the data if not given."""
    rank: Count | None = None
    """Columns of the cell embedding, chosen from the data if not given. For `paper`, columns L of
    the locus embedding (4)."""
    smoothing: bool = True
    """Smooth along the chromosome."""
    zero_inflation: bool = True
    """Allow for dropout: contacts that are masked, whatever the depth."""
    n_basis: Count | None = None
    """`paper` only: basis functions Q (a third of a chromosome's bins)."""
    basis: Literal["spline", "cosine"] = "spline"
    """`paper` only: the kind of basis function."""
    locus_embedding: Literal["shared", "per_cluster"] = "shared"
    """`paper` only: one locus embedding for all clusters, or one for each."""
