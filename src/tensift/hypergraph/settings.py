"""Settings for reading a binary table."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from tensift.settings import FILE


@dataclass(kw_only=True, eq=False, repr=False)
class TableSettings:
    input: Annotated[
        str, FILE, Meta(description="A table with a row for each sample and two-valued columns.")
    ] = ""
    positive: Annotated[
        tuple[str, ...] | None,
        Meta(description="The value, or values, coded +1. By default, the larger or later one."),
    ] = None
    header: Annotated[
        Literal["auto", "yes", "no"],
        Meta(description="Whether the first row names the columns."),
    ] = "auto"
    ignore: Annotated[
        tuple[str, ...], Meta(description="Columns to leave out, such as dates or remarks.")
    ] = ()
