"""The tensor Ising model as a scikit-learn estimator."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted

from tensift.containers.samples import Samples
from tensift.errors import InputError
from tensift.ising.fit import fit_ising
from tensift.ising.inputs import checked_signs
from tensift.ising.likelihood import fitted_fields, log_pseudolikelihood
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
        nodes_: The name of each column.
        fields_: The field h of each node, over all strata. It is 0 for the paper's method.
        terms_: `couplings_`, with the subsets that groups of mostly silent nodes imply. These and
            `fields_` are the model that `score` uses and that `sample_ising` takes.
        replication_: By order, what one half of the trials gives, the other, and both.
        state_factors_: The number of factors of the shared state.
        state_coupling_: Each node's log odds for one standard deviation of the first factor.
        thresholds_: By order, the largest p-value that passes.
        detectable_: By order, the |w| that would have been found with 80% power.
        gains_: What each order adds to the log pseudolikelihood of held-out rows.
        cautions_: Sentences to read. They name the columns that `constant_`, `duplicated_` and
            `predictable_` number.
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def fit(
        self,
        x: ArrayLike | Samples,
        trials: ArrayLike | None = None,
        strata: ArrayLike | None = None,
        names: Sequence[str] | None = None,
    ) -> Self:
        """Find the hyperedges. The paper's method uses neither trials nor strata.

        Args:
            x: A row for each sample, coded ±1 or 0/1, with NaN for a missing value. A DataFrame's
                columns name the nodes. Give the `Samples` of spikes whole: they bring their trials,
                strata and names, and the coincidences that spike sorting lost.
            trials: A label for each row. Rows with one label may be dependent. If there are
                none and neighbouring rows are plainly dependent, blocks of rows serve.
            strata: One or more columns of labels. Rows with one label share their fields, and the
                fields of several columns add.
            names: A name for each column.
        Returns:
            The fitted estimator.
        """
        losses = x.losses if isinstance(x, Samples) else None
        if isinstance(x, Samples):
            if x.skipped:
                raise InputError(f"There is nothing to fit. {x.skipped}")
            trials = x.trials if trials is None else trials
            strata = x.strata if strata is None else strata
            names = x.nodes if names is None else names
            x = x.x
        rows = _signs(x)
        if names is None:
            names = (
                list(x.columns)
                if isinstance(x, pd.DataFrame)
                else list(map(str, range(rows.shape[1])))
            )
        names = [str(name) for name in names]
        if len(names) != rows.shape[1]:
            raise InputError(f"x has {rows.shape[1]} columns, but there are {len(names)} names.")
        settings = checked(IsingSettings, self.get_params())
        fit = fit_ising(rows, settings, trials, strata, names, losses=losses)
        self.n_features_in_, self.nodes_ = rows.shape[1], tuple(names)
        self.terms_ = fit.couplings
        for nodes, weight in fit.implied:
            self.terms_[nodes] = self.terms_.get(nodes, 0.0) + weight
        is_paper = self.method == "paper"
        self.fields_ = np.zeros(len(names)) if is_paper else fitted_fields(rows, self.terms_)
        self.replication_, self.state_factors_ = fit.replication, fit.state_factors
        self.state_coupling_ = np.array(fit.state_coupling or [0.0] * len(names))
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

    def score(self, x: ArrayLike, y: None = None) -> float:
        """How well the model predicts each node of these rows from the others.

        Args:
            x: Rows like those that were fitted. A DataFrame's columns are matched by name.
            y: Not used.
        Returns:
            The log pseudolikelihood, in nats for each row. Higher is better.
        """
        check_is_fitted(self)
        if isinstance(x, pd.DataFrame) and sorted(map(str, x.columns)) == sorted(set(self.nodes_)):
            x = x.rename(columns=str)[list(self.nodes_)]
        rows = _signs(x)
        if rows.shape[1] != self.n_features_in_:
            raise InputError(
                f"X has {rows.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return log_pseudolikelihood(rows, self.terms_, self.fields_)


def _signs(x: ArrayLike) -> np.ndarray:
    try:
        rows = check_array(x, input_name="x", ensure_all_finite="allow-nan")
    except ValueError as error:
        raise InputError(f"x must have the shape (samples, nodes). {error}") from None
    return checked_signs(rows, gaps=True)
