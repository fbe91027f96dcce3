from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.metrics import adjusted_rand_score
from zits.planted import calibration_gap, plant

from tensift import ZITS, Contacts, load_model, read_contacts, save_model
from tensift.zits.cluster_count import separate_groups
from tensift.zits.default import count_fit, embedding
from tensift.zits.default.copy_number import CopyNumber
from tensift.zits.default.count_model import Context
from tensift.zits.depths import Depths
from tensift.zits.maps import cell_maps
from tensift.zits.mixture import Cloud

TYPES = np.arange(90) % 3


def has_caution(zits, words):
    return any(words in caution for caution in zits.cautions_)


def root_error(maps, truth):
    return np.mean((np.sqrt(maps) - np.sqrt(truth)) ** 2)


@pytest.fixture(scope="module")
def fitted():
    cells = plant(np.arange(150) % 3, dropout=0.3, size=2)
    return cells, ZITS().fit(cells.contacts)


def test_unequal_types_are_found_whatever_their_depth():
    types = np.repeat([0, 1, 2], [70, 25, 10])
    depth = np.random.default_rng(0).lognormal(np.log([500, 4000, 1500])[types], 0.5)
    zits = ZITS().fit(plant(types, depth, size=2).contacts)
    np.testing.assert_array_equal(zits.labels_, types)
    assert has_caution(zits, "sequencing depth")


def test_cells_that_differ_only_in_depth_are_one_cluster():
    depth = np.geomspace(200, 20_000, 120)
    zits = ZITS().fit(plant([0] * 120, depth, size=2, dropout=0.2).contacts)
    assert zits.n_clusters_ == 1
    assert np.abs(np.corrcoef(np.log(depth), zits.embedding_.T)[0, 1:]).max() < 0.35


def test_a_gradient_is_one_group_and_a_gap_makes_two():
    rng = np.random.default_rng(0)
    along = rng.random((300, 1))
    assert not separate_groups(Cloud.plain(along, np.ones(300)), rng).any()
    groups = separate_groups(Cloud.plain(along + (along > 0.8), np.ones(300)), rng)
    assert adjusted_rand_score(along[:, 0] > 0.8, groups) == 1


def test_confidence_is_the_share_of_cells_that_are_right():
    types = np.arange(400) % 2
    zits = ZITS(n_clusters=2).fit(plant(types, 150, effect=0.25).contacts)
    right = max(np.mean(zits.labels_ == types), np.mean(zits.labels_ != types))
    assert 0.7 < right < 0.97
    assert zits.confidence_.mean() == pytest.approx(right, abs=0.06)


@pytest.mark.parametrize("n_cells", [8, 16, 100])
def test_clusters_of_noise_get_no_confidence(n_cells):
    noise = (plant([0] * n_cells, 300, n_bins=(30,), seed=seed).contacts for seed in range(3))
    confidence = np.array([ZITS(n_clusters=2).fit(cells).confidence_ for cells in noise])
    assert confidence.mean() < 0.6
    assert confidence.max() < 0.9


def test_a_few_clearly_different_cells_keep_their_confidence():
    assert ZITS(n_clusters=2).fit(plant(np.arange(16) % 2).contacts).confidence_.min() > 0.95


def test_lines_that_differ_only_in_copy_number_are_found_and_saved(tmp_path):
    types = np.arange(100) % 2
    copies = np.array([[1] * 8, [0.5, 1.5, 1, 1] * 2])
    contacts = plant(types, 1000, effect=0, copies=copies, n_bins=(15,) * 8).contacts
    zits = ZITS().fit(contacts.select(slice(60)))
    assert has_caution(zits, "karyotypes")
    save_model(zits, tmp_path / "model.npz")
    assert adjusted_rand_score(types, load_model(tmp_path / "model.npz").predict(contacts)) == 1


