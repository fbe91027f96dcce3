"""Bad input gets one message that names the file and the cause."""

import subprocess
import sys

import h5py
import numpy as np
import pytest
from contact_files import MB, SIZES, STUDY, write_cool, write_pairs, write_rows, write_scool
from hypothesis import given, settings
from hypothesis import strategies as st

from tensift import InputError, read_contacts

ROWS = STUDY["NA"]
GOOD = "chr1\t0\tchr1\t1000000\t3\n" * 3


def refused(pattern, paths, **settings):
    with pytest.raises(InputError, match=pattern):
        read_contacts(paths, **settings)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.cool", None, "a.cool does not exist"),
        ("a.cool", "", "a.cool is empty"),
        ("a.pairs", "", "a.pairs is empty"),
        ("a.txt", "", "empty.*'a'"),
        ("a.pairs", "## pairs format v1.0\n", "empty.*'a'"),
        ("a.pairs", "hello\nworld\n", "a.pairs is not a contact list"),
        ("a.scool", GOOD, "a.scool cannot be read as a cooler"),
        ("a.pairs.gz", GOOD.encode(), "a.pairs.gz is cut short or damaged"),
        ("a.hic", b"HIC\0\xff\xfe", "as a .hic file"),
        ("a.txt", "unit\ttime\n1\t0.5\n", "not a contact list.*--columns"),
        ("a.txt", "AAC\tchr1\t5\tchr1\t9\t2\n", "--barcode"),
        ("a.txt", GOOD + "chr1\t0\tchr1\t0\t-2\n", "a.txt has the count -2"),
        ("a.txt", GOOD + "chr1\t0\tchr1\t0\t0.5\n", "fractional count 0.5"),
        ("a.txt", GOOD + "chr1\t0\tchr1\t0\t\n", "missing count"),
        ("a.txt", GOOD + "chr1\t\tchr1\t0\t1\n", "missing position"),
        ("a.txt", GOOD + "chr1\t1.5\tchr1\t0\t1\n", "1.5 where a position"),
        ("a.txt", "chr1\tNA\tchr1\t0\t1\n" + GOOD, "missing position|'NA' in column 2"),
        ("a.txt", GOOD + "chr1\t1,000\tchr1\t0\t1\n", "'1,000' in column 2"),
        ("a.txt", GOOD + "\t0\tchr1\t0\t1\n", "without a chromosome"),
        ("a.txt", GOOD + "chr1\t0\tch", "cut short"),
        ("a.txt", "cell_name cell_id chr1 pos1 chr2 pos2\na 0 1 5 1 9\na 1 1 5 1 9\n", "cell_id"),
        ("a.csv", "cell,path\na,gone.cool\n", "a.csv, row 2: .*gone.cool does not exist"),
    ],
)
def test_a_bad_file(name, content, message, tmp_path):
    if content is not None:
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    refused(message, tmp_path / name)


@pytest.fixture(scope="module")
def whole_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    return write_scool(folder / "a.scool"), write_pairs(folder / "a.pairs.gz", ROWS)


@pytest.mark.parametrize("share", [0.001, 0.5, 0.999])
def test_a_truncated_file(share, whole_files, tmp_path):
    for path in whole_files:
        data = path.read_bytes()
        (tmp_path / path.name).write_bytes(data[: int(share * len(data))])
        refused(f"{path.name}.*cut short", tmp_path / path.name)


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*'\t\t\n\r ,;#"!-0', "chr1\t", "5\t", "1e9", "nan", GOOD, "é"])))
def test_any_text_is_read_in_full_or_refused(tmp_path_factory, pieces):
    path = write_rows(tmp_path_factory.getbasetemp() / "any.txt", [], "".join(pieces))
    try:
        contacts = read_contacts(path)
    except InputError:
        return
    assert contacts.contacts_read.sum() == contacts.count.sum() + sum(contacts.dropped.values())


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [
        ("pixels/count", 0.25, "fractional count 0.25. A balanced"),
        ("pixels/count", -1, "the count -1"),
        ("pixels/count", np.nan, "missing count"),
        ("pixels/bin2_id", 999, "outside its 36 bins"),
        ("bins/start", 9 * MB, "out of order"),
    ],
)
def test_a_bad_cooler(column, value, message, tmp_path):
    with h5py.File(write_cool(tmp_path / "a.cool", ROWS), "r+") as file:
        file[column] = np.r_[value, file.pop(column)[1:]]
    refused(f"a.cool.*{message}", tmp_path / "a.cool")


