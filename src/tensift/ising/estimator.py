"""The tensor Ising model as a scikit-learn estimator."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from tensift.ising.fit import fit_ising
from tensift.ising.result import join_names
from tensift.ising.settings import IsingSettings
from tensift.settings import checked


@dataclass(kw_only=True, eq=False, repr=False)
class TensorIsing(IsingSettings, BaseEstimator):
    """Finds the hyperedges of P(x) ∝ exp(Σ_i h_i x_i + Σ_e w_e Π_{i∈e} x_i).

    The parameters are those of `IsingSettings`. After `fit`:

    - `couplings_` maps sorted column numbers to w, and `hyperedges_` is their table.
    - `detectable_` gives, by order, the |w| that would have been found with 80% power.
    - `gains_` gives what each order adds to the log pseudolikelihood of held-out rows.
    - `constant_`, `duplicated_` and `predictable_` number such columns, and `cautions_` names them.
    """

    def fit(
        self, x: ArrayLike, trials: ArrayLike | None = None, strata: ArrayLike | None = None
    ) -> Self:
        """Fit rows of ±1 or 0/1.

        Rows with one `trials` label may be dependent. Rows with one `strata` label share their
        fields; with several columns of strata, the fields add. The paper's method uses neither.
        """
        names = [str(name) for name in x.columns] if isinstance(x, pd.DataFrame) else None
        fit = fit_ising(x, checked(IsingSettings, self.get_params()), trials, strata, names)
        self.n_features_in_ = np.shape(x)[1]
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
