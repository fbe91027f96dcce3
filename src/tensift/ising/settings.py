"""Settings of the fit of a tensor Ising model."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from tensift.settings import MethodSettings, SeedSettings

DEFAULT_ORDER = {"default": 3, "paper": 4}


@dataclass(kw_only=True, eq=False, repr=False)
class IsingSettings(MethodSettings, SeedSettings):
    order: Annotated[
        Annotated[int, Meta(ge=2, le=6)] | None,
        Meta(
            description="Most nodes in a hyperedge. The default method fits every order from 2 to "
            "this one (3 if unset); `paper` fits this order alone (4 if unset)."
        ),
    ] = None
    level: Annotated[
        float,
        Meta(gt=0, le=0.5, description="Error rate allowed, over all orders together."),
    ] = 0.05
    error_rate: Annotated[
        Literal["fwer", "fdr"],
        Meta(
            description="What `level` bounds: the chance of any false hyperedge (`fwer`), or the "
            "expected share of false ones among those reported (`fdr`)."
        ),
    ] = "fwer"
    max_work: Annotated[
        float,
        Meta(
            gt=0,
            description="The default method refuses a request whose scan of all candidates takes "
            "more than this many trillion operations (4 × rows × candidates, over all stimuli).",
        ),
    ] = 200.0
    penalty: Annotated[
        Literal["bic", "theory"] | Annotated[float, Meta(gt=0)],
        Meta(description="For `paper`: the lasso's λ. A number, `bic` or `theory`."),
    ] = "bic"
    rule: Annotated[
        Literal["and", "or"],
        Meta(
            description="For `paper`: keep a hyperedge that all of its nodes select (`and`), or "
            "that any of them selects (`or`)."
        ),
    ] = "and"

    @property
    def highest_order(self) -> int:
        return self.order or DEFAULT_ORDER[self.method]
