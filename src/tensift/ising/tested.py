"""The default method: fields and all orders together, with every hyperedge tested."""

import numpy as np

from tensift.ising.appraisal import detectable_weights, held_out_gains
from tensift.ising.hypergraphs import Edge
from tensift.ising.levels import Levels
from tensift.ising.model import Model, proper_subsets
from tensift.ising.result import Hyperedge, IsingFit
from tensift.ising.rows import Rows
from tensift.ising.search import Search
from tensift.ising.settings import IsingSettings
from tensift.ising.weights import estimate_weights

CERTAIN_ODDS = 0.25  # a node is predictable if its odds against no observed value are higher
FEW_DEGREES = 20
NORMAL_QUANTILE = 1.959964  # of a 95% interval


def fit_tested(rows: Rows, settings: IsingSettings, appraise: bool) -> IsingFit:
    orders = range(2, min(settings.highest_order, rows.n_nodes) + 1)
    fdr = settings.error_rate == "fdr"
    levels = Levels(rows.n_nodes, orders, settings.level, fdr, rows.degrees_of_freedom)
    search = Search(Model(rows), levels)
    search.run()
    model = search.model
    hyperedges = _hyperedges(model, search.z, levels)
    bars = levels.bars(len(hyperedges))
    rng = np.random.default_rng(settings.random_state)
    return IsingFit(
        method="default",
        orders=tuple(orders),
        hyperedges=hyperedges,
        thresholds=levels.thresholds(len(hyperedges)),
        detectable=detectable_weights(model, bars, rng) if appraise else {},
        gains=held_out_gains(model, search.z, bars, rng) if appraise else {},
        predictable=tuple(i for i, fit in enumerate(model.nodes) if fit.odds.max() < CERTAIN_ODDS),
        cautions=_cautions(rows),
    )


def _hyperedges(model: Model, z: dict[Edge, float], levels: Levels) -> tuple[Hyperedge, ...]:
    estimates = estimate_weights(model)
    strengths = {edge: z[edge] for edge in model.edges}
    # Centring a larger hyperedge makes terms of its subsets, whose own weight may yet be zero.
    for edge in proper_subsets(model.edges) & model.edges:
        weight, se = estimates[edge]
        strengths[edge] = min(z[edge], abs(weight) / se)
    # With few trials, this keeps weight ± 1.96 se a 95% interval.
    widening = levels.quantile(0.05) / NORMAL_QUANTILE
    found = sorted(levels.passing(strengths), key=lambda edge: (len(edge), -strengths[edge], edge))
    return tuple(
        Hyperedge(
            edge, estimates[edge][0], estimates[edge][1] * widening, levels.p_value(strengths[edge])
        )
        for edge in found
    )


def _cautions(rows: Rows) -> tuple[str, ...]:
    if rows.degrees_of_freedom >= FEW_DEGREES:
        return ()
    return (
        f"With {rows.n_trials:,} trials, variances have only {rows.degrees_of_freedom:.0f} degrees "
        "of freedom, so only very strong couplings can be detected.",
    )
