"""The interface, and data at the edge of what makes sense."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.metrics import adjusted_rand_score
from zits.planted import plant

from tensift import ZITS, Contacts, InputError
from tensift.containers.contacts import Bins, Cell, Pixels
from tensift.zits.default import fit as default_fit

TYPES = np.arange(30) % 2
both_methods = pytest.mark.parametrize("method", ["default", "paper"])


@pytest.fixture(scope="module")
def cells():
    return plant(TYPES, n_bins=(30, 24))


def without(contacts, cell, chroms):
    def emptied(own):
        lost = np.isin(contacts.bins.chrom_of_bin[own.pixels.bin1], chroms)
        return own._replace(pixels=own.pixels.where(~lost))

    changed = (emptied(own) if k == cell else own for k, own in enumerate(contacts))
    return Contacts.from_cells(contacts.bins, changed)


def test_scikit_learns_conventions(cells):
    zits = clone(ZITS(n_clusters=3, random_state=4)).set_params(n_clusters=2)
    assert repr(zits) == "ZITS(n_clusters=2, random_state=4)"
    with pytest.raises(NotFittedError):
        zits.predict(cells.contacts)
    assert adjusted_rand_score(TYPES, zits.fit_predict(cells.contacts)) == 1
    np.testing.assert_array_equal(clone(zits).fit_transform(cells.contacts), zits.embedding_)


def test_cells_and_chromosomes_are_chosen_by_name(cells):
    zits = ZITS().fit(cells.contacts)
    chosen = zits.denoise(cells.contacts, chrom="2", cells=["cell7", 1])
    np.testing.assert_allclose(chosen, zits.denoise(cells.contacts, "chr2")[[7, 1]], rtol=1e-5)
    for wrong, message in [
        ({}, "Choose one"),
        ({"chrom": "9"}, "chr1, chr2"),
        ({"chrom": "1", "cells": "x"}, "no cell 'x'"),
    ]:
        with pytest.raises(InputError, match=message):
            zits.denoise(cells.contacts, **wrong)


def test_contacts_beyond_the_models_reach_are_kept(cells, monkeypatch):
    monkeypatch.setattr(default_fit, "MAX_DISTANCE", 10)
    zits = ZITS().fit(cells.contacts)
    for maps in (zits.impute(cells.contacts, "chr1"), zits.denoise(cells.contacts, "chr1")):
        np.testing.assert_array_equal(np.triu(maps, 11), np.triu(cells.counts, 11))


@both_methods
@pytest.mark.parametrize("count", [1, 2, 5])
def test_very_few_cells_give_maps_of_the_right_total_and_a_caution(cells, method, count):
    few = cells.contacts.select(slice(count))
    zits = ZITS(method=method).fit(few)
    assert zits.labels_.tolist() == [0] * count
    assert "fewer than 20" in " ".join(zits.cautions_)
    assert zits.denoise(few, "chr1").sum() == pytest.approx(cells.counts[:count].sum(), rel=0.2)


@both_methods
def test_an_empty_cell_gets_no_cluster(cells, method):
    contacts = without(cells.contacts, 0, chroms=[0, 1])
    zits = ZITS(method=method, n_clusters=2).fit(contacts)
    assert (zits.labels_[0], zits.confidence_[0], zits.predict(contacts)[0]) == (-1, 0, -1)
    assert adjusted_rand_score(TYPES[1:], zits.labels_[1:]) == 1
    assert not zits.denoise(contacts, "chr1", 0).any()


def test_a_cell_that_lacks_a_chromosome_keeps_its_cluster_and_gains_no_contacts(cells):
    contacts = without(cells.contacts, 0, chroms=[0])
    zits = ZITS().fit(contacts)
    assert adjusted_rand_score(TYPES, zits.labels_) == 1
    assert zits.denoise(contacts, "chr1", 0).sum() < 0.02 * cells.counts[0].sum()
    assert not zits.false_zeros(contacts, "chr1", 0).any()


@both_methods
@settings(max_examples=20)
@given(
    st.integers(0, 999),
    st.integers(1, 12),
    st.integers(2, 9),
    st.sampled_from([0.02, 1, 500]),
    st.booleans(),
)
def test_any_small_counts_give_finite_results(method, seed, n_cells, n_bins, mean, switches):
    rng = np.random.default_rng(seed)
    counts = np.triu(rng.poisson(mean, (n_cells, n_bins, n_bins)))
    counts[:2, 0, 1] = 1
    counts[-1] = counts[0]
    zits = ZITS(
        method=method, n_clusters=min(2, n_cells), smoothing=switches, zero_inflation=switches
    ).fit(counts)
    maps = (
        zits.denoise(counts),
        zits.dropout(),
        zits.cluster_maps(),
        zits.false_zero_probability(counts),
    )
    assert all(np.isfinite(values).all() for values in (zits.embedding_, zits.loss_, *maps))
    assert all(values.min() >= 0 for values in maps)


@pytest.mark.parametrize(
    ("counts", "options", "message"),
    [
        (np.ones((4, 4)), {}, "shape"),
        (np.full((2, 4, 4), 0.5), {}, "raw counts"),
        (np.full((2, 4, 4), np.nan), {}, "raw counts"),
        (np.arange(32).reshape(2, 4, 4), {}, "not symmetric"),
        (np.eye(4)[None], {}, "nothing to fit"),
        (np.ones((2, 4, 4)), {"n_clusters": 3}, "only 2 of the cells"),
        (np.ones((2, 4, 4)), {"rank": 0}, "'rank'"),
    ],
)
def test_bad_input_is_named(counts, options, message):
    with pytest.raises(InputError, match=message):
        ZITS(**options).fit(counts)


@pytest.mark.parametrize(("method", "n_bins"), [("default", 320_001), ("paper", 3001)])
def test_too_many_bins_are_refused(method, n_bins):
    cell = Cell("a", Pixels(*np.array([[0], [1], [1]])), 1)
    with pytest.raises(InputError, match="coarser resolution"):
        ZITS(method=method).fit(Contacts.from_cells(Bins.fixed({"chr1": n_bins}, 1), [cell]))


def test_an_arrays_cells_are_known_by_their_counts_and_not_by_their_place(cells):
    zits = ZITS().fit(cells.counts)
    np.testing.assert_array_equal(zits.transform(cells.counts[::-1]), zits.embedding_[::-1])
    np.testing.assert_allclose(zits.denoise(cells.counts[5:6]), zits.denoise(cells.counts, cells=5))
    mirrored = cells.counts[:1, ::-1, ::-1]  # another cell, with the first one's place and depths
    assert not np.allclose(zits.transform(mirrored), zits.embedding_[:1])
