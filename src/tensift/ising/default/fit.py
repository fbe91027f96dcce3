"""The default method from rows to hyperedges, and the sizes that it accepts."""

from collections.abc import Sequence
from math import comb

import numpy as np

from tensift.errors import InputError
from tensift.ising.default.appraisal import detectable_weights, held_out_gains
from tensift.ising.default.levels import Levels
from tensift.ising.default.model import Model, proper_subsets
from tensift.ising.default.rows import Rows
from tensift.ising.default.search import Search
from tensift.ising.default.weights import estimate_weights
from tensift.ising.hypergraphs import Edge
from tensift.ising.result import Hyperedge, IsingFit
from tensift.ising.settings import IsingSettings

CERTAIN_ODDS = 0.25  # a node is predictable if its odds against no observed value are higher
FEW_DEGREES = 20
NORMAL_QUANTILE = 1.959964  # of a 95% interval
MOST_NODES = 5000
MOST_VALUES = 3 * 10**8  # rows × nodes; each takes about 40 bytes
FEWEST_COUNTED_ROWS = 256  # below this, the work is in visiting the candidates
TRILLION = 10**12
TRILLIONS_PER_CORE_HOUR = 150  # of a whole fit


def fit_default(rows: Rows, settings: IsingSettings, appraise: bool) -> IsingFit:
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


def check_work(shapes: Sequence[tuple[int, int]], order: int, max_work: float) -> None:
    """Refuse at once what would take too long or too much memory. `shapes` are (rows, nodes)."""
    for n_rows, n_nodes in shapes:
        if n_nodes > MOST_NODES or n_rows * n_nodes > MOST_VALUES:
            raise InputError(
                f"{n_rows:,} rows of {n_nodes:,} nodes are too many: the limits are {MOST_NODES:,} "
                f"nodes and {MOST_VALUES:,} values. Use fewer columns or rows; for spikes, raise "
                "--min-active or --thin, or choose --areas."
            )
    candidates = [sum(comb(n_nodes, k) for k in range(2, order + 1)) for _, n_nodes in shapes]
    rows = [max(n_rows, FEWEST_COUNTED_ROWS) for n_rows, _ in shapes]
    work = sum(4 * n * count for n, count in zip(rows, candidates, strict=True)) / TRILLION
    if work > max_work:
        raise InputError(
            f"A scan of the {sum(candidates):,} candidates up to order {order} takes {work:,.0f} "
            f"trillion operations, and the whole fit about {work / TRILLIONS_PER_CORE_HOUR:,.1f} "
            f"core-hours. The limit is {max_work:g} trillion. Lower --order or the number of nodes "
            "or rows (for spikes: --min-active, --areas, --stimulus, --thin), or raise --max-work."
        )
