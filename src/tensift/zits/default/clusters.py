"""The search for clusters: separate groups first, then splits, with doublets kept out."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from tensift.zits.cluster_count import (
    COMPONENTS,
    MOST_CELLS,
    components_of,
    groups_of,
    separate_groups,
)
from tensift.zits.default.cycle import Ring, find_ring
from tensift.zits.default.doublets import (
    doublet_scores,
    refitted_without_doublets,
    without_doublet_clusters,
)
from tensift.zits.default.embedding import Embedding, Yardsticks
from tensift.zits.default.splits import Split, are_separate, best_split, finer_split, plain_cut
from tensift.zits.likelihood import Array
from tensift.zits.mixture import Cloud, Mixture, fit_mixture, mixture_from, one_hot

LEAST_SHARE = 1e-6  # so that the likeliest cluster stays the likeliest
COINCIDING = 0.9
FEW_CELLS = 20  # too few for clusters to mean much
CONFOUNDED = (
    "Batch and cluster cannot be told apart: a group of similar cells has its batches to itself, "
    "so correcting for batch also removes what sets that group apart. Compare a run without the "
    "batch column; only batches that mix cell types can settle it."
)
UNSUPPORTED = (
    "The cells do not fall into {asked} clearly separate groups (the data show {found}), so some "
    "clusters overlap, or cut through one group or a gradient."
)


class Clusters(NamedTuple):
    mixture: Mixture  # of all the points' columns, with a shift for each batch
    splits: tuple[Split, ...]  # the next finer one of each cluster
    rings: tuple[Ring | None, ...]
    kinds: tuple[int, ...]  # equal for clusters that only the asked number cuts apart
    cautions: tuple[str, ...]


class _Cluster(NamedTuple):
    cells: Array
    ring: Ring | None
    kind: int = 0


def find_clusters(
    cloud: Cloud,
    short_share: Array,
    embedding: Embedding,
    yardsticks: Yardsticks,
    n_clusters: int | None,
    rng: np.random.Generator,
) -> Clusters:
    """`cloud` has a covariate for each batch."""
    batch, mean_batch = cloud.covariates.argmax(axis=1), cloud.covariates.mean(axis=0)
    cloud = replace(cloud, covariates=cloud.covariates - mean_batch)
    search = _Search(embedding.n_state, yardsticks, rng)
    single, groups = np.ones(len(cloud), bool), np.zeros(len(cloud), int)
    if embedding.n_significant:
        single, groups = search.groups_of_singles(cloud)
    everyone, cloud = cloud, cloud[single]

    finest = groups
    if batch.any() and embedding.n_significant:
        # Types that the state hides would pass their difference on to the batches' shifts.
        others = separate_groups(without_state(cloud, embedding.n_state), rng)
        finest = np.unique(groups * len(groups) + others, return_inverse=True)[1]
    flat = mixture_from(cloud, one_hot(finest), iterations=1).flattened(cloud)
    clusters = [
        _Cluster(cells, find_ring(flat[cells], embedding.n_state, short_share[single][cells], rng))
        for cells in map(np.flatnonzero, one_hot(groups).T)
    ]
    if embedding.n_significant:
        clusters = search.with_hidden_types(flat, clusters)
        if len(clusters) == 1 and len(cloud) >= FEW_CELLS:
            clusters = search.cut_if_unlike(flat, clusters[0], embedding.n_significant)
    clusters = [own._replace(kind=kind) for kind, own in enumerate(clusters)]
    found = len(clusters)
    if n_clusters and n_clusters != found:
        clusters = search.forced(cloud, flat, clusters, n_clusters)

    mixture = mixture_from(cloud, _membership(clusters, len(cloud)))
    if not n_clusters:
        mixture, dropped, _ = without_doublet_clusters(mixture, everyone)
        clusters = [own for label, own in enumerate(clusters) if label not in dropped]
    mixture = refitted_without_doublets(mixture, everyone)
    flat, labels = mixture.flattened(cloud), mixture.labels(cloud)
    samples = (
        rng.permutation(np.flatnonzero(labels == n))[:MOST_CELLS] for n in range(len(clusters))
    )
    splits = tuple(
        finer_split(given_state(flat[own], embedding.n_state), yardsticks, rng) for own in samples
    )
    cautions = []
    if batch.any() and embedding.n_significant:
        bare = without_state(Cloud.plain(cloud.points, cloud.amplitude), embedding.n_state)
        plain = separate_groups(bare, rng)
        if not plain.any() and n_clusters:
            plain = fit_mixture(bare, n_clusters, rng).labels(bare)
        cautions += [CONFOUNDED] * _confounded(plain, finest, batch[single])
    if found < len(clusters):
        cautions.append(UNSUPPORTED.format(asked=len(clusters), found=found))
    # Shifts that average to zero leave a cell of an unknown batch where it is.
    shifts = mixture.batch_shifts - mean_batch @ mixture.batch_shifts
    rings, kinds = tuple(own.ring for own in clusters), tuple(own.kind for own in clusters)
    return Clusters(replace(mixture, batch_shifts=shifts), splits, rings, kinds, tuple(cautions))


def _nearest_pair(gaps: Array) -> tuple[np.intp, ...]:
    return np.unravel_index(np.where(np.tri(len(gaps)), np.inf, gaps).argmin(), gaps.shape)


def _membership(clusters: list[_Cluster], n_cells: int) -> Array:
    return 1.0 * np.array([np.isin(np.arange(n_cells), own.cells) for own in clusters]).T


def without_state(cloud: Cloud, n_state: int) -> Cloud:
    return replace(cloud, points=cloud.points[:, : cloud.points.shape[1] - n_state])


def given_state(cloud: Cloud, n_state: int) -> Cloud:
    """The factors alone, with the cells' state among the covariates."""
    factors, state = np.hsplit(cloud.points, [cloud.points.shape[1] - n_state])
    state = state / cloud.amplitude[:, None]
    return Cloud(factors, cloud.amplitude, np.hstack([cloud.covariates, state]))


