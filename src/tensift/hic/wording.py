"""Quantities in words, for summaries, messages and figures."""


def base_pairs(length: float) -> str:
    return _scaled(length, ("bp", "kb", "Mb", "Gb"))


def byte_size(size: float) -> str:
    return _scaled(size, ("bytes", "kB", "MB", "GB", "TB"))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _scaled(value: float, units: tuple[str, ...]) -> str:
    value = float(f"{value:.3g}")
    power = max((power for power in range(len(units)) if value >= 1000**power), default=0)
    return f"{value / 1000**power:g} {units[power]}"
