"""Settings of the fit of a tensor Ising model."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from tensift.settings import MethodSettings, SeedSettings

DEFAULT_ORDER = {"default": 3, "paper": 4}
MOST_NODES = 5000
NO_COMPLETE_ROW = "Every row has a missing value, and the paper's method needs complete rows."
NO_CONTRAST = "The paper's method has no test, so a contrast needs --method default."


@dataclass(kw_only=True, eq=False, repr=False)
class LevelSettings:
    level: Annotated[float, Meta(gt=0, le=0.5)] = 0.05
    """Error rate allowed, over all orders together."""
    error_rate: Literal["fwer", "fdr"] = "fwer"
    """What `level` bounds: the chance of any false hyperedge (`fwer`), or the expected share of
    false ones among those reported (`fdr`)."""


@dataclass(kw_only=True, eq=False, repr=False)
class IsingSettings(LevelSettings, MethodSettings, SeedSettings):
    order: Annotated[int, Meta(ge=2, le=6)] | None = None
    """Most nodes in a hyperedge. The default method fits every order from 2 to this one (3 if
    unset); `paper` fits this order alone (4 if unset)."""
    shared_state: bool | None = None
    """Take a drive that is common to many nodes as given. By default, for rows that have trials and
    strata, as those of spikes do."""
    max_work: Annotated[float, Meta(gt=0)] = 200.0
    """The default method refuses a request whose scan of all candidates takes more than this many
    trillion operations (4 × rows × candidates, over all stimuli, or far fewer if nodes are mostly
    off)."""
    penalty: Literal["bic", "theory"] | Annotated[float, Meta(gt=0)] = "bic"
    """For `paper`: the lasso's λ. A number, `bic` or `theory`."""
    rule: Literal["and", "or"] = "and"
    """For `paper`: keep a hyperedge that all of its nodes select (`and`), or that any of them
    selects (`or`)."""

    @property
    def highest_order(self) -> int:
        return self.order or DEFAULT_ORDER[self.method]
