"""What a user should know before trusting a fit."""

from collections.abc import Iterator

import numpy as np

from tensift.zits.model import FittedModel

FEW_CELLS = 20
FEW_IN_BATCH = 5
LEAST_MEAN_COUNT = 1.3  # of non-zero pairs: λ and p are told apart by counts above one
DEPTH_SHARE = 0.5


def cautions_of(model: FittedModel, nonzero_pairs: int) -> Iterator[str]:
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
    if _depth_share(model) > DEPTH_SHARE:
        yield (
            "The clusters differ strongly in sequencing depth. Cell types can, but check that "
            "this is not a difference in quality."
        )
    if (
        len(model.batch_names) > 1
        and np.bincount(model.batch[model.labels >= 0]).min() < FEW_IN_BATCH
    ):
        yield (
            f"Some batches have fewer than {FEW_IN_BATCH} cells. Their correction cannot be told "
            "from their cells' types, so do not trust those cells' clusters."
        )
    if not model.converged:
        yield "The fit stopped at its limit of iterations, while still improving."
    if settings.method == "paper":
        yield from _of_paper_method(model, nonzero_pairs)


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
