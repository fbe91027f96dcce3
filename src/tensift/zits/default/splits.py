"""The best split of one cluster in two, and whether it is one between types.

A split between types either has a valley once the cells' state is taken as given, or else is a
large difference that noise blurs. A gradient is neither: the other clusters vary along it too.
"""

from dataclasses import dataclass, replace

import numpy as np

from tensift.zits.cluster_count import CELLS_IN_COMPONENT
from tensift.zits.default.embedding import Yardsticks
from tensift.zits.likelihood import Array
from tensift.zits.mixture import (
    Cloud,
    Mixture,
    fit_mixture,
    mixture_from,
    one_hot,
    tightest_k_means,
)

STARTS = 4
TAIL = 0.1  # the share of cells with which a rare type starts
MAIN_AXES = 2
CLEAR = 10.0  # log odds
SEPARATE = 5.0  # standard deviations between clusters that do not overlap
FAR_APART = 8.0
DISTINCT = 3.5  # a cut through an even gradient leaves √12
MOST_FROM_STATE = 0.45
LEAST_EFFECT = 0.14  # root mean square log ratio between the maps of two types
SHARED = 0.2  # the other clusters' variance along a gradient, as a share of this one's


def are_separate(separation: Array | float, effect: Array | float) -> Array:
    """A slight difference, as between donors, makes clusters only if it is beyond all doubt."""
    return np.greater_equal(separation, np.where(effect >= LEAST_EFFECT, SEPARATE, FAR_APART))


@dataclass(frozen=True, eq=False)
class Split:
    mixture: Mixture  # of two parts
    evidence: float  # BIC's log odds over no split
    separation: float  # in standard deviations
    effect: float  # root mean square log ratio between the parts' maps
    from_state: float  # the share of that which the cells' distance profiles explain

    @property
    def is_supported(self) -> bool:
        return self.evidence > 0

    @property
    def is_separate(self) -> bool:
        return self.evidence >= CLEAR and bool(are_separate(self.separation, self.effect))

    @property
    def is_like_types(self) -> bool:
        return self.effect >= LEAST_EFFECT and self.from_state <= MOST_FROM_STATE

    def is_blurred_type(self, own: Array, others: Array, noise: Array) -> bool:
        """`own` and `others` are the covariances within this cluster, and within the others."""
        axis = np.linalg.solve(self.mixture.scatter, np.subtract(*self.mixture.centres))
        here, elsewhere = (axis @ (scatter - np.diag(noise)) @ axis for scatter in (own, others))
        clear = self.evidence >= CLEAR and self.separation >= DISTINCT
        return clear and self.is_like_types and elsewhere <= SHARED * here


def best_split(
    cloud: Cloud, given_state: bool, yardsticks: Yardsticks, rng: np.random.Generator
) -> Split:
    """`cloud` holds the factors of one cluster's cells, with their state as the covariates."""
    own = cloud if given_state else Cloud.plain(cloud.points, cloud.amplitude)
    if len(cloud) < 2:
        nothing = np.zeros((2, len(yardsticks.noise)))
        return Split(
            Mixture(nothing, np.full(2, 0.5), np.diag(yardsticks.noise), nothing[:0]), 0, 0, 0, 0
        )
    whole = mixture_from(own, np.ones((len(own), 1)))
    tails = _tails(whole.corrected(own) - own.amplitude[:, None] * whole.centres, whole, rng)
    fits = [
        fit_mixture(own, 2, rng, STARTS),
        *(mixture_from(own, one_hot(tail, 2)) for tail in tails),
    ]
    mixture = max(fits, key=lambda fit: fit.log_likelihood(own))
    return _measured(mixture, own, cloud, yardsticks)


def finer_split(cloud: Cloud, yardsticks: Yardsticks, rng: np.random.Generator) -> Split:
    """The best split, sought also along the cluster's own main axes, where BIC asks for less."""
    whole = best_split(cloud, False, yardsticks, rng)
    if len(cloud) < 2 * CELLS_IN_COMPONENT:
        return whole
    plain = Cloud.plain(cloud.points, cloud.amplitude)
    centre = mixture_from(plain, np.ones((len(cloud), 1)), iterations=1).centres
    centred = (cloud.points - cloud.amplitude[:, None] * centre) / np.sqrt(yardsticks.noise + 1e-12)
    axes = np.linalg.svd(centred, full_matrices=False)[2][:MAIN_AXES]
    flat = Cloud.plain(centred @ axes.T, cloud.amplitude)
    halves = fit_mixture(flat, 2, rng, STARTS)
    evidence = halves.evidence(flat) - mixture_from(flat, np.ones((len(flat), 1))).evidence(flat)
    along = _measured(
        mixture_from(plain, halves.membership(flat), iterations=1), plain, cloud, yardsticks
    )
    enough = np.bincount(halves.labels(flat), minlength=2).min() >= CELLS_IN_COMPONENT
    return replace(along, evidence=evidence) if enough and evidence > whole.evidence else whole


def plain_cut(
    cloud: Cloud,
    given_state: bool,
    n_factors: int,
    yardsticks: Yardsticks,
    rng: np.random.Generator,
) -> Split:
    """The cut of k-means along the first factors, for types that overlap too far to show a dip."""
    own = cloud if given_state else Cloud.plain(cloud.points, cloud.amplitude)
    leading = mixture_from(own, np.ones((len(own), 1))).corrected(own)[:, :n_factors]
    halves = one_hot(tightest_k_means(leading, 2, rng), 2)
    return _measured(mixture_from(own, halves, iterations=1), own, cloud, yardsticks)


def _measured(mixture: Mixture, own: Cloud, cloud: Cloud, yardsticks: Yardsticks) -> Split:
    plain, membership = Cloud.plain(cloud.points, cloud.amplitude), mixture.membership(own)
    whole = mixture_from(own, np.ones((len(own), 1)))
    effect, remaining = (
        float(np.linalg.norm(np.subtract(*fit.centres) * yardsticks.effect))
        for fit in (mixture_from(cells, membership, iterations=1) for cells in (plain, cloud))
    )
    evidence = mixture.evidence(own) - whole.evidence(own)
    enough = np.bincount(membership.argmax(axis=1), minlength=2).min() >= CELLS_IN_COMPONENT
    return Split(
        mixture,
        evidence if enough else min(evidence, 0.0),
        float(mixture.separations()[0, 1]),
        effect,
        max(1 - remaining / (effect + 1e-12), 0.0),
    )


def _tails(residuals: Array, whole: Mixture, rng: np.random.Generator) -> list[Array]:
    """Sets of cells that stand out in one direction. k-means would cut through the middle."""
    white = residuals @ whole.whitening()
    white /= np.linalg.norm(white, axis=1, keepdims=True) ** 0.5 + 1e-12  # against lone outliers
    size = max(1, round(TAIL * len(white)))
    directions = white[rng.permutation(len(white))[: round(3 / TAIL)]]
    for _ in range(10):
        along = white @ directions.T
        inside = along >= np.partition(along, -size, axis=0)[-size]
        directions = inside.T @ white
    order = np.argsort(-np.linalg.norm(directions, axis=1), kind="stable")
    chosen: list[Array] = []
    for tail in inside.T[order]:
        if all(np.sum(tail & other) < size / 2 for other in chosen):
            chosen.append(tail)
    return chosen[:STARTS]
