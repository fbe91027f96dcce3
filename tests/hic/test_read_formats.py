"""The same cells, in every format, give the same container."""

import gzip
import re

import cooler
import h5py
import numpy as np
import pandas as pd
import pytest
from contact_files import (
    MB,
    SIZES,
    STUDY,
    as_counts,
    binned,
    write_cool,
    write_pairs,
    write_rows,
    write_scool,
)

from tensift import Contacts, read_contacts
from tensift.hic.read import list_rows, pixel_sums
from tensift.hic.read.contacts import merge, read_share
from tensift.hic.settings import ReadSettings

EXPECTED = {name: binned(rows) for name, rows in STUDY.items()}
MIXED = sorted(
    ((name, *row) for name, rows in STUDY.items() for row in rows), key=lambda row: row[2]
)


def sums(rows, shift=0):
    return [(a, p + shift, b, q + shift, n) for ((a, p), (b, q)), n in binned(rows).items()]


def mcool(stem, rows):
    for width in (250_000, 500_000, 3 * MB):
        write_cool(f"{stem}.mcool::/resolutions/{width}", rows, width)


def listed(ending, to_row, **how):
    return lambda stem, rows: write_rows(
        stem.with_name(stem.name + ending), [to_row(*row) for row in rows], **how
    )


def summed(ending, shift=0, **how):
    return lambda stem, rows: write_rows(
        stem.with_name(stem.name + ending), sums(rows, shift), **how
    )


