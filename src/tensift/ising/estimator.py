"""The tensor Ising model as a scikit-learn estimator."""

import warnings
from dataclasses import dataclass
from typing import Self

import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_array

from tensift.errors import InputError
from tensift.ising.fit import fit_ising
from tensift.ising.result import join_names
from tensift.ising.settings import IsingSettings
from tensift.settings import checked, with_settings


@with_settings(IsingSettings)
@dataclass(kw_only=True, eq=False, repr=False)
class TensorIsing(IsingSettings, BaseEstimator):
    """Finds the hyperedges of P(x) ∝ exp(Σ_i h_i x_i + Σ_e w_e Π_{i∈e} x_i).

    Args:
        **settings
    Attributes:
        couplings_: The weight w of each hyperedge, by its sorted column numbers.
        hyperedges_: The table of hyperedges.tsv.
        thresholds_: By order, the largest p-value that passes.
        detectable_: By order, the |w| that would have been found with 80% power.
        gains_: What each order adds to the log pseudolikelihood of held-out rows.
        cautions_: Sentences to read. They name the columns that `constant_`, `duplicated_` and
            `predictable_` number.
    """

    def fit(
        self, x: ArrayLike, trials: ArrayLike | None = None, strata: ArrayLike | None = None
    ) -> Self:
        """Find the hyperedges. The paper's method uses neither trials nor strata.

        Args:
            x: A row for each sample, coded ±1 or 0/1. A DataFrame's columns name the nodes.
            trials: A label for each row. Rows with one label may be dependent.
            strata: One or more columns of labels. Rows with one label share their fields, and the
                fields of several columns add.
        Returns:
            The fitted estimator.
        """
        names = [str(name) for name in x.columns] if isinstance(x, pd.DataFrame) else None
        try:
            rows = check_array(x, input_name="x")
        except ValueError as error:
            raise InputError(
                f"x must have the shape (samples, nodes), and no missing values. {error}"
            ) from None
        fit = fit_ising(rows, checked(IsingSettings, self.get_params()), trials, strata, names)
        self.n_features_in_ = rows.shape[1]
        names = names or [str(node) for node in range(self.n_features_in_)]
        self.couplings_ = fit.couplings
        self.hyperedges_ = pd.DataFrame(
            [
                (len(e.nodes), join_names(names[i] for i in e.nodes), e.weight, e.se, e.p_value)
                for e in fit.hyperedges
            ],
            columns=["order", "nodes", "weight", "se", "p_value"],
        ).astype({"order": int, "weight": float, "se": float, "p_value": float})
        self.thresholds_, self.detectable_, self.gains_ = fit.thresholds, fit.detectable, fit.gains
        self.constant_, self.duplicated_ = fit.constant, fit.duplicated
        self.predictable_ = fit.predictable
        self.cautions_ = fit.cautions + ((fit.skipped,) if fit.skipped else ())
        for caution in self.cautions_:
            warnings.warn(caution, stacklevel=2)
        return self