def test_a_damaged_chunk(tmp_path):
    with h5py.File(write_cool(tmp_path / "a.cool", ROWS), "r+") as file:
        counts = file["pixels/count"].id
        chunk = counts.read_direct_chunk((0,))[1]
        counts.write_direct_chunk((0,), chunk[:20] + bytes([chunk[20] ^ 1]) + chunk[21:])
    refused("a.cool.*damaged", tmp_path / "a.cool")


def test_other_hdf5_files_and_unknown_groups(tmp_path, whole_files):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["units/id"] = [1]
    refused("holds no cooler", tmp_path / "a.h5")
    refused("no cooler 'cells/x'. It has: cells/007", f"{whole_files[0]}::/cells/x")


def test_cells_that_cannot_be_reconciled_are_named(tmp_path):
    good = write_cool(tmp_path / "good.cool", ROWS)
    longer = write_pairs(tmp_path / "longer.pairs", ROWS, SIZES | {"chr2": 9_000_001})
    refused("longer.pairs and .*good.cool are from different assemblies: chr2", [good, longer])
    fly = write_rows(tmp_path / "fly.txt", [("2L", 5, "3R", 9)])
    refused("fly.txt has no chromosome in common", [good, fly])
    far = write_rows(tmp_path / "far.txt", [("chr1", 5, "chr1", 99_000_001)])
    refused("far.txt has a contact at chr1:99,000,002", [good, far])
    odd = write_cool(tmp_path / "odd.cool", ROWS, 300_000)
    refused("odd.cool has bins of 300,000 bp", [good, odd])
    refused("good.cool has bins of 1,000,000 bp", good, resolution=500_000)
    steps = write_rows(tmp_path / "steps.txt", [("1", 0, "1", k * MB, 1) for k in range(13)])
    refused("steps.txt has bins of 1,000,000 bp", steps, resolution=500_000)
    refused("named 'good'", [good, write_pairs(tmp_path / "good.pairs", ROWS)])


def test_sizes_of_another_genome(tmp_path):
    cell = write_rows(tmp_path / "a.txt", ROWS)
    short = write_rows(tmp_path / "short", [(chrom, 5 * MB) for chrom in SIZES])
    refused("a.txt has .* past the ends", cell, chrom_sizes=short)
    gap = write_rows(tmp_path / "gap", [("chr1", ""), ("chr2", 5), ("chr10", 5)])
    refused("gives no length for chr1", cell, chrom_sizes=gap)
    other = write_rows(tmp_path / "other", [("NC_01", 20 * MB)])
    refused("no contact within the chromosomes NC_01. Its own are .*chr10", cell, chrom_sizes=other)
    refused(
        "names none of the contacts'", cell, blacklist=write_rows(tmp_path / "b", [("z", 1, 2)])
    )


def test_bad_settings(whole_files):
    refused("no chromosome 'chr9'.*chr1, chr2, chr10, chrX", whole_files[0], chroms="chr1,chr9")
    refused("Did you mean 'resolution'", whole_files[0], resolutoin=5)
    refused("no column 'CB'.*readID", whole_files[1], barcode="CB")
    refused("No cell has 999 usable contacts", whole_files[0], min_contacts=999)


CAPPED = """
import resource, sys
from tensift import InputError, read_contacts
from tensift.hic.read import contact_list
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
for path, resolution in zip(sys.argv[1::2], sys.argv[2::2]):
    try:
        print(len(read_contacts(path, resolution=int(resolution)).bins))
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_limits_under_a_cap_on_memory(tmp_path):
    human = write_pairs(tmp_path / "a.pairs", [("chr1", 5, "chr1", 9000)], {"chr1": 2 * 10**9})
    droplets = tmp_path / "droplets.txt"
    rows = "".join(f"{k} 1 5 1 9\n" for k in range(1_000_001))
    droplets.write_text("barcode chr1 pos1 chr2 pos2\n" + rows)
    for name, column in (("pixels.cool", "pixels/bin1_id"), ("bins.cool", "bins/chrom")):
        with h5py.File(write_cool(tmp_path / name, ROWS), "r+") as file:
            del file[column]
            file.create_dataset(column, (10**10,), "i8", chunks=(1000,))
    cases = [
        human,
        1000,
        human,
        1,
        droplets,
        MB,
        tmp_path / "pixels.cool",
        MB,
        tmp_path / "bins.cool",
        MB,
    ]
    command = [sys.executable, "-c", CAPPED, *map(str, cases)]
    lines = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    expected = [
        "2000000",
        "limit is 2,000,000",
        "1,000,000 cells",
        "is 50,000,000",
        "is 20,000,000",
    ]
    for line, words in zip(lines, expected, strict=True):
        assert words in line
