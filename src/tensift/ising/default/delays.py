"""Tells a coupling within a row from the shadow that a delayed one casts.

Given a window's totals, an excess of pairs a few rows apart leaves a lack of them in the same row.
So a pair counts only if its correlogram, which no window shapes, has a peak or a trough at 0.
"""

from collections.abc import Mapping
from functools import cache

import numpy as np

from tensift.ising.default.rows import Rows
from tensift.ising.hypergraphs import Edge

CLEAR_Z = 3.0


def delayed_pairs(rows: Rows, weights: Mapping[Edge, float]) -> set[Edge]:
    """Those pairs whose row in common does not stand out from the lags on both sides."""
    if rows.window_factor is None:
        return set()
    width = np.bincount(rows.factors[rows.window_factor]).max()
    lags = np.unique(np.linspace(1, width, 8).round().astype(int))
    masks = [(rows.trials[lag:] == rows.trials[:-lag]).astype(np.float32) for lag in lags]
    same = [(lag, own, own.sum()) for lag, own in zip(lags, masks, strict=True)]
    strata = [(own, np.bincount(own)) for own in np.delete(rows.factors, rows.window_factor, 0)]

    @cache
    def centred(node: int) -> np.ndarray:
        values = rows.deviations(node)
        for factor, size in strata:
            values -= (np.bincount(factor, values) / size).astype(np.float32)[factor]
        return values

    def stands_out(edge: Edge) -> bool:
        one, other = map(centred, edge)
        sides, squares = [], []
        for first, second in ((one, other), (other, one)):
            products = (
                (first[lag:] * second[:-lag] * own, count) for lag, own, count in same if count
            )
            moments = [(own.sum() / count, own @ own / count) for own, count in products]
            sides.append(np.median([mean for mean, _ in moments]))
            squares += [square for _, square in moments]
        excess = np.sign(weights[edge]) * (one @ other / rows.n_rows - np.array(sides))
        return bool(excess.min() > CLEAR_Z * np.sqrt(np.median(squares) / rows.n_rows))

    pairs = [edge for edge in weights if len(edge) == 2]
    return {
        edge for edge, clear in zip(pairs, rows.map(stands_out, pairs), strict=True) if not clear
    }
