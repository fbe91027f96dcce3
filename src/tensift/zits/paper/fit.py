"""Fit the paper's model: improve the factors and reassign the cells, in turn."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from tensift.containers.contacts import Contacts
from tensift.errors import InputError
from tensift.parallel import thread_map
from tensift.progress import track
from tensift.zits.likelihood import Array
from tensift.zits.mixture import same_partition
from tensift.zits.model import Outcome, cell_states
from tensift.zits.paper import solver
from tensift.zits.paper.model import Factors, PaperParameters, joined, orthonormal_basis
from tensift.zits.paper.starts import labels_from_embedding, labels_from_pictures
from tensift.zits.pixels import cis_pixels
from tensift.zits.settings import ZitsSettings

USUAL_RANK = 4
MAX_LOCI = 3000
MAX_ROUNDS = 25
ITERATIONS_IN_ROUND = 40
RESTARTS = 2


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
        parts = [solver.Statistics.of(pixels, self.mappable, labels, n_clusters)]
        if self.settings.locus_embedding == "per_cluster":
            parts = [parts[0].of_cluster(cluster) for cluster in range(n_clusters)]
        if afresh:
            shape = self.basis, self.rank, self.settings.zero_inflation
            self.blocks = tuple(solver.first_factors(p, *shape, self.rng) for p in parts)
        self.blocks = tuple(
            solver.improve(part, self.basis, block, ITERATIONS_IN_ROUND)[0]
            for part, block in zip(parts, self.blocks, strict=True)
        )
        return joined(self.blocks)


class _Attempt(NamedTuple):
    parameters: PaperParameters
    log_likelihoods: Array
    losses: list[float]
    converged: bool


def fit_paper(
    contacts: Contacts, cells: Array, settings: ZitsSettings, rng: np.random.Generator
) -> Outcome:
    """Fit to the `cells` that have usable contacts."""
    names = contacts.bins.modelled_chroms
    chromosomes = [_Chromosome(contacts, name, settings, rng.spawn(1)[0]) for name in names]
    labels, n_clusters = labels_from_pictures(contacts, cells, settings.n_clusters, rng)
    best = _alternate(chromosomes, cells, labels, n_clusters)
    for _ in range(RESTARTS):
        labels = labels_from_embedding(contacts, cells, best.parameters, n_clusters, rng)
        if same_partition(labels, best.log_likelihoods.argmax(axis=1)):
            break
        attempt = _alternate(chromosomes, cells, labels, n_clusters)
        if attempt.losses[-1] > best.losses[-1] - _tolerance(best.losses):
            break
        best = attempt
    chosen: dict[str, int | float] = {
        "Rank of the locus embedding": max(chromosome.rank for chromosome in chromosomes),
        "Basis functions, at most": max(chromosome.basis.shape[1] for chromosome in chromosomes),
    }
    reach = max(len(chromosome.mappable) for chromosome in chromosomes) - 1
    trace = np.array(best.losses), "Negative log-likelihood", best.converged
    states = cell_states(log_likelihood=best.log_likelihoods)
    return Outcome(best.parameters, states, reach, *trace, chosen)


def _alternate(
    chromosomes: list[_Chromosome], cells: Array, first_labels: Array, n_clusters: int
) -> _Attempt:
    contacts = chromosomes[0].contacts
    mappable = tuple(chromosome.mappable for chromosome in chromosomes)
    labels = np.full(len(contacts), -1)
    labels[cells] = first_labels
    losses: list[float] = []
    for _ in track(range(MAX_ROUNDS), "Fitting ZITS", MAX_ROUNDS):
        step = partial(_Chromosome.improve, labels=labels, n_clusters=n_clusters, afresh=not losses)
        parameters = PaperParameters(tuple(thread_map(step, chromosomes)), mappable)
        log_likelihoods = parameters.states(contacts, cells)["log_likelihood"]
        losses.append(-float(log_likelihoods.max(axis=1).sum()))
        moved = np.any(labels[cells] != log_likelihoods.argmax(axis=1))
        labels[cells] = log_likelihoods.argmax(axis=1)
        converged = not moved and len(losses) > 1 and losses[-2] - losses[-1] < _tolerance(losses)
        if converged:
            break
    return _Attempt(parameters, log_likelihoods, losses, converged)


def _tolerance(losses: list[float]) -> float:
    # A tenth of a nat is far below the sampling error; on real maps, so is the model's misfit.
    return max(0.1, 2e-6 * abs(losses[-1]))
