"""For each set of areas, its findings over its candidates, and what rates would predict."""

from dataclasses import dataclass, fields
from itertools import combinations_with_replacement
from math import comb
from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import betainc

from tensift.containers.samples import Samples
from tensift.hypergraph.outputs import Hypergraph, Results
from tensift.ising.result import IsingFit, join_names
from tensift.results import write_table
from tensift.significance import passing, wilson
from tensift.spikes.areas import area_group, in_order, node_areas

LEVEL = 0.05
MOST_SETS = 100_000  # of one order; beyond, areas are merged into their divisions
POWERS = np.linspace(0, 3, 31)  # of its units' rates, by which a candidate's chance may grow
USUAL_POWER = 0.5  # the mean of a prior of sd 1, which matters when findings are few


@dataclass(frozen=True)
class AreaRates:
    """Of one stimulus and order. Arrays have a value for each of `sets`."""

    stimulus: str
    order: int
    sets: list[tuple[str, ...]]
    in_excess: np.ndarray  # beyond `expected`, at `LEVEL` over all the sets
    candidates: np.ndarray
    findings: np.ndarray
    ratio: np.ndarray
    low: np.ndarray
    high: np.ndarray
    expected: np.ndarray  # the ratio, were the findings spread by the units' rates alone

    def cells(self) -> dict[tuple[str, ...], tuple[float, bool]]:
        return dict(zip(self.sets, zip(self.ratio, self.in_excess, strict=True), strict=True))


def area_rates(samples: Samples, fit: IsingFit, order: int) -> AreaRates:
    graph = Hypergraph.of(samples, fit)
    labels = node_areas(graph)
    if comb(len(set(labels)) + order - 1, order) > MOST_SETS:
        labels = node_areas(graph, grouped=True)
    names = in_order(labels)
    area = np.array([names.index(label) for label in labels])
    rate_of = {own.unit: own.rate for own in samples.unit_rates}
    log_rates = np.log([rate_of.get(node, 1.0) for node in samples.nodes])
    log_rates -= log_rates.mean()
    sets = np.array(list(combinations_with_replacement(range(len(names)), order)))
    candidates = _sums_of_products(np.ones(len(area)), area, sets).round()
    sets, candidates = sets[candidates > 0], candidates[candidates > 0]
    place = {own: index for index, own in enumerate(map(tuple, sets.tolist()))}
    edges = np.array([edge for edge in graph.couplings if len(edge) == order], int).reshape(
        -1, order
    )
    where = np.array([place[tuple(own)] for own in np.sort(area[edges]).tolist()], int)
    findings = np.bincount(where, minlength=len(sets))

    def plausibility(power: float) -> float:
        """From which units are chosen within each set, so that no excess of a set can sway it."""
        totals = _sums_of_products(np.exp(power * log_rates), area, sets[where])
        return (
            power * log_rates[edges].sum() - np.log(totals).sum() - (power - USUAL_POWER) ** 2 / 2
        )

    power = max(POWERS, key=plausibility) if len(edges) else 0
    chances = _sums_of_products(np.exp(power * log_rates), area, sets)
    ratio, clumping = findings / candidates, np.ones(len(sets))
    for index in np.unique(where):
        clumping[index] = _clumping(edges[where == index], sets[index], area, candidates[index])
    expected = len(edges) * chances / chances.sum() / candidates
    # The binomial tail of the independent findings that the count is worth.
    tails = betainc(
        findings / clumping, (candidates - findings) / clumping + 1, expected.clip(0, 1)
    )
    named = [tuple(names[index] for index in own) for own in sets.tolist()]
    return AreaRates(
        samples.name,
        order,
        named,
        passing(np.where(findings > 0, tails, 1), len(sets), LEVEL, "fwer"),
        candidates.astype(np.int64),
        findings,
        ratio,
        *wilson(ratio, candidates / clumping),
        expected,
    )


def _sums_of_products(values: np.ndarray, area: np.ndarray, sets: np.ndarray) -> np.ndarray:
    """For each sorted set of areas, the sum over its candidates of their units' product."""
    order = sets.shape[1]
    of_size = np.zeros((area.max() + 1, order + 1))  # the elementary symmetric polynomials
    for index, row in enumerate(of_size):
        own = np.poly(-values[area == index])[: order + 1]
        row[: len(own)] = own
    repeats = (sets[:, :, None] == sets[:, None]).sum(axis=2)
    return np.prod(of_size[sets, repeats] ** (1 / repeats), axis=1)


def _clumping(edges: np.ndarray, areas: np.ndarray, area: np.ndarray, candidates: float) -> float:
    """How much a few well-joined units raise the variance of a count, by a jackknife over units."""
    ratio, order = len(edges) / candidates, len(areas)
    shares = np.bincount(areas, minlength=area.max() + 1) / np.bincount(area)
    excess = np.bincount(edges.ravel(), minlength=len(area)) - len(edges) * shares[area]
    return max(excess @ excess / (len(edges) * (1 - ratio) + 1e-9) - (order - 1), 1.0)


def all_area_rates(results: Results) -> list[AreaRates]:
    return [area_rates(samples, fit, order) for samples, fit in results for order in fit.orders]


def write_area_table(path: Path, rates: list[AreaRates]) -> None:
    numbers = [field.name for field in fields(AreaRates)][4:]
    table: dict[str, list[Any]] = {
        name: [] for name in ("stimulus", "order", "areas", *numbers, "divisions")
    }
    for own in rates:
        table["stimulus"] += [own.stimulus] * len(own.sets)
        table["order"] += [own.order] * len(own.sets)
        table["areas"] += map(join_names, own.sets)
        table["divisions"] += (",".join(map(area_group, areas)) for areas in own.sets)
        for name in numbers:
            table[name] += getattr(own, name).tolist()
    write_table(path, table)
