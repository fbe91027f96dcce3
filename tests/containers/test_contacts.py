from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tensift.containers.contacts import Bins, Cell, Contacts, Pixels
from tensift.containers.rebin import rebin
from tensift.errors import InputError
from tensift.hic.read.contacts import merge

BINS = Bins.fixed({"chr1": 45, "chr2": 30}, 10)  # bins 0-4 and 5-7


def cell(name, *pixels):
    table = Pixels(*np.array(pixels, np.int64).reshape(-1, 3).T)
    return Cell(name, table, table.total())


def listed(contacts):
    return {name: np.column_stack(pixels).tolist() for name, pixels, _ in contacts}


@pytest.fixture
def contacts():
    cells = [
        cell("a", (0, 0, 9), (0, 1, 2), (1, 4, 3), (1, 6, 4), (5, 7, 1)),
        cell("empty"),
        cell("p1/é", (2, 3, 5)),
    ]
    bins = replace(BINS, mappable=np.arange(8) != 4, assembly="toy", estimated=("chr2",))
    return replace(
        Contacts.from_cells(bins, cells),
        dropped={"duplicate": 2},
        notes=("A note.",),
        annotations={"batch": {"a": "001"}},
    )


def test_a_saved_container_comes_back_whole_or_in_part(contacts, tmp_path):
    contacts.save(tmp_path / "c.h5")
    loaded = Contacts.load(tmp_path / "c.h5")
    assert listed(loaded) == listed(contacts)
    for name in ("dropped", "notes", "annotations"):
        assert getattr(loaded, name) == getattr(contacts, name)
    assert loaded.bins.same_as(BINS)
    assert (loaded.bins.assembly, loaded.bins.estimated) == ("toy", ("chr2",))
    assert loaded.usable_counts().tolist() == [3, 0, 5]
    assert listed(Contacts.load(tmp_path / "c.h5").select(slice(1, 3))) == {
        "empty": [],
        "p1/é": [[2, 3, 5]],
    }


def test_a_container_can_be_saved_over_the_file_that_it_maps(contacts, tmp_path):
    contacts.save(tmp_path / "c.h5")
    Contacts.load(tmp_path / "c.h5").select(slice(2, 3)).save(tmp_path / "c.h5")
    assert listed(Contacts.load(tmp_path / "c.h5")) == {"p1/é": [[2, 3, 5]]}


def test_selecting_and_concatenating(contacts):
    for choice in (["p1/é", "a"], [2, 0], slice(None, None, -2)):
        assert contacts.select(choice).cells == ("p1/é", "a")
    assert contacts.select(np.array([True, False, True])).total_counts().tolist() == [19, 5]
    assert np.shares_memory(contacts.select(slice(2, 3)).count, contacts.count)
    halves = [contacts.select(slice(0, 1)), contacts.select(slice(1, 3))]
    assert listed(merge(halves)) == listed(contacts)
    with pytest.raises(InputError, match="no cell 'b'"):
        contacts.select(["b"])


def test_one_chromosome_has_no_trans_pixels(contacts):
    assert contacts.pixels(0, "1").counts.tolist() == [9, 2, 3]
    with pytest.raises(InputError, match="chr1, chr2"):
        contacts.pixels(0, "chr3")


def test_rebinning_reorders_coarsens_and_counts_what_is_lost(contacts):
    swapped = rebin(contacts, Bins.fixed({"2": 30, "1": 45}, 20))
    assert listed(swapped)["a"] == [[0, 1, 1], [0, 2, 4], [2, 2, 11], [2, 4, 3]]
    assert rebin(contacts, Bins.fixed({"1": 45}, 10)).dropped == {
        "duplicate": 2,
        "on a sequence that is not among the chromosomes": 5,
    }
    with pytest.raises(InputError, match="'a' is from another assembly"):
        rebin(contacts, Bins.fixed({"chr1": 46}, 10))
    with pytest.raises(InputError, match="do not add up"):
        rebin(contacts, Bins.fixed({"chr1": 45}, 15))


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4), st.integers(1, 3))))
def test_tidy_pixels_equal_a_plain_count(rows):
    expected = Counter()
    for one, other, count in rows:
        expected[min(one, other), max(one, other)] += count
    tidy = np.column_stack(cell("x", *rows).pixels.tidy()).tolist()
    assert tidy == [[*pair, count] for pair, count in sorted(expected.items())]


def test_a_sum_that_would_overflow_is_refused():
    with pytest.raises(InputError, match="limit"):
        cell("x", (0, 1, 2**31 - 1), (1, 0, 1)).pixels.tidy()


def test_columns_that_are_too_long_for_memory_give_the_same_cells_and_fit(tmp_path, monkeypatch):
    from tensift import ZITS
    from tensift.containers import columns
    from tensift.zits.depths import Depths

    rng, bins = np.random.default_rng(0), Bins.fixed({"chr1": 30}, 1)
    maps = np.triu(rng.poisson(0.5, (40, 30, 30)))
    cells = [Cell(str(k), Pixels(*own.nonzero(), own[own > 0]), 0) for k, own in enumerate(maps)]
    held = Contacts.from_cells(bins, cells)
    expected = Depths.of(held).by_distance, ZITS().fit(held).embedding_
    monkeypatch.setattr(columns, "MOST_IN_MEMORY", 1000)
    spilled = Contacts.from_cells(bins, cells)
    assert isinstance(spilled.count.base, np.memmap)
    spilled.save(tmp_path / "a.h5")
    loaded = Contacts.load(tmp_path / "a.h5")
    np.testing.assert_equal(
        (Depths.of(loaded).by_distance, ZITS().fit(loaded).embedding_), expected
    )
