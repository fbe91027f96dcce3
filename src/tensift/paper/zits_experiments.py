"""The ZITS paper's simulations."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from tensift.paper.replicates import Experiment, Row, measured, success
from tensift.paper.zits_simulation import Design, errors, masked_share, pairs
from tensift.zits.likelihood import false_zero_probability, log_probability
from tensift.zits.paper.model import PaperParameters
from tensift.zits.simulate import Simulation
from tensift.zits.theory import error_rate, hurdle_probability, identifiability, tail_bound

Trial = Callable[[Design, Simulation], Iterable[Row]]

DRAWS = 200_000
COUNTS = np.arange(21)
ALL_COUNTS = np.arange(200)  # the rest of the tail is below rounding
XI = (1.5, 0.75, 0.0, -0.75, -1.5, -2.25)
VARIANTS = {
    "ZITS": {},
    "no smoothing": {"smoothing": False},
    "no zero inflation": {"zero_inflation": False},
    "Poisson CP": {"smoothing": False, "zero_inflation": False},
}


def experiments(quick: bool) -> list[Experiment]:
    replicates = 3 if quick else 20
    sizes = _vary("loci", (15, 30, 60, 120)) + _vary("cells", (15, 30, 60, 120, 240))
    basis_sizes = _vary("basis", (3, 5, 10, 20, 40))
    few_loci = _vary("loci", (4, 6, 9, 14, 20, 30))
    grids: dict[str, tuple[Trial, list[Row]]] = {
        "zits_rate": (accuracy, _both_truths(sizes)),
        "zits_settings": (
            accuracy,
            _vary("xi", XI) + _both_truths(basis_sizes) + _vary("rank", (1, 2, 3, 4, 5, 6)),
        ),
        "zits_clustering": (
            clustering,
            few_loci + _vary("xi", XI, loci=14) + _vary("cells", (9, 15, 30, 60, 120), loci=14),
        ),
        "zits_false_zeros": (false_zeros, _vary("xi", XI)),
        "zits_ablation": (ablation, _both_truths([{}, {"cells": 9}])),
        "zits_identifiability": (
            identifiable,
            [
                case | {"true_basis": case["basis"]}
                for embedding in ("shared", "per_cluster")
                for case in _vary("basis", (3, 5, 7, 9, 12), embedding=embedding)
            ],
        ),
    }
    return [
        Experiment(table, _replicate(trial), [asdict(Design(**case)) for case in cases], replicates)
        for table, (trial, cases) in grids.items()
    ]


def _vary(name: str, values: Iterable[float], **fixed: Any) -> list[Row]:
    return [{"varied": name, name: value, **fixed} for value in values]


def _both_truths(cases: list[Row]) -> list[Row]:
    return [case | {"truth": truth} for truth in ("smooth", "rough") for case in cases]


def _replicate(trial: Trial) -> Callable[..., Iterable[Row]]:
    def run(rng: np.random.Generator, **case: Any) -> Iterable[Row]:
        design = Design(**case)
        truth = design.draw(rng)
        return [masked_share(truth), *trial(design, truth)]

    return run


def accuracy(design: Design, truth: Simulation) -> Iterator[Row]:
    yield from errors(design.fit(truth), truth, "ZITS")
    if design.truth == "rough" and design.basis < design.loci:
        yield from errors(design.in_basis(truth), truth, "floor")
    rate = error_rate(design.loci, design.cells, design.rank, design.clusters, design.basis)
    yield measured("rate", rate, method="theory")


def clustering(design: Design, truth: Simulation) -> Iterator[Row]:
    counts, factors = pairs(truth.counts), truth.factors
    likelihoods = log_probability(
        counts[:, None], pairs(factors.intensity()), pairs(factors.dropout())
    )
    labels = {
        "ZITS": design.fit(truth).labels_,
        "true parameters": likelihoods.sum(axis=2).argmax(axis=1),
        "k-means": KMeans(design.clusters, n_init=10, random_state=0).fit_predict(np.log1p(counts)),
    }
    for method, found in labels.items():
        yield measured(
            "adjusted Rand index", adjusted_rand_score(truth.labels, found), method=method
        )


def false_zeros(design: Design, truth: Simulation) -> Iterator[Row]:
    zero = pairs(truth.counts) == 0
    false = pairs(truth.false_zeros)[zero]
    calls = {
        "ZITS": design.fit(truth).false_zeros(truth.counts),
        "true parameters": false_zero_probability(truth.intensity(), truth.dropout()) > 0.5,
    }
    for method, maps in calls.items():
        called = pairs(maps)[zero]
        yield measured("accuracy", np.mean(called == false), method=method)
        yield measured("recall", called[false].mean(), method=method)
        if called.any():
            yield measured("precision", false[called].mean(), method=method)
    yield measured("accuracy", max(false.mean(), 1 - false.mean()), method="commoner answer")


def ablation(design: Design, truth: Simulation) -> Iterator[Row]:
    for method, changes in VARIANTS.items():
        yield from errors(design.fit(truth, **changes), truth, method)


def identifiable(design: Design, truth: Simulation) -> Iterator[Row]:
    model = design.fit(truth).model_
    (check,) = identifiability(model)
    yield measured("margin", check.margin, method="ZITS")
    yield success("holds", check.holds, method="ZITS")
    assert isinstance(model.parameters, PaperParameters)
    fitted = model.parameters.factors[0].locus_embedding
    cosines = np.abs(fitted.T @ truth.factors.locus_embedding)
    angles = np.degrees(np.arccos(np.minimum(cosines, 1)))
    yield measured("angle", angles[linear_sum_assignment(angles)].mean(), method="ZITS")


def zip_distribution() -> Experiment:
    """Numerical checks of the zero-inflated Poisson's hurdle form and tail bound."""
    cases = [{"intensity": i, "dropout": p} for i, p in ((1.0, 0.2), (3.0, 0.5), (8.0, 0.8))]
    return Experiment("zip_distribution", _zip_checks, cases, 1)


def _zip_checks(rng: np.random.Generator, intensity: float, dropout: float) -> Iterator[Row]:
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
