"""Tells a coupling from the lack of coincidences that a spike sorter's losses make."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from tensift.ising.default.rows import Rows
from tensift.ising.hypergraphs import Edge

MARGIN = 1.25  # a loss is measured with noise, and its weight is an approximation


def shares_beyond_losses(rows: Rows, weights: Mapping[Edge, float]) -> dict[Edge, float]:
    """The share of each weight that `rows.losses` cannot explain."""
    if (losses := rows.losses) is None:
        return dict.fromkeys(weights, 1.0)
    active = (1 + rows.means.astype(float)) / 2
    spikes = -np.log1p(-active)  # in a bin
    # Other units' spikes block part of a bin too, and a loss weighs more in what they leave.
    effects = spikes / active * np.sqrt(1 + losses @ spikes)

    def share(edge: Edge, weight: float) -> float:
        if any(losses[pair] >= 1 for pair in combinations(edge, 2)):
            return 0.0
        if len(edge) > 2 or weight >= 0:
            return 1.0
        log_odds = np.log1p(-float(losses[edge])) * effects[list(edge)].prod()
        return max(1 - MARGIN * log_odds / 4 / weight, 0.0)

    return {edge: share(edge, weight) for edge, weight in weights.items()}