@dataclass(frozen=True, eq=False)
class _Search:
    n_state: int
    yardsticks: Yardsticks
    rng: np.random.Generator

    def groups_of_singles(self, cloud: Cloud) -> tuple[Array, Array]:
        """Which cells are no doublets, and their groups. Doublets would fill the valleys."""
        own = given_state(cloud, self.n_state)
        components = components_of(own, self.rng)
        parents, _, rate = without_doublet_clusters(components, own)
        single = doublet_scores(parents, own, rate) < 0.5
        if not single.all():
            components = components_of(own[single], self.rng)
        return single, self._without_slight_differences(
            own[single], groups_of(components, own[single])
        )

    def _without_slight_differences(self, cloud: Cloud, groups: Array) -> Array:
        while groups.any():
            mixture = mixture_from(cloud, one_hot(groups), iterations=1)
            gaps, centres = mixture.separations(), mixture.centres * self.yardsticks.effect
            separate = are_separate(gaps, np.linalg.norm(centres[:, None] - centres, axis=2))
            if (separate | np.eye(len(gaps), dtype=bool)).all():
                break
            one, other = _nearest_pair(np.where(separate, np.inf, gaps))
            groups = np.unique(np.where(groups == other, one, groups), return_inverse=True)[1]
        return groups

    def split(self, flat: Cloud, cluster: _Cluster, given_state: bool) -> Split:
        sample = self.rng.permutation(cluster.cells)[:MOST_CELLS]
        own = self._factors(flat[sample], cluster.ring)
        if given_state:
            return best_split(own, True, self.yardsticks, self.rng)
        return finer_split(own, self.yardsticks, self.rng)

    def _factors(self, flat: Cloud, ring: Ring | None) -> Cloud:
        own = given_state(flat, self.n_state)
        if ring is None:
            return own
        angles = ring.angles(flat)
        return replace(own, covariates=np.c_[own.covariates, np.cos(angles), np.sin(angles)])

    def _scatter(self, flat: Cloud) -> Array:
        points, amplitude = without_state(flat, self.n_state).points, flat.amplitude
        centred = points - np.outer(amplitude, amplitude @ points) / (amplitude @ amplitude)
        return centred.T @ centred

    def _parts(self, flat: Cloud, cluster: _Cluster, split: Split) -> list[_Cluster]:
        own = self._factors(flat[cluster.cells], cluster.ring)
        own = replace(own, covariates=own.covariates[:, : len(split.mixture.batch_shifts)])
        labels = split.mixture.labels(own)
        return [cluster._replace(cells=cluster.cells[labels == part]) for part in (0, 1)]

    def with_hidden_types(self, flat: Cloud, clusters: list[_Cluster]) -> list[_Cluster]:
        """Split clusters for as long as a split is one between types."""

        def options(cluster: _Cluster) -> tuple[_Cluster, Split, Split]:
            # Arcs of a ring are no types, so its cells are always judged given their place on it.
            given = self.split(flat, cluster, given_state=True)
            return (
                cluster,
                given,
                given if cluster.ring else self.split(flat, cluster, given_state=False),
            )

        tried = [options(cluster) for cluster in clusters]
        while len(tried) < COMPONENTS[-1]:
            scatters = np.array([self._scatter(flat[own.cells]) for own, _, _ in tried])
            passed = []
            for index, (own, given, plain) in enumerate(tried):
                here = scatters[index] / len(own.cells)
                others = np.delete(scatters, index, 0).sum(axis=0) / max(
                    len(flat) - len(own.cells), 1
                )
                if given.is_separate:
                    passed.append((given.evidence, index, given))
                elif plain.is_blurred_type(here, others, self.yardsticks.noise):
                    passed.append((plain.evidence, index, plain))
            if not passed:
                break
            _, index, split = max(passed, key=lambda option: option[0])
            tried += map(options, self._parts(flat, tried.pop(index)[0], split))
        return [cluster for cluster, _, _ in tried]

    def cut_if_unlike(self, flat: Cloud, everyone: _Cluster, n_factors: int) -> list[_Cluster]:
        """Cells that differ as much as types do get their best split, even with no dip between."""
        own = self._factors(flat, everyone.ring)
        cut = plain_cut(own, bool(everyone.ring), n_factors, self.yardsticks, self.rng)
        return self._parts(flat, everyone, cut) if cut.is_like_types else [everyone]

    def forced(
        self, cloud: Cloud, flat: Cloud, clusters: list[_Cluster], n_clusters: int
    ) -> list[_Cluster]:
        """As many clusters as the user asks for."""
        if len(clusters) == 1:
            own = without_state(cloud, self.n_state)
            labels = fit_mixture(own, n_clusters, self.rng).labels(own)
            return [
                clusters[0]._replace(cells=np.flatnonzero(labels == n)) for n in range(n_clusters)
            ]
        while len(clusters) > n_clusters:
            gaps = mixture_from(flat, _membership(clusters, len(flat)), iterations=1).separations()
            pair = _nearest_pair(gaps)
            joined = _Cluster(
                np.concatenate([clusters[n].cells for n in pair]), None, clusters[pair[0]].kind
            )
            clusters = [*(own for n, own in enumerate(clusters) if n not in pair), joined]
        tried = [(own, self.split(flat, own, given_state=False)) for own in clusters]
        while len(tried) < n_clusters:
            best = tried.pop(int(np.argmax([split.evidence for _, split in tried])))
            tried += [(own, self.split(flat, own, False)) for own in self._parts(flat, *best)]
        return [cluster for cluster, _ in tried]