# For each format, how one cell is written, and the settings that it needs.
ONE_FILE_EACH = {
    "cool": (lambda stem, rows: write_cool(f"{stem}.cool", rows), {}),
    "fine cool": (lambda stem, rows: write_cool(f"{stem}.cool", rows, 50_000), {}),
    "mcool": (mcool, {}),
    "pairs": (lambda stem, rows: write_pairs(stem.with_name(f"{stem.name}.pairs.gz"), rows), {}),
    "bare pairs": (listed(".txt", lambda a, p, b, q: ("r", a, p + 1, b, q + 1, "+", "+")), {}),
    "schicluster": (listed(".tsv.gz", lambda a, p, b, q: (1, a, p + 1, 0, 0, b, q + 1, 1)), {}),
    "dipc": (listed(".con.txt.gz", lambda a, p, b, q: (f"{a[3:]},{p},.", f"{b[3:]},{q},1")), {}),
    "bandnorm": (summed(".txt"), {}),
    "bin middles": (summed(".txt", MB // 2, separator="  "), {}),
    "header": (summed(".csv", head="\ufeffChr A;Bin A;Chr B;Bin B;Counts\r\n", separator=";"), {}),
    "own numbers": (
        listed(".txt", lambda a, p, b, q: (p + 1, q + 1, "x", a, b)),
        {"columns": (4, 1, 5, 2)},
    ),
    "own names": (
        listed(".csv", lambda a, p, b, q: (a, b, p, q), head="c,d,x,y\n", separator=","),
        {"columns": "c,x,d,y", "first_position": 0},
    ),
}


def old_scool(path):
    for name, rows in STUDY.items():
        write_cool(f"{path}::/{name}", rows)
    return path


ONE_FILE = {
    "scool": (lambda folder: write_scool(folder / "all.scool"), {}),
    "old scool": (lambda folder: old_scool(folder / "all.scool"), {}),
    "higashi": (
        lambda folder: write_rows(
            folder / "data.txt",
            [(name, list(STUDY).index(name), *row, 1) for name, *row in MIXED],
            "cell_name\tcell_id\tchrom1\tpos1\tchrom2\tpos2\tcount\n",
        ),
        {},
    ),
    "barcoded list": (
        lambda folder: write_rows(folder / "all.txt", [(*row, name) for name, *row in MIXED]),
        {"barcode": 5, "layout": "bandnorm"},
    ),
    "barcoded pairs": (
        lambda folder: write_rows(
            folder / "all.pairs",
            [(".", a, p + 1, b, q + 1, "+", "-", name) for name, a, p, b, q in MIXED],
        ),
        {"barcode": 8},
    ),
}


@pytest.fixture
def sizes(tmp_path):
    return write_rows(tmp_path / "genome.sizes", SIZES.items())


def check_is_the_study(contacts):
    assert contacts.cells == tuple(STUDY)
    assert contacts.bins.lengths == SIZES
    assert as_counts(contacts) == EXPECTED
    assert contacts.contacts_read.tolist() == [300] * 5
    assert not contacts.dropped


@pytest.mark.parametrize("kind", ONE_FILE_EACH)
def test_a_folder_of_cells(kind, tmp_path, sizes):
    write, settings = ONE_FILE_EACH[kind]
    for name, rows in STUDY.items():
        write(tmp_path / name, rows)
    check_is_the_study(read_contacts(tmp_path, chrom_sizes=sizes, **settings))
    assert as_counts(read_contacts(tmp_path, **settings)) == EXPECTED


@pytest.mark.parametrize("kind", ONE_FILE)
def test_a_file_of_many_cells(kind, tmp_path, sizes, monkeypatch):
    monkeypatch.setattr(list_rows, "BLOCK_BYTES", 5000)
    monkeypatch.setattr(pixel_sums, "RUN_PIXELS", 300)
    monkeypatch.setattr(pixel_sums, "PIECE_PIXELS", 100)
    write, settings = ONE_FILE[kind]
    path = write(tmp_path)
    check_is_the_study(read_contacts(path, chrom_sizes=sizes, **settings))
    assert as_counts(read_contacts(path, **settings)) == EXPECTED


@pytest.fixture(scope="module")
def mixed_folder(tmp_path_factory):
    """Formats, resolutions, spellings and orders of chromosomes all differ."""
    folder = tmp_path_factory.mktemp("mixed")
    write_pairs(folder / "007.pairs", STUDY["007"])
    write_cool(folder / "NA.cool", STUDY["NA"], 500_000, dict(reversed(SIZES.items())))
    bare = [(a[3:], p, b[3:], q) for a, p, b, q in STUDY["a.b"]]
    write_cool(folder / "a.b.cool", bare, sizes={c[3:]: length for c, length in SIZES.items()})
    write_scool(folder / "b.scool", {"c2": STUDY["c2"]}, 100_000)
    write_rows(folder / "c10.txt", sums(STUDY["c10"]))
    return folder


@pytest.mark.parametrize("parts", [1, 2, 7])
def test_shares_of_mixed_files_merge_into_the_whole(mixed_folder, parts, tmp_path):
    settings = ReadSettings(input=(str(mixed_folder),))
    for part in range(parts):
        read_share(settings, part, parts).save(tmp_path / f"{part}.h5")
    check_is_the_study(merge([Contacts.load(tmp_path / f"{part}.h5") for part in range(parts)]))


def test_shares_of_one_scool_and_of_many_files(tmp_path):
    settings = ReadSettings(input=(str(write_scool(tmp_path / "all.scool")),))
    check_is_the_study(merge([read_share(settings, part, 3) for part in range(3)]))
    cells = {f"cell{k}": STUDY["NA"][k : k + 5] for k in range(40)}
    for name, rows in cells.items():
        write_rows(tmp_path / "lists" / f"{name}.txt", sums(rows))
    settings = ReadSettings(input=(str(tmp_path / "lists"),), resolution=MB)
    merged = merge([read_share(settings, part, 3) for part in range(3)])
    assert merged.cells == tuple(cells)
    assert merged.bins.same_as(read_share(settings).bins)
    assert as_counts(merged) == {name: binned(rows) for name, rows in cells.items()}


def test_uris_name_one_cell_or_one_resolution(tmp_path):
    write_scool(tmp_path / "all.scool")
    assert as_counts(read_contacts(f"{tmp_path}/all.scool::/cells/NA")) == {"NA": EXPECTED["NA"]}
    mcool(tmp_path / "x", STUDY["NA"])
    level = read_contacts(f"{tmp_path}/x.mcool::resolutions/250000")
    assert as_counts(level) == {"x": binned(STUDY["NA"], 250_000)}


@pytest.mark.parametrize(("width", "default"), [(30_000, 990_000), (100_000, 100_000)])
def test_the_default_resolution_can_be_made_from_the_files(width, default, tmp_path):
    rows = STUDY["NA"]
    write_cool(tmp_path / "a.cool", rows, width)
    write_rows(tmp_path / "b.txt", [(*a, *b, n) for (a, b), n in binned(rows, width).items()])
    assert as_counts(read_contacts(tmp_path)) == dict.fromkeys("ab", binned(rows, default))


def test_a_sample_sheet_names_cells_and_adds_columns(tmp_path):
    write_pairs(tmp_path / "p1" / "a.pairs", STUDY["007"])
    write_pairs(tmp_path / "p2" / "a.pairs", STUDY["NA"])
    write_scool(tmp_path / "more.scool", {"c2": STUDY["c2"]})
    rows = [("p1/a", "001", "p1/a.pairs"), ("", "", ""), ("a b", "NA", "p2/a.pairs")]
    head = "\ufeffMy plates;;\r\n;;\r\nCell;Batch;File Path\r\n"
    contacts = read_contacts(
        write_rows(tmp_path / "sheet.csv", [*rows, ("lib", "1", "more.scool")], head, ";")
    )
    names = {"p1/a": "007", "a b": "NA", "lib_c2": "c2"}
    assert as_counts(contacts) == {name: EXPECTED[cell] for name, cell in names.items()}
    assert contacts.annotations == {"Batch": {"p1/a": "001", "a b": "NA", "lib_c2": "1"}}


def test_other_tables_in_a_folder_are_named_and_an_empty_list_is_a_cell(tmp_path):
    write_rows(tmp_path / "a.txt", sums(STUDY["NA"]))
    write_rows(tmp_path / "cells.tsv", [("cell", "type"), ("a", "T")])
    write_rows(tmp_path / "none.txt", [])
    contacts = read_contacts(tmp_path)
    assert as_counts(contacts) == {"a": EXPECTED["NA"], "none": {}}
    assert any("not read: cells.tsv" in note for note in contacts.notes)


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.rstrip("\n"),
        lambda text: text.replace("\n", "\t\n"),
        lambda text: text.replace("000000\t", "e+06\t"),
        lambda text: text.replace("\n", "\n\n\t\t\t\t\n", 5),
        lambda text: "Contacts of cell 7\n\n" + text,
        lambda text: re.sub(r"(chr\w+)", r'"\1"', text).replace("\t", ","),
        lambda text: text.replace("\t", ", "),
        lambda text: text.replace("chr", "", 40),
    ],
)
def test_a_list_as_people_save_it(change, tmp_path):
    path = write_rows(tmp_path / "a.txt", sums(STUDY["NA"]))
    path.write_bytes(change(path.read_text()).encode())
    assert as_counts(read_contacts(path)) == {"a": EXPECTED["NA"]}


