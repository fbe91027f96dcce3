"""Settings of the papers' experiments."""

from dataclasses import dataclass
from typing import Annotated, Literal

from msgspec import Meta

from tensift.settings import FILE, File, SeedSettings


@dataclass(kw_only=True, eq=False, repr=False)
class PaperSettings(SeedSettings):
    quick: bool = False
    """Use smaller grids and fewer replicates."""
    data: File = None
    """Folder with any of `lastfm/user_friends.dat`, `lee2019/contacts.scool` and `cells.tsv`, and
    `allen_flashes/counts.npz`. The settings below take precedence."""
    network: File = None
    """An edge list: a table whose first two columns name two friends."""
    users: Literal["all"] | Annotated[int, Meta(ge=10)] | None = None
    """Users of the network to keep, or `all`. If unset, 500 (100 if quick)."""
    hic: Annotated[tuple[str, ...], FILE] = ()
    """A single-cell Hi-C set, as `tensift hic` reads it by default."""
    labels: File = None
    """Table of that set's cells and their true types."""
    label_column: str = "label"
    """Its column of types."""
    session: File = None
    """An Allen session's NWB file, or its id. The paper's is 791319847. If unset, one is
    simulated."""
    allen_cache: File = None
    """Folder in which to look for that id, as for `tensift spikes`."""
    download: bool = False
    """Download the session (about 2 GB) if that folder lacks it."""
