"""How well one method's clusters of real cells agree with their known types."""

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

RESAMPLES = 200
SET_ASIDE = -1


def types_and_clusters(table: pd.DataFrame, method: str) -> tuple[pd.Series, pd.Series]:
    """Of the labelled cells. Those that were set aside count as one more cluster."""
    labelled = table.dropna(subset="label")
    return labelled["label"], labelled[f"cluster_{method}"].fillna(SET_ASIDE).astype(int)


def rand_index(table: pd.DataFrame, method: str) -> tuple[float, str]:
    """The adjusted Rand index, and its text with a 95% interval from resampling the cells."""
    types, clusters = (pd.factorize(column)[0] for column in types_and_clusters(table, method))
    draws = np.random.default_rng(0).integers(len(types), size=(RESAMPLES, len(types)))
    resampled = [adjusted_rand_score(types[cells], clusters[cells]) for cells in draws]
    index, (low, high) = (
        adjusted_rand_score(types, clusters),
        np.quantile(resampled, [0.025, 0.975]),
    )
    return index, f"{index:.2f} ({low:.2f} to {high:.2f})"
