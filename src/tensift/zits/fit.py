"""Fit ZITS to contacts by either method, and say what to know before trusting the fit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from threadpoolctl import threadpool_limits

from tensift.containers.contacts import Bins, Contacts
from tensift.errors import InputError, listing
from tensift.parallel import thread_map
from tensift.zits.default.clusters import FEW_CELLS
from tensift.zits.default.fit import fit_default
from tensift.zits.default.model import DefaultParameters
from tensift.zits.default.splits import SEPARATE
from tensift.zits.depths import Depths
from tensift.zits.model import FittedModel, positions_among
from tensift.zits.paper.fit import fit_paper
from tensift.zits.pixels import cis_pixels
from tensift.zits.quality import Quality
from tensift.zits.settings import ZitsSettings

MAX_CLUSTERS = 200
MAX_MODELLED_BINS = 320_000  # a human genome at 10 kb
FEW_IN_BATCH = 5
LEAST_MEAN_COUNT = 1.3  # of non-zero pairs: λ and p are told apart by counts above one
DEPTH_SHARE = 0.5


def fit_zits(
    contacts: Contacts, settings: ZitsSettings, batches: Sequence[str] | None = None
) -> FittedModel:
    """`batches` names each cell's batch."""
    _check_bins(contacts.bins)
    contacts, nonzero_pairs = _without_silent_bins(contacts)
    depths = Depths.of(contacts)
    cells = np.flatnonzero(depths.total)
    _check_clusters(settings.n_clusters, len(cells))
    names = np.array([""] * len(contacts) if batches is None else batches, object)
    rng, junk = np.random.default_rng(settings.random_state), cells[:0]
    if settings.method == "default":
        quality = Quality.of(contacts)
        if (sound := ~quality[cells].junk).sum() >= (settings.n_clusters or 1):
            cells, junk = cells[sound], cells[~sound]
    batch_names, own_batch = np.unique(names[cells], return_inverse=True)
    # The fit spreads its own work over threads. BLAS's would make rounding follow their number.
    with threadpool_limits(1):
        if settings.method == "paper":
            outcome = fit_paper(contacts, cells, settings, rng)
        else:
            own = depths[cells], quality[cells], own_batch
            outcome = fit_default(contacts, cells, *own, settings, rng)
        states = np.zeros(len(contacts), outcome.states.dtype)
        states[cells] = outcome.states
        if len(junk):
            states[junk] = outcome.parameters.states(contacts, junk)

    membership = outcome.parameters.place(outcome.states, own_batch)[1]
    sizes = np.bincount(membership.argmax(axis=1))
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
    everyone = outcome._replace(
        states=states,
        chosen={"Clusters": len(order), **outcome.chosen},
    )
    model = FittedModel(
        settings=settings,
        bins=contacts.bins,
        cells=contacts.cells,
        cluster_order=order,
        depths=depths,
        batch_names=tuple(batch_names),
        batch=positions_among(batch_names, names),
        **everyone._asdict(),
    )
    return replace(model, cautions=(*outcome.cautions, *_cautions(model, nonzero_pairs)))


def _without_silent_bins(contacts: Contacts) -> tuple[Contacts, int]:
    """Mark bins that no cell touches as unmappable. Also returns the number of usable pixels."""
    bins, touched = contacts.bins, np.zeros(len(contacts.bins), bool)

    def touch(part: tuple[np.ndarray, str]) -> int:
        pixels, own = cis_pixels(contacts, part[1], part[0]), touched[bins.span(part[1])]
        own[pixels.first] = own[pixels.first + pixels.distance] = True
        return len(pixels.count)

    nonzero_pairs = sum(thread_map(touch, product(contacts.blocks(), bins.modelled_chroms)))
    if not nonzero_pairs:
        raise InputError(
            "No cell has a contact between two different mappable bins of one chromosome, so there "
            "is nothing to fit. Check the chosen chromosomes, or choose a finer resolution."
        )
    return replace(contacts, bins=replace(bins, mappable=touched)), nonzero_pairs


