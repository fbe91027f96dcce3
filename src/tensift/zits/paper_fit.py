"""Fit the paper's model: improve the factors and reassign the cells, in turn."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from tensift.containers.contacts import Contacts
from tensift.errors import InputError
from tensift.parallel import thread_map
from tensift.progress import track
from tensift.zits import paper_solver
from tensift.zits.basis import orthonormal_basis
from tensift.zits.cluster_count import count_clusters
from tensift.zits.clustering import fit_mixture
from tensift.zits.likelihood import Array
from tensift.zits.model import Outcome
from tensift.zits.paper_model import Factors, PaperParameters, joined
from tensift.zits.pixels import CisPixels, cis_pixels
from tensift.zits.settings import ZitsSettings

USUAL_RANK = 4
MAX_LOCI = 3000
MAX_ROUNDS = 25
ITERATIONS_IN_ROUND = 40
START_GRIDS = (6, 20)


@dataclass(eq=False)
class _Chromosome:
    """One chromosome's fit in progress."""

    contacts: Contacts
    name: str
    settings: ZitsSettings
    rng: np.random.Generator
    blocks: tuple[Factors, ...] = ()  # one for all clusters, or one for each

    def __post_init__(self) -> None:
        self.mappable = self.contacts.bins.mappable[self.contacts.bins.span(self.name)]
        n_loci, settings = len(self.mappable), self.settings
        if n_loci > MAX_LOCI:
            raise InputError(
                f"{self.name} has {n_loci:,} bins, and the paper's method takes at most "
                f"{MAX_LOCI:,}. Choose a coarser resolution, or the default method."
            )
        self.rank = min(settings.rank or USUAL_RANK, n_loci)
        n_basis = settings.n_basis or max(n_loci // 3, self.rank)
        if n_basis < self.rank:
            raise InputError(f"n_basis ({n_basis}) must be at least the rank ({self.rank}).")
        n_basis = n_basis if settings.smoothing else n_loci
        self.basis = orthonormal_basis(n_loci, n_basis, settings.basis)

    def improve(self, labels: Array, n_clusters: int, afresh: bool) -> Factors:
        pixels = cis_pixels(self.contacts, self.name)
        parts = [paper_solver.Statistics.of(pixels, self.mappable, labels, n_clusters)]
        if self.settings.locus_embedding == "per_cluster":
            parts = [parts[0].of_cluster(cluster) for cluster in range(n_clusters)]
        if afresh:
            shape = self.basis, self.rank, self.settings.zero_inflation
            self.blocks = tuple(paper_solver.first_factors(p, *shape, self.rng) for p in parts)
        self.blocks = tuple(
            paper_solver.improve(part, self.basis, block, ITERATIONS_IN_ROUND)[0]
            for part, block in zip(parts, self.blocks, strict=True)
        )
        return joined(self.blocks)


def fit_paper(
    contacts: Contacts, cells: Array, settings: ZitsSettings, rng: np.random.Generator
) -> Outcome:
    """Fit to the `cells` that have usable contacts."""
    names = contacts.bins.modelled_chroms
    chromosomes = [_Chromosome(contacts, name, settings, rng.spawn(1)[0]) for name in names]
    labels = np.full(len(contacts), -1)
    labels[cells], n_clusters = _first_labels(contacts, cells, settings.n_clusters, rng)
    mappable = tuple(chromosome.mappable for chromosome in chromosomes)
    losses: list[float] = []
    afresh, converged = True, False
    for _ in track(range(MAX_ROUNDS), "Fitting ZITS", MAX_ROUNDS):
        improve = partial(_Chromosome.improve, labels=labels, n_clusters=n_clusters, afresh=afresh)
        parameters = PaperParameters(tuple(thread_map(improve, chromosomes)), mappable)
        log_likelihoods = parameters.scores(contacts, cells)
        losses.append(-log_likelihoods.max(axis=1).sum())
        moved = np.any(labels[cells] != log_likelihoods.argmax(axis=1))
        labels[cells] = log_likelihoods.argmax(axis=1)
        afresh = False
        converged = not moved and len(losses) > 1 and losses[-2] - losses[-1] < _tolerance(losses)
        if converged:
            break
    chosen: dict[str, int | float] = {
        "Rank of the locus embedding": max(chromosome.rank for chromosome in chromosomes),
        "Basis functions, at most": max(chromosome.basis.shape[1] for chromosome in chromosomes),
    }
    reach = max(map(len, mappable)) - 1
    trace = np.array(losses), "Negative log-likelihood", bool(converged)
    return Outcome(parameters, log_likelihoods, reach, *trace, chosen)


def _tolerance(losses: list[float]) -> float:
    # A tenth of a nat is far below the sampling error; on millions of pairs, so is a millionth.
    return max(0.1, 1e-6 * abs(losses[-1]))


def _first_labels(
    contacts: Contacts, cells: Array, n_clusters: int | None, rng: np.random.Generator
) -> tuple[Array, int]:
    """Clusters of the principal components of coarse pictures of the cells."""
    chroms = contacts.bins.modelled_chroms
    features = np.hstack([_coarse_picture(cis_pixels(contacts, c, cells)) for c in chroms])
    features -= features.mean(axis=0)
    features /= features.std(axis=0) + 1e-9
    components = rng.normal(size=(len(cells), (n_clusters or 8) + 1)).astype(np.float32)
    for _ in range(8):
        directions = np.linalg.qr(features.T @ components)[0]
        components = features @ directions
    vectors, strengths, _ = np.linalg.svd(components.astype(float), full_matrices=False)
    points, amplitude = vectors * strengths, np.ones(len(cells))
    n_clusters = n_clusters or count_clusters(points, amplitude, rng)
    mixture = fit_mixture(points, amplitude, np.zeros(len(cells), int), n_clusters, rng)
    return mixture.membership(points, amplitude).argmax(axis=1), n_clusters


def _coarse_picture(pixels: CisPixels) -> Array:
    """Each cell's non-zero pairs, which show p, and its log counts, which show λ, on two grids."""
    pictures = []
    for side in START_GRIDS:
        row, column = (
            locus * side // pixels.n_bins
            for locus in (pixels.first, pixels.first + pixels.distance)
        )
        n_squares = side * (side + 1) // 2
        index = pixels.cell.astype(np.int64) * n_squares + column * (column + 1) // 2 + row
        for weights in (None, np.log(pixels.count)):
            sums = np.bincount(index, weights, pixels.n_cells * n_squares)
            pictures.append(sums.reshape(-1, n_squares).astype(np.float32))
    return np.hstack(pictures)
