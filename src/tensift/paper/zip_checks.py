"""Numerical checks of the zero-inflated Poisson distribution's hurdle form and tail bound."""

from collections.abc import Iterator

import numpy as np

from tensift.paper.replicates import Experiment, Row, measured
from tensift.zits.likelihood import log_probability
from tensift.zits.theory import hurdle_probability, tail_bound

DRAWS = 200_000
COUNTS = np.arange(21)
ALL_COUNTS = np.arange(200)  # the rest of the tail is below rounding


def experiment() -> Experiment:
    cases = [{"intensity": i, "dropout": p} for i, p in ((1.0, 0.2), (3.0, 0.5), (8.0, 0.8))]
    return Experiment("zip_distribution", _replicate, cases, 1)


def _replicate(rng: np.random.Generator, intensity: float, dropout: float) -> Iterator[Row]:
    draws = rng.poisson(intensity, DRAWS) * (rng.random(DRAWS) >= dropout)
    mixture = np.exp(log_probability(ALL_COUNTS, np.array(intensity), dropout))
    hurdle = hurdle_probability(ALL_COUNTS, intensity, dropout)
    exact = {
        "mixture form": mixture,
        "hurdle form": hurdle,
        "difference": np.abs(hurdle - mixture),
        "tail": np.cumsum(mixture[::-1])[::-1][1:],
        "tail bound": tail_bound(COUNTS, intensity, dropout),
    }
    for count in COUNTS.tolist():
        for name, values in exact.items():
            yield measured(name, values[count], contacts=count)
        for name, seen in (("drawn", draws == count), ("drawn tail", draws > count)):
            yield {"contacts": count, "measure": name, "value": int(seen.sum()), "out_of": DRAWS}
