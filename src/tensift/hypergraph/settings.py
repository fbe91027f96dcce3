"""Settings for reading a binary table."""

from dataclasses import dataclass
from typing import Annotated, Literal

from tensift.settings import FILE, MethodSettings


@dataclass(kw_only=True, eq=False, repr=False)
class TableSettings(MethodSettings):
    input: Annotated[str, FILE] = ""
    """A table with a row for each sample and two-valued columns."""
    positive: tuple[str, ...] | None = None
    """The value, or values, coded +1. By default, the larger or later one."""
    header: Literal["auto", "yes", "no"] = "auto"
    """Whether the first row names the columns."""
    ignore: tuple[str, ...] = ()
    """Columns to leave out, such as dates or remarks."""
    missing: tuple[str, ...] = ()
    """Further values that mean missing, besides a blank, `NA`, `NaN`, `null`, `?` and `.`."""
    transpose: bool = False
    """The table has a row for each node, and a column for each sample."""
    trials: str | None = None
    """Column whose rows with one value may be dependent, such as a subject's."""
    strata: tuple[str, ...] = ()
    """Columns whose values each get their own fields, such as a site or a year."""
    groups: str | None = None
    """Column whose values are compared. It is no node, and each value gets its own fields."""


@dataclass(kw_only=True, eq=False, repr=False)
class ContrastSettings:
    contrast: tuple[str, str] | None = None
    """The two values of `groups` whose hyperedges are compared. Needless if there are only two."""
