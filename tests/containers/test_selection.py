import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from zits.planted import plant

from tensift import ZITS, InputError

CONTACTS = plant(np.arange(24) % 2, n_bins=(12,)).contacts
NAMES = np.array(CONTACTS.cells)
MASK = np.arange(24) % 3 == 1


def spellings(mask):
    named, names, positions = pd.Series(mask, NAMES), NAMES[mask], np.flatnonzero(mask)
    masks = [mask, mask.tolist(), list(mask), pd.Series(mask), named, named[::-1]]
    masks += [named.astype("boolean"), named.astype(object), pd.array(mask), pd.Index(mask)]
    lists = [kind(own) for own in (names, positions) for kind in (list, tuple, pd.Series, pd.Index)]
    others = [names, positions, positions - 24, positions.astype(np.uint8), set(names)]
    return [*masks, *lists, *others, pd.Categorical(names), iter(names)]


@given(st.lists(st.booleans(), min_size=24, max_size=24))
def test_every_spelling_selects_the_same_cells(mask):
    for chosen in spellings(np.array(mask)):
        assert CONTACTS.select(chosen).cells == tuple(NAMES[mask])


def test_every_map_takes_every_spelling():
    zits = ZITS().fit(CONTACTS)
    for draw in (zits.intensity, zits.dropout):
        for chosen in (slice(1, None, 3), *spellings(MASK)):
            np.testing.assert_allclose(draw(cells=chosen), draw()[MASK], 1e-4)
    for draw in (zits.denoise, zits.impute, zits.false_zeros, zits.false_zero_probability):
        for chosen in (slice(1, None, 3), pd.Series(MASK, NAMES)[::-1], NAMES[MASK]):
            np.testing.assert_allclose(draw(CONTACTS, cells=chosen), draw(CONTACTS)[MASK], 1e-4)
    assert len(zits.denoise(CONTACTS, cells=np.int64(2))) == 1
    assert len(zits.denoise(CONTACTS, cells=[])) == len(zits.intensity(cells=[])) == 0


@pytest.mark.parametrize(
    ("chosen", "message"),
    [
        (MASK[:-1], "24 cells, but 23"),
        (MASK.astype(int), "mask of 0 and 1"),
        (pd.Series(MASK, NAMES)[1:], "no value in the mask: cell0"),
        (pd.Series(MASK)[::-1], "matched by cell name"),
        (pd.Series([*MASK[:-1], None], dtype="boolean"), "no value in the mask: cell23"),
        (pd.Series(MASK, ["cell0"] * 24), "twice"),
        ([True, *range(23)], "only True and False"),
        ([1.5], "no cell 1.5"),
        ([24], "no cell 24"),
        (slice("cell0", "cell3"), "takes positions"),
    ],
)
def test_an_unclear_choice_is_refused(chosen, message):
    with pytest.raises(InputError, match=message):
        CONTACTS.select(chosen)


def test_batches_are_matched_by_name_and_must_be_whole():
    batches = pd.Series(np.where(np.arange(24) < 10, "a", "b"), NAMES)
    zits = ZITS().fit(CONTACTS, batches=batches.tolist())
    for named in (batches[::-1], batches[::-1].to_dict() | {"another": "c"}):
        np.testing.assert_array_equal(
            ZITS().fit(CONTACTS, batches=named).embedding_, zits.embedding_
        )
        np.testing.assert_array_equal(zits.transform(CONTACTS, batches=named), zits.embedding_)
    gap = batches.where(NAMES != "cell0")
    for faulty in (batches[1:], gap, gap.tolist(), batches.reset_index(drop=True)):
        with pytest.raises(InputError, match="no value in the batches: cell0"):
            ZITS().fit(CONTACTS, batches=faulty)
