"""What the Ising paper reports of Allen session 791319847."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Published:
    units: int
    rows: int
    rows_total: int
    leading_areas: tuple[str, ...]  # those that occur most often in hyperedges
    leading_group: str = ""


ALLEN = {
    "natural_scenes": Published(33, 3784, 5950, ("VISp",), "visual cortex"),
    "static_gratings": Published(27, 4226, 6000, ("SUB",), "hippocampal formation"),
    "gabors": Published(12, 2945, 3645, ("LGv",)),
    "flashes": Published(23, 94, 150, ("VISam", "CA3")),
}
ALLEN_UNITS = 44  # active under any stimulus
