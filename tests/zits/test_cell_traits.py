"""Gradients, the cell cycle, quality, doublets, novel cells and deeper sequencing."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.ndimage import uniform_filter
from sklearn.metrics import adjusted_rand_score
from zits.planted import calibration_gap, plant, with_doublets, with_duplicates

from tensift import ZITS, Contacts, load_model, read_contacts, save_model
from tensift.errors import InputError
from tensift.zits.bands import to_dense
from tensift.zits.default.doublets import RATE, WEIGHTS, doublet_scores
from tensift.zits.mixture import Cloud, Mixture
from tensift.zits.pixels import cis_pixels
from tensift.zits.quality import Quality

RNG = np.random.default_rng


def test_a_rare_type_is_found_beside_a_stronger_gradient_in_all_types():
    types, state = np.repeat([0, 1, 2], [110, 75, 15]), RNG(0).beta(0.5, 1.5, 200)
    cells = plant(types, effect=0.25, decay=0.7 + 0.8 * state, patterns=state[:, None])
    zits = ZITS().fit(cells.contacts)
    np.testing.assert_array_equal(zits.labels_, types)
    assert np.isnan(zits.cycle_).all()


def test_a_gradient_of_quality_alone_is_one_cluster():
    assert ZITS().fit(plant([0] * 150, decay=np.linspace(0.7, 1.4, 150)).contacts).n_clusters_ == 1


def test_types_that_overlap_get_their_best_split_and_a_caution():
    types = np.arange(300) % 2
    zits = ZITS().fit(plant(types, 230, effect=0.25).contacts)
    assert 0.5 < adjusted_rand_score(types, zits.labels_) < 1
    assert any("Clusters 0 and 1 overlap" in caution for caution in zits.cautions_)


def test_a_slight_difference_makes_subclusters_and_no_difference_none():
    types = np.repeat([0, 1], [120, 60])
    donor = (np.arange(180) % 2 - 0.5) * (types == 0)
    zits = ZITS().fit(plant(types, patterns=0.17 * donor[:, None]).contacts)
    np.testing.assert_array_equal(zits.labels_, types)
    assert set(zits.subclusters_) == {"0a", "0b", "1"}
    assert adjusted_rand_score(2 * donor, zits.subclusters_) > 0.85


@pytest.mark.parametrize("turn", [1, -1])
def test_the_cycle_starts_where_short_range_contacts_fall(turn, tmp_path):
    time = RNG(0).random(130)
    ring = 0.3 * np.c_[np.cos(2 * np.pi * time), turn * np.sin(2 * np.pi * time)]
    contacts = plant([0] * 130, decay=0.8 + 0.4 * time, patterns=ring).contacts
    save_model(ZITS().fit(contacts.select(slice(100))), tmp_path / "model.npz")
    model = load_model(tmp_path / "model.npz").model_.applied_to(contacts)
    assert model.n_clusters == 1
    error = abs((model.traits.cycle - time + 0.5) % 1 - 0.5)
    assert np.quantile(error, 0.9) < 0.12


def test_a_ring_with_one_distance_profile_is_no_cell_cycle():
    angle = 2 * np.pi * RNG(0).random(100)
    cells = plant([0] * 100, patterns=0.3 * np.c_[np.cos(angle), np.sin(angle)])
    assert np.isnan(ZITS().fit(cells.contacts).cycle_).all()


def test_the_phases_of_real_cells_come_in_order(shared_data):
    folder = shared_data / "nagano2017"
    zits = ZITS().fit(read_contacts(folder / "contacts.scool"))
    phase = dict(row.split("\t")[:2] for row in (folder / "cells.tsv").read_text().splitlines())
    phases = np.array([phase[cell] for cell in zits.cells_])
    middles = [np.median(zits.cycle_[phases == p]) for p in ("G1", "earlyS", "midS", "lateS_G2")]
    assert np.all(np.diff(middles) > 0)


@pytest.mark.parametrize("count", [6, 36])
def test_doublets_are_called_and_make_no_cluster(count):
    types = np.arange(210) % 3
    contacts, singles = with_doublets(plant(types).contacts, types, count)
    zits = ZITS().fit(contacts)
    assert zits.n_clusters_ == 3
    assert adjusted_rand_score(singles, zits.labels_[:-count]) == 1
    assert zits.doublets_[-count:].mean() > 0.9
    assert not zits.doublets_[:-count].any()


def test_doublet_scores_match_a_mixture_with_a_component_for_each_mix():
    rng = RNG(0)
    centres, shares = rng.normal(0, 4, (3, 4)), np.array([0.5, 0.3, 0.2])
    cloud = Cloud.plain(rng.normal(0, 3, (50, 4)), rng.uniform(0.5, 1.5, 50))
    mixture = Mixture(centres, shares, np.cov(rng.normal(size=(4, 20))), np.zeros((0, 4)))
    mixes = [(a, b, w) for a in range(3) for b in range(3) if a != b for w in WEIGHTS]
    whole = replace(
        mixture,
        centres=np.vstack([centres, *(w * centres[a] + (1 - w) * centres[b] for a, b, w in mixes)]),
        shares=np.r_[(1 - RATE) * shares, [RATE * shares[a] * shares[b] / 5 for a, b, _ in mixes]],
    )
    expected = whole.membership(cloud)[:, 3:].sum(axis=1)
    np.testing.assert_allclose(doublet_scores(mixture, cloud), expected, atol=1e-9)


def test_junk_is_marked_and_makes_no_cluster():
    types, junk = np.arange(110) % 2, np.arange(110) >= 90
    contacts = plant(np.where(junk, 2, types), decay=np.where(junk, -0.5, 1)).contacts
    np.testing.assert_array_equal(Quality.of(contacts).junk, junk)
    zits = ZITS().fit(contacts)
    assert zits.n_clusters_ == 2
    assert adjusted_rand_score(types[~junk], zits.labels_[~junk]) == 1


def test_cells_of_an_unseen_type_are_novel_even_between_the_known_ones():
    types = np.arange(180) % 3
    contacts = plant(types, effect=0.3).contacts
    known = (types < 2) & (np.arange(180) < 120)
    zits, new = ZITS().fit(contacts.select(known)), contacts.select(slice(120, None))
    novel = zits.novel(new)
    assert novel[types[120:] == 2].all()
    assert novel[types[120:] < 2].mean() <= 0.05
    probabilities = zits.predict_proba(new)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    np.testing.assert_array_equal(probabilities.argmax(axis=1), zits.predict(new))


def test_quality_matches_a_dense_count():
    contacts = with_duplicates(plant([0] * 4, 1500, decay=0.5, n_bins=(120,)).contacts)
    maps = np.triu(to_dense(cis_pixels(contacts, "chr1").band(119)))
    near = np.round(25 * uniform_filter(1.0 * (maps > 0), (1, 5, 5), mode="constant"))
    lone = np.triu(maps * (near == 1), 20)
    measures, total = Quality.of(contacts).measures, maps.sum(axis=(1, 2))
    expected = 1 - np.count_nonzero(lone, axis=(1, 2)) / lone.sum(axis=(1, 2))
    np.testing.assert_allclose(measures["duplicate_rate"], expected, 1e-5)
    mitotic = np.tril(np.triu(maps, 2), 11).sum(axis=(1, 2))
    np.testing.assert_allclose(measures["mitotic_share"], mitotic / total, 1e-5)


@pytest.mark.parametrize("dropout", [0, 0.3])
def test_duplicates_do_not_pass_for_dropout(dropout):
    contacts = plant(np.arange(120) % 2, 6000, dropout=dropout, size=4, n_bins=(120,)).contacts
    zits = ZITS().fit(with_duplicates(contacts))
    assert zits.chosen_["Dropout probability"] == pytest.approx(dropout, abs=0.05)
    assert any("duplicates" in caution for caution in zits.cautions_)


def test_false_zeros_foretell_deeper_sequencing():
    deep = plant(np.arange(150) % 3, 10_000, size=2)
    thin = replace(deep.contacts, count=RNG(0).binomial(deep.contacts.count, 0.1))
    thin = Contacts.from_cells(thin.bins, thin)
    zits, seen = ZITS().fit(thin), to_dense(cis_pixels(thin, "chr1").band(59))
    probability = zits.false_zero_probability(thin, "chr1")
    assert calibration_gap(probability, seen, deep.counts > 0, least=5000) < 0.07
    filled = zits.impute(thin, "chr1")
    np.testing.assert_array_equal(filled != seen, probability > 0.5)
    assert 0 < filled[probability > 0.5].mean() < 1  # on the cell's own scale
    with pytest.raises(InputError, match="depth_factor"):
        zits.false_zeros(thin, "chr1", depth_factor=0.5)
