"""Columns that no model can treat like the others, and the sentences that name them."""

from collections.abc import Sequence

import numpy as np

from tensift.errors import listing
from tensift.ising.result import IsingFit


def constant_and_duplicated(x: np.ndarray) -> tuple[tuple[int, ...], tuple[tuple[int, ...], ...]]:
    """In `x` (nodes, rows): the constant nodes, and the groups of equal or opposite ones."""
    constant = []
    alike: dict[bytes, list[int]] = {}
    for node, values in enumerate(x):
        pattern = np.packbits(values != values[0])
        if pattern.any():
            alike.setdefault(pattern.tobytes(), []).append(node)
        else:
            constant.append(node)
    return tuple(constant), tuple(tuple(group) for group in alike.values() if len(group) > 1)


def column_cautions(fit: IsingFit, names: Sequence[str]) -> list[str]:
    def named(nodes: Sequence[int]) -> str:
        return listing(names[node] for node in nodes)

    cautions = []
    if fit.constant:
        cautions.append(f"These columns are constant and were left out: {named(fit.constant)}.")
    if fit.duplicated:
        groups = listing(f"({named(group)})" for group in fit.duplicated)
        cautions.append(
            f"These columns are duplicates or opposites of each other: {groups}. "
            "The first of each group stands for all of it."
        )
    if fit.predictable:
        cautions.append(
            f"These columns are perfectly predictable from the others or from the strata: "
            f"{named(fit.predictable)}. Their weights are only bounds, and other hyperedges could "
            "describe them as well."
        )
    return cautions