def _check_bins(bins: Bins) -> None:
    n_bins = sum(len(bins.start[bins.span(chrom)]) for chrom in bins.modelled_chroms)
    if n_bins > MAX_MODELLED_BINS:
        raise InputError(
            f"The chromosomes to model have {n_bins:,} bins, and the fit's limit is "
            f"{MAX_MODELLED_BINS:,}. Choose a coarser resolution, or fewer chromosomes."
        )


def _check_clusters(n_clusters: int | None, n_cells: int) -> None:
    if n_clusters and n_clusters > n_cells:
        raise InputError(
            f"{n_clusters} clusters were asked for, but only {n_cells} of the cells "
            "have usable contacts. Ask for fewer clusters, or let Tensift choose."
        )
    if n_clusters and n_clusters > MAX_CLUSTERS:
        raise InputError(f"{n_clusters} clusters were asked for, and the limit is {MAX_CLUSTERS}.")


def _cautions(model: FittedModel, nonzero_pairs: int) -> Iterator[str]:
    settings, usable = model.settings, int(np.sum(model.labels >= 0))
    if usable < FEW_CELLS:
        yield (
            f"With fewer than {FEW_CELLS} usable cells ({usable}), clusters mean little, and the "
            "maps rest mostly on each cell's own contacts."
        )
    if usable < len(model.cells):
        yield f"Cells with no usable contact, and so no cluster: {len(model.cells) - usable}."
    if settings.n_clusters and model.n_clusters < settings.n_clusters:
        yield f"Of the {settings.n_clusters} clusters asked for, cells fill {model.n_clusters}."
    if not settings.n_clusters and (pairs := overlapping(model)):
        yield (
            f"Clusters {listing(f'{one} and {other}' for one, other in pairs)} overlap. This is "
            "their best split, but cells near the border may be misplaced, and a continuum could "
            "look the same. Go by each cell's confidence."
        )
    if _depth_share(model) > DEPTH_SHARE:
        yield (
            "The clusters differ strongly in sequencing depth. Cell types can, but check that "
            "this is not a difference in quality."
        )
    if (
        len(model.batch_names) > 1
        and np.bincount(model.batch[(model.labels >= 0) & (model.batch >= 0)]).min() < FEW_IN_BATCH
    ):
        yield (
            f"Some batches have fewer than {FEW_IN_BATCH} cells. Their correction cannot be told "
            "from their cells' types, so do not trust those cells' clusters."
        )
    if not model.converged:
        yield "The fit stopped at its limit of iterations, while still improving."
    if settings.method == "paper":
        yield from _of_paper_method(model, nonzero_pairs)


def overlapping(model: FittedModel) -> list[tuple[int, int]]:
    if not isinstance(model.parameters, DefaultParameters):
        return []
    order = np.ix_(model.cluster_order, model.cluster_order)
    near = np.triu(model.parameters.mixture.separations()[order] < SEPARATE, 1)
    return [(one, other) for one, other in np.argwhere(near).tolist()]


def _of_paper_method(model: FittedModel, nonzero_pairs: int) -> Iterator[str]:
    if len(model.batch_names) > 1:
        yield "The paper's method has no batch term: batches were not corrected."
    sparse = model.depths.total.sum() < LEAST_MEAN_COUNT * nonzero_pairs
    if sparse and model.settings.zero_inflation:
        yield (
            "The split into intensity λ and dropout p is uncertain: few pairs have more than one "
            "contact, so only the product (1-p)·λ is well determined."
        )


def _depth_share(model: FittedModel) -> float:
    """The share of variance in log depth that lies between clusters, if they differ twofold."""
    labels = model.labels[model.labels >= 0]
    log_depth = np.log2(model.depths.total[model.labels >= 0])
    means = np.bincount(labels, log_depth) / np.bincount(labels)
    return means[labels].var() / log_depth.var() if np.ptp(means) > 1 else 0.0
