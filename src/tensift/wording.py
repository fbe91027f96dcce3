"""Quantities in words, and the order of names, for summaries, messages and figures."""

import re

NOTHING_TO_SHOW = "Nothing to show"  # the title of such a figure's file, which reports pass over


def base_pairs(length: float) -> str:
    return _scaled(length, ("bp", "kb", "Mb", "Gb"))


def byte_size(size: float) -> str:
    return _scaled(size, ("bytes", "kB", "MB", "GB", "TB"))


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts `cell2` before `cell10`."""
    pieces = re.split(r"([0-9]{1,30})", name)
    return [int(piece) if place % 2 else piece for place, piece in enumerate(pieces)], name


def _scaled(value: float, units: tuple[str, ...]) -> str:
    value = float(f"{value:.3g}")
    power = max((power for power in range(len(units)) if value >= 1000**power), default=0)
    return f"{value / 1000**power:g} {units[power]}"
