"""New cells of a type that the model never saw, judged as groups since one cell says little."""

import numpy as np

from tensift.zits.cluster_count import components_of
from tensift.zits.default.splits import LEAST_EFFECT, SEPARATE
from tensift.zits.likelihood import Array
from tensift.zits.mixture import Cloud, Mixture, mixture_from


def in_unknown_groups(patterns: Cloud, effect: Array, mixture: Mixture, known: Cloud) -> Array:
    """`patterns` and `effect` are from `Embedding.unexplained`; `known` has the cells' factors."""
    groups = components_of(patterns, np.random.default_rng(0))
    is_unknown = np.linalg.norm(groups.centres * effect, axis=1) >= LEAST_EFFECT
    is_unknown &= np.linalg.norm(groups.centres, axis=1) >= SEPARATE
    unknown = groups.membership(patterns)[:, is_unknown]
    if not unknown.size:
        return np.zeros(len(known), bool)
    # A new type also has a place of its own among the factors, which settles its shallow cells.
    both = np.hstack([patterns.points, mixture.corrected(known) @ mixture.whitening()])
    cloud = Cloud.plain(both, known.amplitude)
    others = mixture.membership(known) * (1 - unknown.sum(axis=1, keepdims=True))
    membership = mixture_from(cloud, np.hstack([unknown, others]), iterations=1).membership(cloud)
    return membership[:, : unknown.shape[1]].sum(axis=1) > 0.5