def test_uneven_bins_are_kept_and_fragments_are_gathered(tmp_path):
    def write(edges):
        bins = cooler.binnify(pd.Series({"chr1": len(edges) - 1}), 1)
        bins["start"], bins["end"] = edges[:-1], edges[1:]
        pixels = {"bin1_id": [0], "bin2_id": [len(bins) - 1], "count": [4]}
        cooler.create_cooler(str(tmp_path / "a.cool"), bins, pixels)
        return as_counts(read_contacts(tmp_path / "a.cool"))["a"]

    assert write([0, 700_000, 2_500_000, 3 * MB]) == {(("chr1", 0), ("chr1", 2_500_000)): 4}
    fragments = [*range(0, 1_990_000, 7000), 1_999_000, 2_009_000]
    assert write(fragments) == {(("chr1", 0), ("chr1", 2 * MB)): 4}


@pytest.mark.parametrize(
    "storage",
    [
        {"dtype": "i8", "compression": "gzip", "shuffle": True, "chunks": (7,)},
        {"dtype": ">i4", "compression": "gzip", "shuffle": True, "chunks": (7,)},
        {"dtype": "u4", "compression": "lzf"},
        {"dtype": "f8"},
    ],
)
def test_unsorted_repeated_and_lower_pixels_in_any_storage(storage, tmp_path):
    path = write_cool(tmp_path / "a.cool", STUDY["NA"])
    with h5py.File(path, "r+") as file:
        one, other, count = (file["pixels"].pop(n)[:] for n in ("bin1_id", "bin2_id", "count"))
        columns = (
            np.r_[other[::-1], one],
            np.r_[one[::-1], other],
            np.r_[count[::-1], count * 70_000],
        )
        for name, values in zip(("bin1_id", "bin2_id", "count"), columns, strict=True):
            file["pixels"].create_dataset(name, data=values, **storage)
    expected = {pair: 70_001 * count for pair, count in EXPECTED["NA"].items()}
    assert as_counts(read_contacts(path)) == {"a": expected}


