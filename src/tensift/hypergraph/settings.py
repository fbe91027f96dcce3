"""Settings for reading a binary table."""

from dataclasses import dataclass
from typing import Annotated, Literal

from tensift.settings import FILE


@dataclass(kw_only=True, eq=False, repr=False)
class TableSettings:
    input: Annotated[str, FILE] = ""
    """A table with a row for each sample and two-valued columns."""
    positive: tuple[str, ...] | None = None
    """The value, or values, coded +1. By default, the larger or later one."""
    header: Literal["auto", "yes", "no"] = "auto"
    """Whether the first row names the columns."""
    ignore: tuple[str, ...] = ()
    """Columns to leave out, such as dates or remarks."""
    groups: str | None = None
    """Column whose values are compared. It is no node, and each value gets its own fields."""


@dataclass(kw_only=True, eq=False, repr=False)
class ContrastSettings:
    contrast: tuple[str, str] | None = None
    """The two values of `groups` whose hyperedges are compared. Needless if there are only two."""
