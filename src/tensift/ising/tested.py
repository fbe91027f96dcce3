"""The default method: fields and all orders together, with every hyperedge tested."""

import numpy as np

from tensift.ising.appraisal import detectable_weights, held_out_gains
from tensift.ising.hypergraphs import Edge
from tensift.ising.levels import Levels
from tensift.ising.model import Model
from tensift.ising.result import Hyperedge, IsingFit
from tensift.ising.rows import Rows
from tensift.ising.search import Search
from tensift.ising.settings import IsingSettings
from tensift.ising.weights import estimate_weights, proper_subsets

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
    bars = levels.bars(len(model.edges))
    rng = np.random.default_rng(settings.random_state)
    return IsingFit(
        method="default",
        orders=tuple(orders),
        hyperedges=_hyperedges(model, search.z, levels),
        thresholds=levels.thresholds(len(model.edges)),
        detectable=detectable_weights(model, bars, rng) if appraise else {},
        gains=held_out_gains(model, search.z, bars, rng) if appraise else {},
        predictable=tuple(i for i, fit in enumerate(model.nodes) if fit.odds.max() < CERTAIN_ODDS),
        cautions=_cautions(rows),
    )


def _hyperedges(model: Model, z: dict[Edge, float], levels: Levels) -> tuple[Hyperedge, ...]:
    bars = levels.bars(len(model.edges))
    inside_others = proper_subsets(model.edges)
    # With few trials, this keeps weight ± 1.96 se a 95% interval.
    widening = levels.quantile(0.05) / NORMAL_QUANTILE
    found = []
    for edge, (weight, se) in estimate_weights(model).items():
        # Centring a larger hyperedge makes terms of its subsets, whose own weight may yet be zero.
        strength = min(z[edge], abs(weight) / se) if edge in inside_others else z[edge]
        if strength > bars[len(edge)]:
            hyperedge = Hyperedge(edge, weight, se * widening, levels.p_value(strength))
            found.append((len(edge), -strength, edge, hyperedge))
    return tuple(hyperedge for *_, hyperedge in sorted(found))


def _cautions(rows: Rows) -> tuple[str, ...]:
    if rows.degrees_of_freedom >= FEW_DEGREES:
        return ()
    return (
        f"With {rows.n_trials:,} trials, variances have only {rows.degrees_of_freedom:.0f} degrees "
        "of freedom, so only very strong couplings can be detected.",
    )
