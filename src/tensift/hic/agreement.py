"""How far two ways of grouping the same cells agree."""

import numpy as np


def adjusted_rand_index(one: list[str], other: list[str]) -> float:
    """As scikit-learn's, whose import would take longer than the rest of a job."""

    def pairs(labels: object) -> float:
        sizes = np.unique(np.asarray(labels), axis=0, return_counts=True)[1]
        return float((sizes * (sizes - 1)).sum() / 2)

    together, either = pairs(np.column_stack([one, other])), (pairs(one), pairs(other))
    chance = either[0] * either[1] / (len(one) * (len(one) - 1) / 2)
    best = sum(either) / 2
    return 1.0 if best == chance else (together - chance) / (best - chance)