def test_a_full_symmetric_matrix_is_not_doubled(tmp_path):
    upper = cooler.Cooler(str(write_cool(tmp_path / ".upper.h5", STUDY["NA"])))
    matrix = upper.matrix(balance=False)[:]
    one, other = np.nonzero(matrix)
    pixels = {"bin1_id": one, "bin2_id": other, "count": matrix[one, other]}
    cooler.create_cooler(
        str(tmp_path / "a.cool"), upper.bins()[:], pixels, symmetric_upper=False, triucheck=False
    )
    rows = sums(STUDY["NA"])
    write_rows(tmp_path / "b.txt", {*rows, *((b, q, a, p, n) for a, p, b, q, n in rows)})
    contacts = read_contacts(tmp_path)
    assert as_counts(contacts) == dict.fromkeys("ab", EXPECTED["NA"])
    assert sum(contacts.dropped.values()) == 2 * np.tril(matrix, -1).sum()


def test_every_real_cooler_equals_coolers_own_reading(shared_data):
    paths = [
        *shared_data.glob("contact_formats/*/*cool"),
        shared_data / "nagano2017/contacts.scool",
    ]
    assert len(paths) == 8
    for path in paths:
        for group in (cooler.fileops.list_coolers(str(path)) or ["/"])[:3]:
            theirs = cooler.Cooler(f"{path}::{group}")
            ours = read_contacts(f"{path}::{group}", resolution=theirs.binsize)
            assert ours.bins.lengths == theirs.chromsizes.to_dict()
            pixels = theirs.pixels()[:][["bin1_id", "bin2_id", "count"]]
            assert np.array_equal(np.column_stack(ours.pixels(0)), pixels)


def test_real_totals(shared_data):
    lee = read_contacts(shared_data / "lee2019/contacts.scool", min_contacts=20)
    assert (len(lee), lee.total_counts().sum()) == (400, 452_153_212)
    for path in shared_data.glob("contact_formats/scool/*"):
        groups = cooler.fileops.list_coolers(str(path))
        totals = {g.split("/")[-1]: cooler.Cooler(f"{path}::{g}").info["sum"] for g in groups}
        contacts = read_contacts(path)
        assert dict(zip(contacts.cells, contacts.total_counts(), strict=True)) == totals


@pytest.mark.parametrize(
    ("pattern", "places", "first"),
    [
        ("pairs_*/*", (1, 2, 3, 4), 1),
        ("schicluster/*", (1, 2, 5, 6), 1),
        ("dipc_con/*", (0, 1, 3, 4), 0),
        ("bandnorm/*.txt", (0, 1, 2, 3), 0),
    ],
)
def test_every_real_list_equals_a_plain_count(pattern, places, first, shared_data):
    paths = list(shared_data.glob(f"contact_formats/{pattern}"))
    assert paths
    for path in paths:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
            lines = [line.replace(",", " ").split() for line in file if line[0] != "#"]
        expected = binned([])
        for line in lines:
            a, p, b, q = (line[place] for place in places)
            ends = [
                ("chr" + c.removeprefix("chr"), (int(x) - first) // MB * MB)
                for c, x in ((a, p), (b, q))
            ]
            expected[tuple(sorted(ends))] += int(line[4]) if "bandnorm" in pattern else 1
        assert list(as_counts(read_contacts(path)).values()) == [expected]
