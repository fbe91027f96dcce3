"""How many zeros of the written maps were called false."""

from dataclasses import dataclass
from pathlib import Path

import msgspec

from tensift.report.summary import Summary


@dataclass
class Tally:
    depth_factor: float
    zeros: int = 0
    called: int = 0
    expected: float = 0.0  # the sum of the probabilities

    def save(self, path: Path) -> None:
        path.write_bytes(msgspec.json.encode(self))

    @classmethod
    def load(cls, path: Path) -> Tally:
        return msgspec.json.decode(path.read_bytes(), type=cls)


def summarise_zeros(parts: list[Tally]) -> Summary:
    zeros, called, expected = (
        sum(getattr(part, name) for part in parts) for name in ("zeros", "called", "expected")
    )
    factor = parts[0].depth_factor
    meaning = "they hide a contact that was masked"
    if factor > 1:
        meaning = f"they would be contacts at {factor:g} times the depth"
    finding = (
        f"Of {zeros:,} zeros in the cells' maps, {called:,} ({called / max(zeros, 1):.1%}) are "
        f"called false: more likely than not, {meaning}. imputed.scool fills those. Counting the "
        f"doubtful ones by their probability, about {expected / max(zeros, 1):.1%} are false."
    )
    return Summary("", findings=[finding])
