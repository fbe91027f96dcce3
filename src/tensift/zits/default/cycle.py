"""The cell cycle: cells of one group that lie on a ring, and each one's place on it.

The ring is an ellipse in four columns: the group's two main factors, and its two main axes of the
distance profile. Short-range contacts rise from one mitosis to the next, which gives it a start
and a direction.
"""

from dataclasses import dataclass

import numpy as np

from tensift.zits.likelihood import Array
from tensift.zits.mixture import Cloud, Mixture, fit_mixture, mixture_from, one_hot, softmax

ANGLES = np.linspace(0, 2 * np.pi, 36, endpoint=False)
PLACES = np.linspace(0, 1, 101)
LEAST_CELLS = 25
LEAST_RADIUS = 2.6  # of the ellipse's shorter axis, in standard deviations: a ring has a hole
LEAST_EVIDENCE = 8.0  # the log-likelihood over that of one blob
THREE_TYPES = 4.7  # they too stand around a hole, but further apart than the thirds of a ring
LEAST_SWING = 1.4  # the odds of short-range contacts in the last third over those in the first


@dataclass(frozen=True, eq=False)
class Ring:
    axes: Array  # (columns of the points, 4)
    mixture: Mixture  # a component at each of `ANGLES`
    percentiles: Array  # of the fitted cells' angles from the start
    start: float
    direction: float

    def angles(self, cloud: Cloud) -> Array:
        return _angles(self.mixture, _in_plane(cloud, self.axes))

    def places(self, cloud: Cloud) -> Array:
        """From 0 to 1: the share of the group's fitted cells that are earlier in the cycle."""
        turned = self.direction * (self.angles(cloud) - self.start) % (2 * np.pi)
        return np.interp(turned, self.percentiles, PLACES)


def find_ring(
    cloud: Cloud, n_state: int, short_share: Array, rng: np.random.Generator
) -> Ring | None:
    """`cloud` holds one group, corrected for batch. Its last `n_state` columns are the profile."""
    if len(cloud) < LEAST_CELLS or n_state < 2:
        return None
    from scipy.linalg import block_diag

    positions = cloud.points / cloud.amplitude[:, None]
    centred = cloud.amplitude[:, None] * (positions - positions.mean(axis=0))
    parts = np.hsplit(centred, [-n_state])
    axes = block_diag(*(np.linalg.svd(part, full_matrices=False)[2][:2].T for part in parts))
    axes /= (centred @ axes).std(axis=0) + 1e-12
    plane, (first, second) = _in_plane(cloud, axes), (centred @ axes).T[:2]
    guess = softmax(4 * np.cos(np.arctan2(second, first)[:, None] - ANGLES))
    basis = np.column_stack([np.ones(len(ANGLES)), np.cos(ANGLES), np.sin(ANGLES)])
    mixture = mixture_from(plane, guess, basis=basis)

    blob = mixture_from(plane, one_hot(np.zeros(len(cloud), int)))
    white = (mixture.centres - mixture.centres.mean(axis=0)) @ mixture.whitening()
    radius = np.linalg.svd(white)[1][1] / np.sqrt(len(ANGLES) / 2)
    angles = _angles(mixture, plane)
    start, direction, swing = _sawtooth(angles, short_share)
    evidence = mixture.log_likelihood(plane) - blob.log_likelihood(plane)
    if radius < LEAST_RADIUS or evidence < LEAST_EVIDENCE or swing < LEAST_SWING:
        return None
    thirds = fit_mixture(Cloud.plain(plane.points[:, :2], plane.amplitude), 3, rng)
    if thirds.separations()[np.triu_indices(3, 1)].min() > THREE_TYPES:
        return None
    turned = direction * (angles - start) % (2 * np.pi)
    return Ring(axes, mixture, np.quantile(turned, PLACES), start, direction)


def _in_plane(cloud: Cloud, axes: Array) -> Cloud:
    return Cloud.plain(cloud.points @ axes, cloud.amplitude)


def _angles(mixture: Mixture, plane: Cloud) -> Array:
    return np.angle(mixture.membership(plane) @ np.exp(1j * ANGLES))


def _sawtooth(angles: Array, short_share: Array) -> tuple[float, float, float]:
    """The start and direction along which short-range contacts rise most steadily, and how far."""
    share = np.clip(short_share, 1e-3, 1 - 1e-3)
    log_odds, ranks = np.log(share / (1 - share)), share.argsort().argsort() - (len(share) - 1) / 2

    def order(option: tuple[float, float]) -> Array:
        start, direction = option
        return np.argsort(direction * (angles - start) % (2 * np.pi))

    options = [(float(start), direction) for start in ANGLES for direction in (1.0, -1.0)]
    best = max(options, key=lambda option: ranks[order(option)] @ np.arange(len(ranks)))
    early, _, late = np.array_split(log_odds[order(best)], 3)
    return *best, float(np.exp(np.median(late) - np.median(early)))
