"""The default method from rows to hyperedges, and the sizes that it accepts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import comb

import numpy as np

from tensift.errors import InputError
from tensift.ising.default.appraisal import detectable_weights, held_out_gains
from tensift.ising.default.delays import delayed_pairs
from tensift.ising.default.evidence import degrees_of_freedom, is_rare
from tensift.ising.default.levels import Levels, leads_of
from tensift.ising.default.losses import shares_beyond_losses
from tensift.ising.default.model import Model, proper_subsets
from tensift.ising.default.rows import Rows
from tensift.ising.default.screen import scan_work
from tensift.ising.default.search import Search
from tensift.ising.default.state import shared_state
from tensift.ising.default.weights import estimate_weights, implied_subsets
from tensift.ising.hypergraphs import Edge
from tensift.ising.result import Hyperedge, IsingFit, replication
from tensift.ising.settings import MOST_NODES, IsingSettings
from tensift.significance import implied_se
from tensift.wording import counted

CERTAIN = 0.2  # a node is predictable if no row has a higher chance of its other value
FEW_DEGREES = 20
MOST_VALUES = 3 * 10**8  # rows × nodes; each takes about 40 bytes
TRILLION = 10**12
TRILLIONS_PER_CORE_HOUR = 150  # of a whole fit


@dataclass(frozen=True)
class Findings:
    search: Search
    settled: bool
    hyperedges: tuple[Hyperedge, ...]
    delayed: set[Edge]
    lost: set[Edge]  # those that the faults of spike sorting explain


def fit_default(
    rows: Rows, settings: IsingSettings, has_state: bool, halves: np.ndarray | None
) -> IsingFit:
    """With `halves`, a mask of one of them, the result is also appraised."""
    base = Model(rows, shared_state if has_state else None)
    found = find_hyperedges(base, settings)
    model, levels, n_found = found.search.model, found.search.levels, len(found.hyperedges)
    fit = IsingFit(
        method="default",
        orders=tuple(levels.orders),
        hyperedges=found.hyperedges,
        implied=implied_subsets(model, {edge.nodes: edge.weight for edge in found.hyperedges}),
        thresholds={order: levels.largest_threshold(order, n_found) for order in levels.orders},
        state_factors=len(model.state),
        state_coupling=tuple(float(fit.response[0]) for fit in model.nodes if len(fit.response)),
        predictable=_predictable(model),
        cautions=_cautions(found),
    )
    if halves is None:
        return fit
    bars = {order: levels.bar(order, n_found) for order in levels.orders}
    detectable = detectable_weights(model, bars, np.random.default_rng(settings.random_state))
    # A group that passes in one half comes near to passing in the whole, so no half is scanned.
    z = found.search.z
    groups = sorted((e for e in z if z[e] > levels.bar(e, n_found) / 2), key=lambda e: (-z[e], e))
    if not (n_found and 0 < halves.sum() < len(halves)):
        return replace(fit, detectable=detectable)
    one, other = (
        find_hyperedges(Model(rows.subset(half), lambda *_: base.shared), settings, groups)
        for half in (~halves, halves)
    )
    trained = {edge.nodes for edge in one.hyperedges}
    return replace(
        fit,
        detectable=detectable,
        gains=held_out_gains(base, one.search.model, trained, halves, levels.orders),
        replication=replication(one.hyperedges, other.hyperedges, fit.orders),
    )


def find_hyperedges(
    base: Model, settings: IsingSettings, groups: list[Edge] | None = None
) -> Findings:
    rows = base.rows
    orders = range(2, min(settings.highest_order, rows.n_nodes) + 1)
    fdr, degrees = settings.error_rate == "fdr", degrees_of_freedom(rows)
    rarest = tuple(np.argsort(rows.rarer_shares))
    rare_orders = [order for order in orders if order > 3 and is_rare(rows, rarest[:order])]
    levels = Levels(
        rows.n_nodes, orders, settings.level, fdr, degrees, leads_of(base, orders), rare_orders
    )
    search = Search(base, levels, groups)
    settled = search.run()
    edges, estimates = search.model.edges, estimate_weights(search.model)
    z, least_z = ({edge: own[edge] for edge in edges} for own in (search.z, search.least_z))
    # Centring a larger hyperedge makes terms of its subsets, whose own weight may yet be zero.
    for edge in proper_subsets(own for own in edges if not is_rare(rows, own)) & edges:
        wald = abs(estimates[edge][0]) / estimates[edge][1]
        z[edge], least_z[edge] = min(z[edge], wald), min(least_z[edge], wald)
    weights = {edge: estimates[edge][0] for edge in levels.passing(z)}
    shares = shares_beyond_losses(rows, weights)
    beyond = {edge: share * z[edge] for edge, share in shares.items()}
    sound = levels.passing(beyond)
    delayed = delayed_pairs(rows, {edge: weights[edge] for edge in sound})
    passing = levels.passing({edge: beyond[edge] for edge in sound - delayed})
    hyperedges = tuple(
        _reported(edge, estimates[edge][0], least_z[edge], levels)
        for edge in sorted(passing, key=lambda edge: (len(edge), -least_z[edge], edge))
    )
    return Findings(search, settled, hyperedges, delayed, weights.keys() - sound)


def _predictable(model: Model) -> tuple[int, ...]:
    """Gaps can leave a node so few rows that any would seem to be."""
    misses = (abs(fit.rows.residual(fit.odds)).max() for fit in model.nodes)
    certain = [node for node, miss in enumerate(misses) if miss < CERTAIN]
    return tuple(
        n for n in certain if not model.rows.has_gaps or len(model.nodes[n].odds) > FEW_DEGREES
    )


def _reported(edge: Edge, weight: float, z: float, levels: Levels) -> Hyperedge:
    """The standard error is the one that the test implies (9, in docs/ising-test.md)."""
    p_value = levels.p_value(z)
    return Hyperedge(edge, weight, implied_se(weight, p_value, z), p_value)


def _cautions(found: Findings) -> tuple[str, ...]:
    rows = found.search.model.rows
    degrees, delayed = degrees_of_freedom(rows), counted(len(found.delayed), "pair")
    cautions = {
        f"With {rows.n_trials:,} trials, variances have only {degrees:.0f} degrees of freedom, so "
        "only very strong couplings can be detected.": degrees < FEW_DEGREES,
        "The search did not settle: hyperedges still joined and left in its last cycle. Each one "
        "listed passes its test, but others could stand in for some.": not found.settled,
        f"Not listed: {delayed} that passed, but whose correlogram has no clear peak or trough at "
        "lag 0. A coupling with a delay can make those.": found.delayed,
        f"Not listed: {counted(len(found.lost), 'hyperedge')} that passed, but that spike sorting "
        "explains. It loses spikes that overlap, or has cut one neuron into two units.": found.lost,
    }
    return tuple(text for text, applies in cautions.items() if applies)


def check_work(tables: Sequence[np.ndarray], order: int, max_work: float) -> None:
    """Refuse at once what would take too long or too much memory. `tables` are (rows, nodes)."""
    for n_rows, n_nodes in (x.shape for x in tables):
        if n_nodes > MOST_NODES or n_rows * n_nodes > MOST_VALUES:
            raise InputError(
                f"{n_rows:,} rows of {n_nodes:,} nodes are too many: the limits are {MOST_NODES:,} "
                f"nodes and {MOST_VALUES:,} values. Use fewer columns or rows; for spikes, raise "
                "--min-rate or --thin, or choose --areas."
            )
    candidates = [comb(x.shape[1], k) for x in tables for k in range(2, order + 1)]
    work = sum(scan_work(x.T, k)[0] for x in tables for k in range(2, order + 1)) / TRILLION
    if work > max_work:
        raise InputError(
            f"A scan of the {sum(candidates):,} candidates up to order {order} takes {work:,.0f} "
            f"trillion operations, and the whole fit about {work / TRILLIONS_PER_CORE_HOUR:,.1f} "
            f"core-hours. The limit is {max_work:g} trillion. Lower --order or the number of nodes "
            "or rows (for spikes: --min-rate, --areas, --stimulus, --thin), or raise --max-work."
        )
