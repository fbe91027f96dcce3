"""The Ising paper's claims about simulations, each judged from the table behind its figure."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tensift.paper.tables import select
from tensift.paper.verdicts import Finding, span, verdict

RELIABLE = 0.8  # share of runs, or of hyperedges, that counts as success
SHAPE = ["order", "nodes", "degree"]


def ising_recovery(table: pd.DataFrame) -> Iterator[Finding]:
    most = table["samples"].max()
    final = select(table, samples=most).pivot(index=SHAPE, columns="method", values="mean")
    yield Finding(
        "The node-wise lasso recovers the signed hypergraph, given enough samples.",
        f"At n = {most:,}, over {len(final)} settings, the lasso is exact in "
        f"{span(final['paper'], '.0%')} of runs with λ by BIC, {span(final['hindsight'], '.0%')} "
        f"with the best λ in hindsight, and {span(final['theory'], '.0%')} with the theory's λ. "
        f"The default is exact in {span(final['default'], '.0%')}.",
        verdict([*(final["paper"] >= RELIABLE), *(final["hindsight"] >= RELIABLE)]),
    )


def ising_scaling(table: pd.DataFrame) -> Iterator[Finding]:
    """Judged on the best λ in hindsight, since the theorem is about a well-chosen λ."""
    needed = _half_way(table, "samples")["hindsight"].dropna()
    scaled = _half_way(table, "scaled_samples")["hindsight"].dropna()
    # The bound stands if the constant does not grow when one of k, p and d does.
    growth = [
        own.iloc[-1] / own.iloc[0]
        for varied in SHAPE
        for _, own in scaled.groupby([name for name in SHAPE if name != varied])
        if len(own) > 1
    ]
    yield Finding(
        "A constant times (k!)⁸ d³ log C(p−1, k−1) samples suffice.",
        f"With its best λ, the lasso is exact in half of the runs from n = {span(needed, ',.0f')}. "
        f"Divided by the rate, that is {span(scaled, '.0e')}. The curves would coincide if the "
        "rate were sharp; it is only an upper bound.",
        verdict(ratio <= 1.5 for ratio in growth),
    )


def _half_way(table: pd.DataFrame, x: str) -> pd.DataFrame:
    """For each setting and method, the x at which recovery first reaches one half."""

    def crossing(rows: pd.DataFrame) -> float:
        reached = np.flatnonzero(rows["mean"] >= 0.5)
        if not len(reached):
            return np.nan
        around = rows.iloc[max(reached[0] - 1, 0) : reached[0] + 1]
        return float(np.exp(np.interp(0.5, around["mean"], np.log(around[x]))))

    return table.sort_values(x).groupby([*SHAPE, "method"])[["mean", x]].apply(crossing).unstack()


def ising_incoherence(table: pd.DataFrame) -> Iterator[Finding]:
    claim = "The lasso recovers the hypergraph while incoherence is below 1, and relies on that."
    recovery = select(table, measure="recovery")
    most = recovery["samples"].max()
    rates = select(recovery, samples=most).pivot(index="weight", columns="method", values="mean")
    conditions = table[table["measure"] != "recovery"].pivot(
        index="weight", columns="measure", values="mean"
    )
    below, above = rates[conditions["incoherence"] < 1], rates[conditions["incoherence"] >= 1]
    yield Finding(
        claim,
        f"At n = {most:,}, some λ makes the lasso exact in {below['hindsight'].mean():.0%} of runs "
        f"where incoherence is below 1, and in {above['hindsight'].mean():.0%} where it is above. "
        f"With BIC the shares are {below['paper'].mean():.0%} and {above['paper'].mean():.0%}; for "
        f"the default, {below['default'].mean():.0%} and {above['default'].mean():.0%}. C_min is "
        f"{span(conditions['c_min'], '.2f')} and D_max is {span(conditions['d_max'], '.1f')}.",
        verdict([below["hindsight"].mean() >= RELIABLE, above["hindsight"].mean() <= 1 - RELIABLE]),
    )


def ising_network(table: pd.DataFrame) -> Iterator[Finding]:
    recall = select(table, measure="recall", method="paper")
    reliable = recall["mean"] >= RELIABLE
    top = recall.loc[recall["least_degree"].idxmax()]
    yield Finding(
        "The lasso recovers a 3-tensor model on a friendship network.",
        f"The lasso has precision {_pooled(table, 'paper', 'precision')} and recall "
        f"{_pooled(table, 'paper', 'recall')}; the default has "
        f"{_pooled(table, 'default', 'precision')} and {_pooled(table, 'default', 'recall')}. The "
        f"lasso's recall is at least {RELIABLE:.0%} in {reliable.sum()} of {len(recall)} classes "
        f"of degree, and {top['mean']:.0%} at degrees of {top['least_degree']:.0f} and more, "
        f"where couplings are weakest. {_mixing(table)}",
        verdict(reliable),
    )


def _pooled(table: pd.DataFrame, method: str, measure: str) -> str:
    rows = select(table, measure=measure, method=method)
    return f"{np.average(rows['mean'], weights=rows['count']):.2%}" if len(rows) else "undefined"


def _mixing(table: pd.DataFrame) -> str:
    by_lag = table.dropna(subset="sweeps").pivot(index="sweeps", columns="measure", values="mean")
    mixed = by_lag["memory of the slowest user"] <= 1.5 * by_lag["slowest by chance"].mean()
    if not mixed.any():
        return f"The sampler has not mixed after {by_lag.index[-1]:.0f} sweeps."
    return f"The sampler forgets its state within {mixed.idxmax():.0f} sweeps."
