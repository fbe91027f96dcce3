"""Tests the differences between two sets of rows, in the hyperedges that either of them gives.

A hyperedge that was picked for being large on one side would seem to differ. So each difference is
judged given the two sides' mean weight, which is independent of it, and given that it was picked.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, stdtr

from tensift.ising.default.evidence import degrees_of_freedom, weigh_evidence
from tensift.ising.default.fit import Findings, find_hyperedges
from tensift.ising.default.model import Model
from tensift.ising.default.rows import Rows
from tensift.ising.default.state import shared_state
from tensift.ising.default.weights import estimate_weights
from tensift.ising.hypergraphs import Edge
from tensift.ising.result import Difference
from tensift.ising.settings import IsingSettings
from tensift.significance import SMALLEST_P, passing


@dataclass(frozen=True)
class _Side:
    """Arrays with a value for each hyperedge."""

    weight: np.ndarray
    variance: np.ndarray
    bar: np.ndarray  # the |weight| from which this side would have picked it


def find_differences(
    rows: Rows, is_first: np.ndarray, settings: IsingSettings, has_state: bool
) -> list[Difference]:
    # One shared state serves both, or a factor that only one side shows would make differences.
    shared = Model(rows, shared_state).shared if has_state else None
    bases = [
        Model(rows.subset(own), (lambda *_: shared) if shared else None)
        for own in (is_first, ~is_first)
    ]
    findings = [find_hyperedges(base, settings) for base in bases]
    edges = sorted({edge.nodes for own in findings for edge in own.hyperedges})
    if not edges:
        return []
    terms = findings[0].search.model.edges | findings[1].search.model.edges
    a, b = (_side(own, terms, edges) for own in findings)
    se = np.sqrt(a.variance + b.variance)
    degrees = se**4 / sum(
        side.variance**2 / min(degrees_of_freedom(base.rows), 1e9)
        for side, base in zip((a, b), bases, strict=True)
    )
    z = np.sign(a.weight - b.weight) * -ndtri(
        stdtr(degrees, -abs(a.weight - b.weight) / se).clip(SMALLEST_P)
    )
    p_values, bias = _given_selection(z, *_unpicked(a, b, se))
    passes = passing(p_values, len(edges), settings.level, settings.error_rate)
    columns = (a.weight, b.weight, se, p_values, bias * se, passes)
    differences = [
        Difference(*row) for row in zip(edges, *(own.tolist() for own in columns), strict=True)
    ]
    return sorted(differences, key=lambda own: (len(own.nodes), own.p_value))


def _side(found: Findings, terms: frozenset[Edge], edges: list[Edge]) -> _Side:
    model, levels = found.search.model.with_edges(terms), found.search.levels
    estimates, tests = (
        estimate_weights(model),
        weigh_evidence(model, edges, dict.fromkeys(edges, np.inf)),
    )
    weight, se = np.transpose([estimates[edge] for edge in edges])
    se *= np.sqrt([tests[edge].inflation for edge in edges])
    bars = np.array([levels.bar(edge, len(found.hyperedges)) for edge in edges])
    # The test's z need not be weight / se. Where it passes, it says what the bar means, and the
    # error is at least the one that hyperedges.tsv would give.
    z = np.array([found.search.z.get(edge, 0) for edge in edges])
    implied = np.where(z > bars, abs(weight) / z.clip(1), se)
    return _Side(weight, np.maximum(se, implied) ** 2, bars * implied)


def _unpicked(a: _Side, b: _Side, se: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The range of the difference's z in which, at this mean weight, neither side would pass."""
    mean = (a.weight * b.variance + b.weight * a.variance) / se**2
    low = np.maximum((-a.bar - mean) * se / a.variance, (mean - b.bar) * se / b.variance)
    high = np.minimum((a.bar - mean) * se / a.variance, (mean + b.bar) * se / b.variance)
    return low, np.maximum(low, high)


def _given_selection(
    z: np.ndarray, low: np.ndarray, high: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For a standard normal outside that range: the two-sided p-value of z, and the mean."""
    size, picked = abs(z), ndtr(low) + ndtr(-high) + SMALLEST_P

    def beyond(start: np.ndarray, stop: np.ndarray) -> np.ndarray:
        return ndtr(-size) - ndtr(-np.maximum(size, start)) + ndtr(-np.maximum(size, stop))

    p_values = (beyond(low, high) + beyond(-high, -low)) / picked
    mean = (np.exp(-(high**2) / 2) - np.exp(-(low**2) / 2)) / np.sqrt(2 * np.pi) / picked
    return p_values.clip(SMALLEST_P, 1), mean
