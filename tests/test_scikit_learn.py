"""scikit-learn's checks of both estimators.

Its checks feed tables of real numbers, which neither model takes. So each is also checked through a
subclass that only recodes those numbers, and hands on whatever is faulty about them.
"""

import numpy as np
import pytest
from sklearn.utils import check_array
from sklearn.utils.estimator_checks import check_estimator, parametrize_with_checks

from tensift import ZITS, InputError, TensorIsing

pytestmark = pytest.mark.filterwarnings("ignore")


def recoded(x, code):
    try:
        numbers = check_array(x)
    except ValueError, TypeError:
        return x
    return code(numbers).round().astype(object if getattr(x, "dtype", None) == "O" else int)


def as_maps(x):
    """A cell for each row, whose numbers set the counts at some of the pairs."""

    def code(numbers):
        means = np.c_[50 * np.exp(np.clip(numbers, -3, 3) / 2), np.full(len(numbers), 50)]
        return np.triu(means[:, np.arange(100).reshape(10, 10) // 2 % means.shape[1]], 1)

    return recoded(x, code)


def as_bits(x):
    try:
        gaps = np.isnan(check_array(x, ensure_all_finite="allow-nan"))
    except ValueError, TypeError:
        return x
    bits = recoded(np.nan_to_num(x) if gaps.any() else x, lambda numbers: 1 * (numbers > 0.5))
    return np.where(gaps, np.nan, bits) if gaps.any() else bits


class IsingOnNumbers(TensorIsing):
    def fit(self, x, y=None):
        return super().fit(as_bits(x))

    def score(self, x, y=None):
        return super().score(as_bits(x))


class ZitsOnNumbers(ZITS):
    def fit(self, x, y=None, *, batches=None):
        return super().fit(as_maps(x))

    def transform(self, x):
        return super().transform(as_maps(x))

    def predict(self, x):
        return super().predict(as_maps(x))

    def predict_proba(self, x):
        return super().predict_proba(as_maps(x))

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = True
        return tags


CANNOT_APPLY = {
    IsingOnNumbers: {},
    ZitsOnNumbers: dict.fromkeys(
        [
            "check_n_features_in",
            "check_n_features_in_after_fitting",
            "check_transformer_general",
        ],
        "These count a table's features, but ZITS takes maps, and checks their bins instead.",
    ),
}


@parametrize_with_checks(
    [IsingOnNumbers(), ZitsOnNumbers()],
    expected_failed_checks=lambda estimator: CANNOT_APPLY[type(estimator)],
)
def test_a_check_passes_on_recoded_numbers(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", [TensorIsing(), ZITS()], ids=repr)
def test_the_estimators_themselves_fail_a_check_only_by_refusing_real_numbers(estimator):
    for result in check_estimator(estimator, on_fail=None):
        if result["status"] == "failed":
            error = result["exception"]
            refusal = (
                error if isinstance(error, InputError) else error.__cause__ or error.__context__
            )
            assert "must be coded ±1 or 0/1" in str(refusal), result["check_name"]