def test_one_trisomy_does_not_split_a_type():
    copies = np.array([[1] * 8, [1.5] + [1] * 7])
    contacts = plant(np.arange(60) % 2, effect=0, copies=copies, n_bins=(15,) * 8).contacts
    assert ZITS().fit(contacts).n_clusters_ == 1


def test_strong_batches_with_different_mixes_are_corrected():
    batches = np.repeat([0, 1], 60)
    types = np.concatenate([np.repeat([0, 1, 2], sizes) for sizes in ([36, 12, 12], [12, 12, 36])])
    contacts = plant(types, batches=batches, effect=0.25, batch_effect=0.7).contacts
    assert adjusted_rand_score(types, ZITS(n_clusters=3).fit(contacts).labels_) < 0.6
    zits = ZITS().fit(contacts.select(slice(0, None, 2)), batches=batches[::2])
    assert adjusted_rand_score(types, zits.predict(contacts, batches=batches)) == 1
    assert not has_caution(zits, "cannot be told apart")


@pytest.mark.parametrize("batches", [TYPES, np.where(TYPES == 2, 2, np.arange(90) // 45)])
def test_a_type_with_a_batch_to_itself_is_reported(batches):
    zits = ZITS(n_clusters=3).fit(plant(TYPES).contacts, batches=batches)
    assert has_caution(zits, "cannot be told apart")


def test_a_tiny_batch_is_reported():
    zits = ZITS().fit(plant(TYPES[:30]).contacts, batches=np.arange(30) < 2)
    assert has_caution(zits, "batches have fewer than 5 cells")


def test_false_zeros_are_calibrated_and_the_settings_recovered(fitted):
    cells, zits = fitted
    probability = zits.false_zero_probability(cells.contacts, "chr1", depth_factor=1)
    assert calibration_gap(probability, cells.counts, cells.false_zeros) < 0.05
    assert not probability[cells.counts > 0].any()
    assert zits.chosen_["Dropout probability"] == pytest.approx(0.3, abs=0.03)
    assert zits.chosen_["Overdispersion (1 / negative binomial size)"] == pytest.approx(
        0.5, abs=0.08
    )
    assert not zits.cautions_


def test_false_zeros_are_calibrated_when_dropout_varies_by_pair_and_type():
    cells = plant(np.arange(200) % 3, 500, size=2, dropout=0.4, dropout_effect=0.2, n_bins=(40,))
    probability = ZITS().fit(cells.contacts).false_zero_probability(cells.contacts, depth_factor=1)
    assert calibration_gap(probability, cells.counts, cells.false_zeros) < 0.05


def test_overdispersion_is_not_mistaken_for_dropout():
    cells = plant(TYPES, size=1)
    zits = ZITS().fit(cells.contacts)
    assert zits.false_zero_probability(cells.contacts, "chr1", depth_factor=1).mean() < 0.01
    assert zits.chosen_["Dropout probability"] < 0.02


def test_intensities_beat_the_pooled_map(fitted):
    cells, zits = fitted
    pooled_error = root_error(cells.intensity.mean(axis=0), cells.intensity)
    assert root_error(zits.intensity("chr1"), cells.intensity) < pooled_error / 2
    first_of_each = [np.argmax(zits.labels_ == cluster) for cluster in range(3)]
    assert root_error(zits.cluster_maps("chr1"), cells.intensity[first_of_each]) < pooled_error / 2


def test_denoising_finds_structure_that_only_one_cell_has():
    cells = plant(np.arange(40), effect=0.8)
    zits = ZITS().fit(cells.contacts)
    rivals = min(root_error(m, cells.intensity) for m in (cells.counts, zits.intensity("chr1")))
    assert root_error(zits.denoise(cells.contacts, "chr1"), cells.intensity) < 0.7 * rivals


def test_maps_do_not_depend_on_the_block_or_distance_asked_for(fitted):
    cells, zits = fitted
    whole = cell_maps(zits.model_, cells.contacts, "chr2", range(150))
    part = cell_maps(zits.model_, cells.contacts.select(slice(100, 110)), "chr2", [3], distance=9)
    np.testing.assert_allclose(part.denoised[0], whole.denoised[103, :, :10], rtol=1e-4)


def test_new_cells_are_placed_like_fitted_ones_even_under_their_names():
    types = np.arange(120) % 3
    cells = plant(types)
    old = cells.contacts.select(slice(60))
    new = replace(cells.contacts.select(slice(61, None)), cells=old.cells[:59])
    zits = ZITS().fit(old)
    np.testing.assert_array_equal(zits.transform(old), zits.embedding_)
    np.testing.assert_array_equal(zits.predict(new), zits.labels_[1:])
    assert np.abs(zits.transform(new) - zits.embedding_[1:]).mean() < 0.15 * zits.embedding_.std()
    assert np.corrcoef(zits.denoise(new, "chr1").ravel(), cells.intensity[61:].ravel())[0, 1] > 0.97


def test_cells_beyond_the_reference_are_clustered_as_well(monkeypatch):
    types = np.arange(600) % 3
    contacts = plant(types, 300, effect=0.26, n_bins=(40,)).contacts
    exact = adjusted_rand_score(types, ZITS(n_clusters=3).fit(contacts).labels_)
    monkeypatch.setattr(embedding, "REFERENCE_CELLS", 200)
    assert adjusted_rand_score(types, ZITS(n_clusters=3).fit(contacts).labels_) > exact - 0.03 > 0.7


def test_threads_do_not_change_the_result(monkeypatch):
    contacts = plant(TYPES[:30], 500).contacts
    results = []
    for threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", threads)
        results.append(ZITS().fit(contacts).denoise(contacts, "chr2"))
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize(
    ("dropout", "presence_below"), [("none", 0), ("varying", 0), ("constant", 2)]
)
def test_the_count_models_gradient_matches_differences(dropout, presence_below):
    rng = np.random.default_rng(0)
    expected, height, change, depth, *near = rng.random((10, 200)) * 3
    context = Context(
        expected, height, change - 2, rng.integers(1, 99, 200), depth, near[:3], near[3:]
    )
    sample = count_fit.PairSample(rng.poisson(expected) * 1.0, rng.random(200) + 1, context)
    posterior = count_fit._Posterior(sample, dropout, presence_below)
    shift = rng.normal(0, 0.3, len(posterior.prior_mean)) * (np.diag(posterior.precision) < 100)
    differences = approx_fprime(shift, lambda values: posterior.loss(values)[0], 1e-7)
    free = np.diag(posterior.precision) < 100
    np.testing.assert_allclose(posterior.loss(shift)[1][free], differences[free], atol=1e-3)


def test_real_cells_at_a_hundredth_of_their_depth(shared_data):
    contacts = read_contacts(shared_data / "lee2019" / "contacts.scool")
    rows = (shared_data / "lee2019" / "cells.tsv").read_text().splitlines()
    type_of = dict(row.split("\t")[:2] for row in rows)
    thinned = replace(contacts, count=np.random.default_rng(0).binomial(contacts.count, 0.01))
    thinned = Contacts.from_cells(contacts.bins, thinned)
    labels = ZITS().fit(thinned).labels_
    assert adjusted_rand_score([type_of[cell] for cell in contacts.cells], labels) > 0.8


def test_karyotypes_too_blurred_to_part_the_cells_alone_join_the_factors():
    types = np.arange(120) % 2
    copies = np.array([[1] * 12, [0.6, 1.4] * 3 + [1] * 6])
    contacts = plant(types, 150, effect=1.5, copies=copies, n_bins=(15,) * 12).contacts
    assert CopyNumber.fit(Depths.of(contacts).by_chromosome, np.random.default_rng(0)) is None
    zits = ZITS().fit(contacts)
    assert has_caution(zits, "karyotypes")
    assert adjusted_rand_score(types, zits.labels_) > 0.9
