import cooler
import numpy as np
import pandas as pd
import pytest

from tensift.errors import InputError
from tensift.hic.groups.pool import pool_groups, pooled_files, summarise_pooling
from tensift.hic.read.contacts import read_contacts
from tensift.hic.settings import ReadSettings

LENGTHS = {"chr1": 61_000, "chr2": 45_500, "chr3": 20_000}
GROUPS = ["a/b", "A_b", "a/b", "", "a/b", "A_b", "<b>", "a/b"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """A .scool at 200 bp that cooler wrote, and its cells' dense upper triangles."""
    path = tmp_path_factory.mktemp("study") / "cells.scool"
    bins = cooler.binnify(pd.Series(LENGTHS), 200)
    rng = np.random.default_rng(0)
    bias = rng.uniform(0.5, 1.5, len(bins)) * (rng.random(len(bins)) > 0.05)
    distance = np.abs(np.subtract.outer(*[np.arange(len(bins))] * 2))
    mean = np.triu(np.outer(bias, bias) * 8 / (1 + distance))
    cells = {f"c{k}": rng.poisson(mean) for k in range(len(GROUPS))}
    pixels = {
        name: {"bin1_id": m.nonzero()[0], "bin2_id": m.nonzero()[1], "count": m[m > 0]}
        for name, m in cells.items()
    }
    cooler.create_scool(str(path), bins, pixels, ordered=True)
    return path, cells


def pool(study, folder, resolution, groups=GROUPS, **preprocessing):
    contacts = read_contacts(study[0], resolution=1000, **preprocessing)
    reading = ReadSettings(input=(str(study[0]),), resolution=1000)
    return pool_groups(folder / "pooled", contacts, groups, reading, resolution)


def level(folder, group, size):
    return cooler.Cooler(f"{pooled_files(folder / 'pooled')[group]}::resolutions/{size}")


def test_maps_finer_than_the_fit_are_sums_balanced_as_cooler_does(study, tmp_path):
    maps = pool(study, tmp_path, 200)
    assert [(m.group, m.file, m.cells) for m in maps] == [
        ("a/b", "a_b.mcool", 4),
        ("A_b", "A_b_2.mcool", 2),
        ("<b>", "b.mcool", 1),
    ]
    assert cooler.fileops.is_multires_file(str(tmp_path / "pooled" / "a_b.mcool"))
    finest = level(tmp_path, "A_b", 200)
    members = study[1]["c1"], study[1]["c5"]
    np.testing.assert_array_equal(np.triu(finest.matrix(balance=False)[:]), sum(members))
    half = np.triu(finest.matrix(balance=False, field="half_count")[:])
    assert any(np.array_equal(half, member) for member in members)
    weight, _ = cooler.balance_cooler(finest, cis_only=True)
    assert np.isnan(weight).any()
    np.testing.assert_allclose(finest.bins()[:]["weight"], weight, rtol=1e-8)

    cooler.coarsen_cooler(finest.uri, str(tmp_path / "coarse.cool"), 5, chunksize=10**6)
    expected = cooler.Cooler(str(tmp_path / "coarse.cool")).matrix(balance=False)[:]
    np.testing.assert_array_equal(level(tmp_path, "A_b", 1000).matrix(balance=False)[:], expected)


@pytest.mark.parametrize("resolution", [None, 400, 2000])
def test_only_the_chosen_chromosomes_are_pooled(study, tmp_path, resolution):
    pool(study, tmp_path, resolution, chroms=("chr2",))
    pooled = level(tmp_path, "<b>", resolution or 1000)
    assert pooled.chromnames == ["chr2"]
    assert pooled.info["sum"] == study[1]["c6"][305:533, 305:533].sum()


def test_a_resolution_that_the_input_cannot_give_is_refused(study, tmp_path):
    with pytest.raises(InputError, match="pool-resolution 100"):
        pool(study, tmp_path, 100)


def test_a_column_without_groups_is_refused(study, tmp_path):
    with pytest.raises(InputError, match="0 groups"):
        pool(study, tmp_path, None, groups=[""] * len(GROUPS))


def test_a_map_too_small_to_balance_is_written_and_named(study, tmp_path):
    summary = summarise_pooling(pool(study, tmp_path, 10_000), ungrouped=1)
    assert level(tmp_path, "<b>", 10_000).bins()[:]["weight"].isna().all()
    assert "a/b, A_b, <b> are too sparse" in summary.cautions[0]
