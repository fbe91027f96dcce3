"""The ZITS paper's claims, each judged from the table behind its figure."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tensift.paper.agreement import rand_index
from tensift.paper.tables import select
from tensift.paper.verdicts import UNTESTED, Finding, span, verdict

ERRORS = ("intensity", "dropout")
GOOD_INDEX = 0.9


def _means(table: pd.DataFrame, varied: str, **values: object) -> pd.DataFrame:
    """The mean of each measure, along one setting."""
    rows = select(table, varied=varied, **values)
    return rows.pivot(index=varied, columns="measure", values="mean")


def zits_rate(table: pd.DataFrame) -> Iterator[Finding]:
    slopes, within = {}, []
    for varied in ("loci", "cells"):
        means = _means(table, varied, truth="smooth")
        slopes[varied] = {
            m: np.polyfit(np.log(means.index), np.log(means[m]), 1)[0] for m in (*ERRORS, "rate")
        }
        within += [slopes[varied][measure] <= slopes[varied]["rate"] + 0.25 for measure in ERRORS]
    by_loci, by_cells = slopes["loci"], slopes["cells"]
    yield Finding(
        "The errors of λ and p fall at least as fast as (QRL + KR + 2KL) / (N²K).",
        "With α inside the basis, the errors of λ and p fall with powers "
        f"{by_loci['intensity']:.1f} and {by_loci['dropout']:.1f} of N (the rate: "
        f"{by_loci['rate']:.1f}), and {by_cells['intensity']:.1f} and {by_cells['dropout']:.1f} "
        f"of K (the rate: {by_cells['rate']:.1f}).",
        verdict(within),
    )
    fit, floor = (
        _means(table, "cells", truth="rough", method=m)["intensity"] for m in ("ZITS", "floor")
    )
    yield Finding(
        "",  # the theory takes α to lie inside the basis
        "The paper's α is rough, so a smooth basis leaves a floor: "
        f"{fit.index[-1] // fit.index[0]} times the cells take the error of λ from "
        f"{fit.iloc[0]:.2g} to {fit.iloc[-1]:.2g}, and the true α projected into the basis has "
        f"{floor.iloc[-1]:.2g}.",
        UNTESTED,
    )


def zits_settings(table: pd.DataFrame) -> Iterator[Finding]:
    sparsity = _means(table, "xi").sort_values("masked share")
    dense, sparse = sparsity.iloc[0], sparsity.iloc[-1]
    yield Finding(
        "Sparser tensors are harder to estimate.",
        f"As the share of counts masked goes from {dense['masked share']:.0%} to "
        f"{sparse['masked share']:.0%}, the error of λ changes by a factor of "
        f"{sparse['intensity'] / dense['intensity']:,.1f}, and that of p by "
        f"{sparse['dropout'] / dense['dropout']:,.1f}.",
        verdict(sparse[measure] > dense[measure] for measure in ERRORS),
    )
    smooth, rough = (
        _means(table, "basis", truth=t, method="ZITS")["intensity"] for t in ("smooth", "rough")
    )
    ranks, true_rank = _means(table, "rank")["intensity"], table["true_rank"].iloc[0]
    ranks /= ranks[true_rank]
    yield Finding(
        "A rank of 3 to 5 and a basis of Q ≥ L serve.",
        f"The error of λ is least at Q = {smooth.idxmin()} when α lies in "
        f"{table['true_basis'].iloc[0]} basis functions, and at Q = {rough.idxmin()} of N = "
        f"{table['loci'].iloc[0]} for the paper's α; Q = L multiplies it by "
        f"{span([e[true_rank] / e.min() for e in (smooth, rough)], ',.0f')}. One rank too few "
        f"multiplies it by {ranks[true_rank - 1]:,.0f}, and two too many by "
        f"{ranks[true_rank + 2]:.1f}.",
        verdict([ranks[true_rank + 2] < 3, *(e[true_rank] < 3 * e.min() for e in (smooth, rough))]),
    )


def zits_clustering(table: pd.DataFrame) -> Iterator[Finding]:
    rows = select(table, measure="adjusted Rand index")
    mean = rows.groupby("method")["mean"].mean()
    most = _means(table, "loci", method="ZITS").iloc[-1]
    yield Finding(
        "The clusters of cells are recovered.",
        f"The adjusted Rand index is {most.iloc[0]:.2f} at N = {most.name}. Over all settings it "
        f"averages {mean['ZITS']:.2f}, against {mean['true parameters']:.2f} with the true "
        f"parameters and {mean['k-means']:.2f} for k-means.",
        verdict([most.iloc[0] >= GOOD_INDEX]),
    )


def zits_false_zeros(table: pd.DataFrame) -> Iterator[Finding]:
    fit, bayes, constant = (
        _means(table, "xi", method=m) for m in ("ZITS", "true parameters", "commoner answer")
    )
    gap = 100 * (bayes["accuracy"] - fit["accuracy"])
    yield Finding(
        "The fitted rule for false zeros comes near the Bayes rule.",
        f"Its accuracy is {span(fit['accuracy'], '.0%')}, at most {gap.max():.2f} points below "
        f"the Bayes rule's, with precision {span(fit['precision'].dropna(), '.0%')} and recall "
        f"{span(fit['recall'], '.0%')}. Always giving the commoner answer scores "
        f"{span(constant['accuracy'], '.0%')}.",
        verdict(gap <= 1),
    )


def zits_ablation(table: pd.DataFrame) -> Iterator[Finding]:
    errors = select(table, measure="intensity").pivot(
        index=["truth", "cells"], columns="method", values="mean"
    )
    ratios = errors.div(errors["ZITS"], axis=0)
    yield Finding(
        "Zero inflation improves the estimate of the intensity.",
        f"Without it, the error of λ is {span(ratios['no zero inflation'], ',.0f')} times as "
        f"large; for plain Poisson CP, {span(ratios['Poisson CP'], ',.0f')} times.",
        verdict(ratios["no zero inflation"] > 1),
    )
    unsmoothed = ratios["no smoothing"]
    yield Finding(
        "Smoothing improves the estimate of the intensity.",
        f"Without smoothing, the error of λ is {span(unsmoothed['smooth'], '.1f')} times as large "
        f"when α lies inside the basis, and {span(unsmoothed['rough'], ',.1f')} times on the "
        "paper's rough α.",
        verdict(unsmoothed > 1),
    )


def zits_identifiability(table: pd.DataFrame) -> Iterator[Finding]:
    rank, clusters = table.loc[0, ["rank", "clusters"]]
    shared, own = (_means(table, "basis", embedding=e) for e in ("shared", "per_cluster"))
    met = own.index[own["holds"] >= 0.5]
    yield Finding(
        "The identifiability condition is mild, and Q ≥ L is enough.",
        f"With one α for all clusters it holds in {span(shared['holds'], '.0%')} of fits. With "
        "one for each cluster it holds in most fits "
        f"{f'from Q = {met[0]} on' if len(met) else 'at no Q tried'}, where L = {rank} and RL = "
        f"{rank * clusters}. Fitted columns of α lie {span(shared['angle'], '.0f')} and "
        f"{span(own['angle'], '.0f')} degrees from the true ones.",
        verdict([*(shared["holds"] >= 0.5), *(own["holds"] >= 0.5)]),
    )


def zip_distribution(table: pd.DataFrame) -> Iterator[Finding]:
    values = table.pivot(
        index=["intensity", "dropout", "contacts"], columns="measure", values="mean"
    )
    forms, draws = values["difference"].max(), (values["hurdle form"] - values["drawn"]).abs().max()
    yield Finding(
        "Every ZIP distribution has a hurdle form.",
        f"The two forms' probabilities differ by at most {forms:.0e}, and "
        f"{table['count'].max():,} draws differ from them by at most {draws:.1g}.",
        verdict([forms <= 1e-12]),
    )
    slack = values["tail bound"] / values["tail"]
    yield Finding(
        "P(C > u) ≤ 2·(1 + log((2−p)/(1−p)) / λ)^−u.",
        f"The bound is never less than {slack.min():.1f} times the exact tail.",
        verdict(slack >= 1),
    )


def zits_real(table: pd.DataFrame) -> Iterator[Finding]:
    (index, paper), (_, default) = (rand_index(table, method) for method in ("paper", "default"))
    yield Finding(
        "The model separates real cell types.",
        f"On {table['label'].count():,} cells of {table['label'].nunique()} types, the adjusted "
        f"Rand index is {paper} for the paper's model, and {default} for the default.",
        verdict([index >= 0.5, index >= GOOD_INDEX]),
    )