def _confounded(before: Array, after: Array, batch: Array) -> bool:
    """Whether a group found before correction is made of batches that hold nothing else.

    A batch that still spans several groups after correction anchors its own shift, and is fine.
    """
    before_table, after_table = (
        np.eye(labels.max() + 1)[labels].T @ np.eye(batch.max() + 1)[batch]
        for labels in (before, after)
    )
    nearly_all = COINCIDING * np.bincount(batch)
    unanchored = after_table.max(axis=0) >= nearly_all
    in_own_batches = (before_table * (before_table >= nearly_all) * unanchored).sum(axis=1)
    return bool(before.any() and np.any(in_own_batches > COINCIDING * before_table.sum(axis=1)))


def real_separation(mixture: Mixture, cloud: Cloud, n_significant: int) -> Array:
    """(clusters, clusters) shares: on factors above the noise, and beyond what sampling adds.

    A mixture separates any cells, even on factors that are noise. If only a share of the squared
    distance between two centres is real, the true log odds are that share of the fitted ones.
    """
    n_clusters, n_factors = mixture.centres.shape
    gaps = mixture.centres[:, None] - mixture.centres

    def squared_distances(leading: int) -> Array:
        own = gaps[..., :leading]
        return np.sum(own @ np.linalg.inv(mixture.scatter[:leading, :leading]) * own, axis=2)

    # The usual unbiased estimate of a Mahalanobis distance.
    spare_cells = max(len(cloud) - n_clusters - n_factors - 1, 0) / len(cloud)
    error = n_factors / (cloud.amplitude**2 @ mixture.membership(cloud) + 1e-9)
    real = spare_cells * squared_distances(n_significant) - np.add.outer(error, error)
    return np.clip(real / (squared_distances(n_factors) + 1e-12), LEAST_SHARE, 1)


def tempered(membership: Array, real_shares: Array) -> Array:
    """(cells, clusters) probabilities, with the odds against each cell's own cluster as is real."""
    odds = membership / membership.max(axis=1, keepdims=True) + np.finfo(float).tiny
    odds **= real_shares[membership.argmax(axis=1)]
    return odds / odds.sum(axis=1, keepdims=True)
