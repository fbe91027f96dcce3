"""A claim of a paper, beside what a table of ours says of it."""

from collections.abc import Iterable
from dataclasses import dataclass

AGREES, PARTLY, DISAGREES = "agrees", "partly", "disagrees"
UNTESTED = "not tested"  # the data are not the paper's, or the excerpt gives no result


@dataclass(frozen=True)
class Finding:
    claim: str
    found: str  # whole sentences
    verdict: str


def verdict(checks: Iterable[object]) -> str:
    """Whether all, some or none of a claim's cases came out as it says."""
    outcomes = {bool(check) for check in checks}
    if len(outcomes) == 1:
        return AGREES if True in outcomes else DISAGREES
    return PARTLY if outcomes else UNTESTED


def span(values: Iterable[float], form: str) -> str:
    """`least to most` in a format, or one number if both print alike."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(format(value, form) for value in (ordered[0], ordered[-1])))
