"""What a fit found, and its file. Nodes are numbers of columns of the rows that were fitted."""

import csv
import io
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import msgspec


@dataclass(frozen=True)
class Hyperedge:
    nodes: tuple[int, ...]  # sorted
    weight: float
    se: float | None = None  # None for the paper's method, like p_value
    p_value: float | None = None  # before the correction for the number of candidates


@dataclass(frozen=True)
class Difference:
    """A hyperedge's weights in two sets of rows."""

    nodes: tuple[int, ...]
    weight_a: float
    weight_b: float
    se: float  # of their difference
    p_value: float  # given that either set had the hyperedge
    selection_bias: float  # the difference that this choice alone would lead one to expect
    significant: bool


@dataclass(frozen=True)
class Gain:
    """What one order adds to the log pseudolikelihood of held-out rows, in nats for each row."""

    mean: float
    se: float


@dataclass(frozen=True)
class Replication:
    """The hyperedges of one order that each half of the trials gives, and both with one sign."""

    one: int
    other: int
    both: int


@dataclass(frozen=True, kw_only=True)
class IsingFit:
    name: str = ""  # that of the samples
    method: str
    orders: tuple[int, ...]  # those that were searched
    hyperedges: tuple[Hyperedge, ...] = ()  # by order, then by strength of evidence
    control: tuple[Hyperedge, ...] | None = None  # what the same fit finds in the control
    # (nodes, w) of the subsets that groups of mostly silent nodes imply, beyond their own weights.
    implied: tuple[tuple[tuple[int, ...], float], ...] = ()
    # By order; the paper's method leaves these three empty.
    thresholds: dict[int, float] = field(default_factory=dict)  # the largest p-value that passes
    detectable: dict[int, float] = field(default_factory=dict)  # |w| with 80% power, median nodes
    gains: dict[int, Gain] = field(default_factory=dict)
    replication: dict[int, Replication] = field(default_factory=dict)  # empty with no finding
    blocks: int = 0  # that stand in for trials, if the rows proved dependent
    state_factors: int = 0  # of the fast state that many nodes share
    state_coupling: tuple[float, ...] = ()  # each node's log odds for a deviation of the first
    constant: tuple[int, ...] = ()
    duplicated: tuple[tuple[int, ...], ...] = ()  # groups of equal or opposite columns
    predictable: tuple[int, ...] = ()  # columns that the others, or the strata, give exactly
    cautions: tuple[str, ...] = ()  # sentences for the user; they name the columns above
    skipped: str = ""  # why nothing was fitted, as a sentence

    @property
    def couplings(self) -> dict[tuple[int, ...], float]:
        return {edge.nodes: edge.weight for edge in self.hyperedges}


@dataclass(frozen=True)
class Piece:
    """The fit of the samples at one place of a list, or of their control."""

    place: int
    is_control: bool
    fit: IsingFit


def dependence_note(blocks: int, n_rows: int) -> str:
    return (
        f"Neighbouring rows are dependent, so the tests take {blocks:,} blocks of about "
        f"{n_rows // blocks:,} rows as their replicates."
    )


def replication(
    one: Iterable[Hyperedge], other: Iterable[Hyperedge], orders: Iterable[int]
) -> dict[int, Replication]:
    first, second = ({(edge.nodes, edge.weight > 0) for edge in half} for half in (one, other))
    counts = [Counter(len(nodes) for nodes, _ in own) for own in (first, second, first & second)]
    return {order: Replication(*(own[order] for own in counts)) for order in orders}


def join_names(names: Iterable[str]) -> str:
    """Names joined by commas as one line of CSV, so that a name with a comma gets quotes."""
    line = io.StringIO()
    csv.writer(line).writerow(names)
    return line.getvalue().removesuffix("\r\n")


def joined_fits(pieces: Sequence[Piece]) -> list[IsingFit]:
    controls = {piece.place: piece.fit.hyperedges for piece in pieces if piece.is_control}
    fits = sorted((piece for piece in pieces if not piece.is_control), key=lambda own: own.place)
    return [
        replace(own.fit, control=None if own.fit.skipped else controls.get(own.place))
        for own in fits
    ]


def save_pieces(pieces: Sequence[Piece], path: Path) -> None:
    path.write_bytes(msgspec.json.encode(pieces))


def load_fits(*paths: Path) -> list[IsingFit]:
    shares = (msgspec.json.decode(path.read_bytes(), type=list[Piece]) for path in paths)
    return joined_fits([piece for share in shares for piece in share])
