"""What a user should know before trusting a fit."""

import numpy as np

from tensift.zits.model import FittedModel

FEW_CELLS = 20
LEAST_MEAN_COUNT = 1.3  # of non-zero pairs: λ and p are told apart by counts above one
DEPTH_SHARE = 0.5


def cautions_of(model: FittedModel, nonzero_pairs: int) -> tuple[str, ...]:
    settings, usable = model.settings, model.labels >= 0
    applies = {
        f"With only {usable.sum()} usable cell(s), clusters mean little and the maps rest mostly on "
        "each cell's own contacts.": usable.sum() < FEW_CELLS,
        f"{np.sum(~usable)} cell(s) have no usable contact, and so no cluster.": not usable.all(),
        f"{settings.n_clusters} clusters were asked for, but only {model.n_clusters} "
        "hold a cell.": model.n_clusters < (settings.n_clusters or 0),
        "Few pairs have more than one contact, so only the product (1-p)·λ is well determined: the "
        "split into intensity and dropout is uncertain. Use false-zero probabilities as a ranking, "
        "not as rates.": settings.zero_inflation
        and model.depths.total.sum() < LEAST_MEAN_COUNT * nonzero_pairs,
        "The clusters differ strongly in sequencing depth. Cell types can, but check that they are "
        "not a difference in quality.": _depth_share(model) > DEPTH_SHARE,
        "The paper's method has no batch term: batches were not corrected.": settings.method
        == "paper"
        and len(model.batch_names) > 1,
        "The fit stopped at its limit of iterations, while still improving.": not model.converged,
    }
    return tuple(sentence for sentence, true in applies.items() if true)


def _depth_share(model: FittedModel) -> float:
    """The share of the variance in log depth that lies between clusters, if depth varies twofold."""
    labels = model.labels[model.labels >= 0]
    log_depth = np.log2(model.depths.total[model.labels >= 0])
    means = np.bincount(labels, log_depth) / np.bincount(labels)
    return means[labels].var() / log_depth.var() if np.ptp(means) > 1 else 0.0
