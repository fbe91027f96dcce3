from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.stats import poisson

from tensift import ZITS, InputError
from tensift.zits import theory
from tensift.zits.simulate import simulate

intensities, dropouts = st.floats(0.01, 20), st.floats(0, 0.99)
COUNTS = np.arange(400)


def zip_probabilities(intensity, dropout):
    return dropout * (COUNTS == 0) + (1 - dropout) * poisson.pmf(COUNTS, intensity)


@given(intensities, dropouts)
def test_the_hurdle_form_is_the_mixture(intensity, dropout):
    hurdle = theory.hurdle_probability(COUNTS, intensity, dropout)
    np.testing.assert_allclose(hurdle, zip_probabilities(intensity, dropout), atol=1e-13)


@given(intensities, dropouts)
def test_the_tail_lies_under_its_bound(intensity, dropout):
    tail = (1 - dropout) * poisson.sf(COUNTS[:60], intensity)
    assert np.all(tail <= theory.tail_bound(COUNTS[:60], intensity, dropout))


@given(intensities, dropouts)
def test_the_orlicz_norm_solves_its_equation(intensity, dropout):
    growth = np.exp(COUNTS[:100] / theory.orlicz_norm(intensity, dropout))
    assert zip_probabilities(intensity, dropout)[:100] @ growth == pytest.approx(2)


@given(
    arrays(
        np.int64,
        st.tuples(st.integers(1, 5), st.integers(1, 5)),
        elements=st.integers(-2, 2),
        fill=st.nothing(),
    )
)
def test_kruskal_rank_follows_its_definition(matrix):
    def all_independent(size):
        subsets = combinations(range(matrix.shape[1]), size)
        return all(np.linalg.matrix_rank(matrix[:, subset]) == size for subset in subsets)

    expected = sum(all_independent(size) for size in range(1, matrix.shape[1] + 1))
    assert theory.kruskal_rank(matrix) == expected


def test_a_kruskal_rank_beyond_the_limit_is_refused():
    with pytest.raises(InputError, match="subsets"):
        theory.kruskal_rank(np.random.default_rng(0).normal(size=(30, 200)))


@pytest.mark.parametrize(
    ("embedding", "n_basis", "ranks", "holds"),
    [
        ("shared", 3, (3, 3), True),
        ("per_cluster", 5, (5, 2), False),
        ("per_cluster", 6, (6, 2), True),
    ],
)
def test_fitted_embeddings_for_each_cluster_need_a_larger_basis(embedding, n_basis, ranks, holds):
    counts = simulate(24, 30, rank=3, n_clusters=2, per_cluster=embedding != "shared").counts
    model = ZITS(method="paper", rank=3, n_clusters=2, n_basis=n_basis, locus_embedding=embedding)
    (check,) = theory.identifiability(model.fit(counts).model_)
    assert ((check.locus_rank, check.cell_rank), check.holds) == (ranks, holds)
