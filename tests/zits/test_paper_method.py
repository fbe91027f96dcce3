import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.metrics import adjusted_rand_score
from zits.planted import plant

from tensift import ZITS, InputError
from tensift.zits.estimator import as_contacts
from tensift.zits.likelihood import false_zero_probability, negative_log_likelihood
from tensift.zits.paper.model import orthonormal_basis
from tensift.zits.paper.solver import Statistics, loss_and_gradient
from tensift.zits.pixels import cis_pixels
from tensift.zits.simulate import simulate

MIXED_ZEROS = (-0.6, 0.9)  # some zeros are mostly false, and some mostly true


@pytest.mark.parametrize("basis", ["spline", "cosine"])
@pytest.mark.parametrize("embedding", ["shared", "per_cluster"])
def test_the_fit_is_as_good_as_the_truth(basis, embedding):
    shape = {"rank": 3, "n_clusters": 3, "n_basis": 12, "basis": basis}
    truth = simulate(45, 60, **shape, per_cluster=embedding == "per_cluster", beta=MIXED_ZEROS)
    zits = ZITS(method="paper", locus_embedding=embedding, **shape).fit(truth.counts)

    loss = negative_log_likelihood(truth.counts, zits.intensity(), zits.dropout())
    assert loss <= truth.negative_log_likelihood()
    assert zits.loss_[-1] == pytest.approx(loss, rel=1e-6)
    assert np.all(np.diff(zits.loss_) <= 1e-6)
    assert adjusted_rand_score(truth.labels, zits.labels_) == 1

    zeros = np.triu(truth.counts == 0, 1)
    best = false_zero_probability(truth.intensity(), truth.dropout()) > 0.5
    assert 0.05 < best[zeros].mean() < 0.95
    accuracy = [
        np.mean((c == truth.false_zeros)[zeros]) for c in (zits.false_zeros(truth.counts), best)
    ]
    assert accuracy[0] > accuracy[1] - 0.01

    alpha = zits.model_.parameters.factors[0].locus_embedding
    smooth = orthonormal_basis(45, 12, basis)
    np.testing.assert_allclose(smooth @ smooth.T @ alpha, alpha, atol=1e-9)
    np.testing.assert_allclose(np.linalg.norm(alpha, axis=0), 1)


def test_imputing_keeps_counts_and_fills_false_zeros_with_the_intensity():
    counts = simulate(30, 20, n_clusters=2, beta=MIXED_ZEROS).counts
    zits = ZITS(method="paper", rank=3, n_clusters=2).fit(counts)
    with np.errstate(divide="ignore"):
        called = (counts == 0) & (zits.dropout() > 1 / np.expm1(zits.intensity()))
    assert called.any()
    np.testing.assert_array_equal(zits.false_zeros(counts), called)
    np.testing.assert_allclose(zits.impute(counts), np.where(called, zits.intensity(), counts))


@pytest.mark.parametrize("rows", [2, 4])
def test_the_gradient_matches_differences(rows):
    truth = simulate(8, 10, rank=2, n_clusters=2)
    pixels = cis_pixels(as_contacts(truth.counts), "chr1")
    statistics = Statistics.of(pixels, np.ones(8, bool), truth.labels, 2)
    values = np.random.default_rng(0).normal(0, 0.6, (8 + rows, 2))

    def loss(flat):
        return loss_and_gradient(statistics, *np.split(flat.reshape(-1, 2), [8]))

    gradient = np.vstack(loss(values)[1:]).ravel()
    np.testing.assert_allclose(
        gradient, approx_fprime(values.ravel(), lambda v: loss(v)[0]), atol=1e-3
    )


def test_without_smoothing_and_inflation_it_is_a_poisson_fit_of_the_mean():
    truth = simulate(30, 200, n_clusters=1, sigma=0.6)
    plain = {"smoothing": False, "zero_inflation": False}
    zits = ZITS(method="paper", rank=3, n_clusters=1, n_basis=4, **plain).fit(truth.counts)
    mean = (truth.intensity() * (1 - truth.dropout()))[0]
    assert not zits.dropout().any()
    assert np.abs(zits.intensity()[0] - mean).mean() < 0.06 * mean.mean()


def test_chromosomes_share_clusters_whose_number_is_found():
    types = np.arange(45) % 3
    contacts = plant(types, dropout=0.2).contacts
    zits = ZITS(method="paper").fit(contacts)
    assert adjusted_rand_score(types, zits.labels_) == 1
    assert zits.intensity("chr2", ["cell3"]).shape == (1, 45, 45)


def test_new_cells_join_their_clusters():
    truth = simulate(70, 80, beta=MIXED_ZEROS)
    zits = ZITS(method="paper", rank=3, n_clusters=3).fit(truth.counts[:40])
    labels = np.concatenate([zits.labels_, zits.predict(truth.counts[40:])])
    assert adjusted_rand_score(truth.labels, labels) == 1


def test_a_basis_smaller_than_the_rank_is_refused():
    with pytest.raises(InputError, match="at least the rank"):
        ZITS(method="paper", rank=4, n_basis=3).fit(simulate(20, 6).counts)


def test_the_number_of_clusters_is_chosen_on_chromosomes_with_few_bins():
    planted = plant(np.arange(44) % 2, batches=np.arange(44) // 2 % 2, n_bins=(16, 12))
    zits = ZITS(method="paper").fit(planted.contacts.select(slice(40)))
    assert adjusted_rand_score(np.arange(40) % 2, zits.labels_) == 1
