"""First clusters for the paper's fit, which reassigning cells alone would not escape."""

import numpy as np

from tensift.containers.contacts import Contacts
from tensift.zits.cluster_count import separate_groups
from tensift.zits.likelihood import Array
from tensift.zits.mixture import Cloud, tightest_k_means
from tensift.zits.paper.model import PaperParameters
from tensift.zits.pixels import CisPixels, cis_pixels

GRIDS = (6, 20)
POWER_ITERATIONS = 8


def labels_from_pictures(
    contacts: Contacts, cells: Array, n_clusters: int | None, rng: np.random.Generator
) -> tuple[Array, int]:
    """Clusters of coarse pictures of the cells, and their number."""
    chroms = contacts.bins.modelled_chroms
    features = np.hstack([_coarse_picture(cis_pixels(contacts, c, cells)) for c in chroms])
    features[:, np.ptp(features, axis=0) == 0] = 0  # or scaling would blow up their rounding
    features /= features.std(axis=0) + 1e-9
    points = _principal_components(features, (n_clusters or 8) + 1, rng)
    if n_clusters is None:
        labels = separate_groups(Cloud.plain(points, np.ones(len(cells))), rng)
        return labels, int(labels.max()) + 1
    return tightest_k_means(points, n_clusters, rng), n_clusters


def labels_from_embedding(
    contacts: Contacts,
    cells: Array,
    parameters: PaperParameters,
    n_clusters: int,
    rng: np.random.Generator,
) -> Array:
    """Clusters of the cells' own weights on a fitted locus embedding."""
    chromosomes = zip(contacts.bins.modelled_chroms, parameters.factors, strict=True)
    features = [
        _own_weights(cis_pixels(contacts, chrom, cells), factors.locus_embedding)
        for chrom, factors in chromosomes
    ]
    points = _principal_components(np.hstack(features), n_clusters, rng)
    return tightest_k_means(points, n_clusters, rng)


def _principal_components(features: Array, count: int, rng: np.random.Generator) -> Array:
    features = features - features.mean(axis=0)
    components = rng.normal(size=(len(features), count)).astype(features.dtype)
    for _ in range(POWER_ITERATIONS):
        components = features @ np.linalg.qr(features.T @ components)[0]
    vectors, strengths, _ = np.linalg.svd(components.astype(float), full_matrices=False)
    return vectors * strengths


def _sums(pixels: CisPixels, group: Array, n_groups: int, weight: Array | float = 1.0) -> Array:
    """(cells, 2 × groups): non-zero pairs, which show p, and log counts, which show λ."""
    index = pixels.cell.astype(np.int64) * n_groups + group
    sums = [
        np.bincount(index, weight * values, pixels.n_cells * n_groups).reshape(-1, n_groups)
        for values in (np.ones(len(index)), np.log(pixels.count))
    ]
    return np.hstack(sums, dtype=np.float32)


def _coarse_picture(pixels: CisPixels) -> Array:
    """Sums in the squares of two grids, and at each locus."""
    ends = pixels.first, pixels.first + pixels.distance
    pictures = [sum(_sums(pixels, locus, pixels.n_bins) for locus in ends)]
    for side in GRIDS:
        row, column = (locus * side // pixels.n_bins for locus in ends)
        pictures.append(_sums(pixels, column * (column + 1) // 2 + row, side * (side + 1) // 2))
    return np.hstack(pictures)


def _own_weights(pixels: CisPixels, locus_embedding: Array) -> Array:
    """Sums weighted by each component's α_i α_j, scaled so that their noise is white."""
    second = pixels.first + pixels.distance
    # Odd and even distances hold nearly the same signal, so their difference is noise.
    halves = np.stack(
        [
            _sums(pixels, pixels.distance % 2, 2, component[pixels.first] * component[second])
            for component in locus_embedding.T
        ],
        axis=1,
    ).reshape(pixels.n_cells, -1, 2)
    noise = np.cov(halves[..., 0] - halves[..., 1], rowvar=False, bias=True)
    variances, directions = np.linalg.eigh(noise)
    return halves.sum(axis=2) @ directions / np.sqrt(variances + 1e-3 * variances.mean() + 1e-12)
