"""Settings of the papers' experiments."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from tensift.settings import FILE, SeedSettings


@dataclass(kw_only=True, eq=False, repr=False)
class PaperSettings(SeedSettings):
    quick: Annotated[bool, Meta(description="Use smaller grids and fewer replicates.")] = False
    data: Annotated[
        str | None,
        FILE,
        Meta(
            description="Folder with any of `lastfm/user_friends.dat`, `lee2019/contacts.scool` "
            "and `cells.tsv`, and `allen_nwb/session.nwb`. The settings below take precedence."
        ),
    ] = None
    network: Annotated[
        str | None,
        FILE,
        Meta(description="An edge list: a table whose first two columns name two friends."),
    ] = None
    users: Annotated[
        Literal["all"] | Annotated[int, Meta(ge=10)] | None,
        Meta(description="Users of the network to keep, or `all`. If unset, 500 (100 if quick)."),
    ] = None
    hic: Annotated[
        tuple[str, ...],
        FILE,
        Meta(description="A single-cell Hi-C set, as `tensift hic` reads it by default."),
    ] = ()
    labels: Annotated[
        str | None, FILE, Meta(description="Table of that set's cells and their true types.")
    ] = None
    label_column: Annotated[str, Meta(description="Its column of types.")] = "label"
    session: Annotated[
        str | None,
        FILE,
        Meta(description="An Allen session's NWB file, or its id. The paper's is 791319847."),
    ] = None
    allen_cache: Annotated[
        str | None,
        FILE,
        Meta(description="Folder in which to look for that id, as for `tensift spikes`."),
    ] = None
    download: Annotated[
        bool, Meta(description="Download the session (about 2 GB) if that folder lacks it.")
    ] = False
