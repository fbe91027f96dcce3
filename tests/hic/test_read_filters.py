"""Every contact that is read is either kept or counted under the reason for dropping it."""

import numpy as np
import pytest
from contact_files import MB, SIZES, STUDY, as_counts, binned, write_cool, write_pairs, write_rows
from hypothesis import given
from hypothesis import strategies as st

from tensift import read_contacts
from tensift.containers.bins import Bins
from tensift.hic.read.regions import Blacklist, read_chrom_sizes

ROWS = STUDY["NA"]


def test_drops_are_counted_by_reason(tmp_path):
    rows = [
        ("chr1", 100, "chr1", 2 * MB, "UU"),
        ("chr1", SIZES["chr1"], "2", 1, "UU"),
        ("1", 2 * MB, "chr1", 100, "UU"),
        ("chr1", 7, "chr1", 3 * MB, "DD"),
        ("!", 0, "chr1", 5, "NU"),
        ("chr1", 5, "scaffold9", 5, "UU"),
        ("chr1", 5, "chr1", SIZES["chr1"] + 1, "UU"),
        ("chr2", -4, "chr1", 9, "UU"),
        ("chr2", 1000, "chr2", 1999, "UU"),
        ("chr2", 1000, "chr2", 2000, "UU"),
        ("chr1", 9, "chr10", 501, "UU"),
        ("chr1", 9, "chr10", 500, "UU"),
    ]
    head = "#columns: readID chrom1 pos1 chrom2 pos2 pair_type\n"
    contacts = read_contacts(
        write_rows(tmp_path / "a.pairs", [(".", *row) for row in rows], head),
        chrom_sizes=write_rows(tmp_path / "sizes", SIZES.items()),
        blacklist=write_rows(tmp_path / "b.bed", [("10", 500, 600, "Low Mappability")]),
        drop_duplicates=True,
        min_distance=1000,
    )
    assert contacts.dropped == {
        "duplicate": 2,
        "an end is unmapped": 1,
        "on a sequence that is not among the chromosomes": 1,
        "past the end of a chromosome": 2,
        "closer than the minimum distance": 1,
        "in a blacklisted region": 1,
    }
    assert (contacts.contacts_read.tolist(), contacts.total_counts().tolist()) == ([12], [4])


def test_duplicates_stay_unless_asked_and_are_judged_within_a_cell(tmp_path):
    rows = [(cell, "chr1", 5, "chr1", 2_000_003) for cell in "aab"]
    path = write_rows(tmp_path / "a.txt", rows, "barcode\tchr1\tpos1\tchr2\tpos2\n")
    assert read_contacts(path).total_counts().tolist() == [2, 1]
    assert read_contacts(path, drop_duplicates=True).total_counts().tolist() == [1, 1]


def test_binned_input_loses_only_bins_that_are_mostly_blacklisted(tmp_path):
    write_cool(tmp_path / "a.cool", ROWS)
    write_rows(tmp_path / "b.txt", [(*a, *b, n) for (a, b), n in binned(ROWS).items()])
    bed = write_rows(tmp_path / "b.bed", [("chr1", 1_400_000, 2_300_000)], "track name=x\n")
    contacts = read_contacts(tmp_path, blacklist=bed, min_distance=MB, drop_duplicates=True)
    expected = {p: n for p, n in binned(ROWS).items() if ("chr1", MB) not in p and p[0] != p[1]}
    assert as_counts(contacts) == dict.fromkeys("ab", expected)
    assert sum(contacts.dropped.values()) == 2 * (len(ROWS) - sum(expected.values()))


def test_chromosome_sizes_choose_and_order_the_chromosomes(tmp_path):
    sizes = write_rows(tmp_path / "sizes", [("2", SIZES["chr2"]), ("1", SIZES["chr1"])])
    paths = write_cool(tmp_path / "a.cool", ROWS), write_pairs(tmp_path / "b.pairs", ROWS)
    contacts = read_contacts(paths, chrom_sizes=sizes)
    expected = binned([row for row in ROWS if {row[0], row[2]} <= {"chr1", "chr2"}])
    assert contacts.bins.chroms == ("2", "1")
    assert as_counts(contacts) == dict.fromkeys("ab", expected)


@given(
    st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 35), st.integers(0, 12)), min_size=1)
)
def test_overlapping_regions_equal_a_plain_mask(tmp_path_factory, regions):
    rows = [(chrom, start, start + width) for chrom, start, width in regions]
    path = write_rows(tmp_path_factory.mktemp("bed") / "b.bed", rows)
    blacklist = Blacklist(str(path), Bins.fixed({"a": 30, "b": 30}, 10))
    mask = np.zeros((2, 30), bool)
    for chrom, start, end in rows:
        mask["ab".index(chrom), start:end] = True
    chrom, start = np.indices(mask.shape).reshape(2, -1)
    assert np.array_equal(blacklist.covers(chrom, start, start + 1), mask.ravel())


@pytest.mark.parametrize(
    "text",
    [
        "chr1\t90\t6\t60\t61\nchr2\t70\t99\t60\t61\n",
        "\ufeffSize;Chromosome\r\n90;chr1\r\n;\r\n70;chr2\r\n",
        "# my genome\nchr1\t90\nchr2\t70",
        "chr1 90\nchr2  70\n",
    ],
)
def test_chromosome_sizes_as_people_save_them(text, tmp_path):
    path = write_rows(tmp_path / "sizes.txt", [], text)
    assert read_chrom_sizes(str(path)).lengths == {"chr1": 90, "chr2": 70}
