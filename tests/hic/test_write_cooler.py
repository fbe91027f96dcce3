import tempfile
from pathlib import Path
from urllib.parse import unquote

import cooler
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from tensift.containers.contacts import Bins
from tensift.hic.outputs.coolers import PixelTable, merge_scools, scool_writer

BINS = Bins.fixed({"chr2": 5_500, "chr1": 4_000, "tiny": 10}, 100)


def random_map(seed, bins=BINS, density=0.4):
    rng = np.random.default_rng(seed)
    shape = (len(bins), len(bins))
    upper = np.triu(rng.random(shape, np.float32) * (rng.random(shape) < density))
    return PixelTable(*upper.nonzero(), {"count": upper[upper > 0]}), upper + np.triu(upper, 1).T


def write(path, maps, bins=BINS):
    with scool_writer(path, bins, {}) as add:
        for name, pixels in maps.items():
            add(name, pixels)


def open_cells(path):
    return {
        unquote(group.removeprefix("/cells/")): cooler.Cooler(f"{path}::{group}")
        for group in cooler.fileops.list_scool_cells(str(path))
    }


@pytest.mark.parametrize("density", [0, 0.01, 0.9])
def test_a_cell_equals_the_one_that_cooler_writes(tmp_path, density):
    pixels, matrix = random_map(0, density=density)
    write(tmp_path / "ours.scool", {"a": pixels})
    ours = open_cells(tmp_path / "ours.scool")["a"]
    theirs = str(tmp_path / "theirs.cool")
    cooler.create_cooler(theirs, ours.bins()[:], ours.pixels()[:], dtypes={"count": np.float32})
    theirs = cooler.Cooler(theirs)

    np.testing.assert_array_equal(ours.matrix(balance=False)[:], matrix)
    np.testing.assert_array_equal(ours.matrix(balance=False).fetch("chr1"), matrix[55:95, 55:95])
    for index in ("indexes/bin1_offset", "indexes/chrom_offset", "chroms/length", "chroms/name"):
        np.testing.assert_array_equal(ours._load_dset(index), theirs._load_dset(index))
    for key in set(theirs.info) - {"creation-date", "generated-by", "metadata"}:
        assert ours.info[key] == pytest.approx(theirs.info[key]), key


@given(st.sets(st.text(st.sampled_from("/%:.2Fa é<"), min_size=1, max_size=5), min_size=1))
@example({"p1/a", "p2/a", "p1%2Fa", "a b", "<b>x</b>", "001", "1", ".", "..", "a::b", "a:::b"})
def test_names_stay_distinct_and_recoverable(names):
    one = np.zeros(1, int)
    maps = {name: PixelTable(one, one, {"count": one + k}) for k, name in enumerate(sorted(names))}
    with tempfile.TemporaryDirectory() as folder:
        write(Path(folder) / "x.scool", maps)
        cells = open_cells(Path(folder) / "x.scool")
        found = {name: (c.info["metadata"]["name"], c.info["sum"]) for name, c in cells.items()}
    assert found == {name: (name, k) for k, name in enumerate(sorted(names))}


def test_merging_keeps_every_map_and_what_they_share(tmp_path):
    pixels, matrix = random_map(1)
    scaled = {
        f"p/{k}": PixelTable(pixels.bin1, pixels.bin2, {"count": k * pixels.values["count"]})
        for k in range(1, 9)
    }
    other, other_matrix = random_map(2)
    parts = [tmp_path / f"{part}.scool" for part in range(3)]
    for path, maps in zip(parts, [{}, scaled, {"other": other}], strict=True):
        write(path, maps)
    merged = tmp_path / "merged.scool"
    merge_scools(parts, merged)

    cells = open_cells(merged)
    assert cooler.Cooler(f"{merged}::/cells/other").info["nbins"] == len(BINS)
    assert set(cells) == {*scaled, "other"}
    np.testing.assert_array_equal(cells["p/8"].matrix(balance=False)[:], 8 * matrix)
    np.testing.assert_array_equal(cells["other"].matrix(balance=False)[:], other_matrix)
    with cells["p/1"].open() as first, cells["p/8"].open() as last:
        assert first["pixels/bin2_id"] == last["pixels/bin2_id"]
        assert first.file.attrs["ncells"] == 9


def test_balancing_one_cell_leaves_the_others_alone(tmp_path):
    write(tmp_path / "x.scool", {name: random_map(3)[0] for name in "ab"})
    cells = open_cells(tmp_path / "x.scool")
    cooler.balance_cooler(cells["a"], store=True)
    assert "weight" in cells["a"].bins().columns
    assert "weight" not in cells["b"].bins().columns


def test_thousands_of_scaffolds_and_uneven_bins(tmp_path):
    names = tuple(f"a_long_name_for_scaffold_{k}" for k in range(4000))
    bins = Bins(names, np.arange(4001), np.zeros(4000, int), np.arange(4000) + 5)
    last = np.array([3999])
    write(tmp_path / "x.scool", {"a": PixelTable(last, last, {"count": last})}, bins)
    cell = open_cells(tmp_path / "x.scool")["a"]
    assert cell.binsize is None
    assert cell.bins()[3999:]["chrom"].tolist() == [names[-1]]
    assert cell.matrix(balance=False).fetch(names[-1]).tolist() == [[3999]]
