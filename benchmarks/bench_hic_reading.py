"""Reading Hi-C files: speed beside cooler, growth, and the stated limits."""

import gzip
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import DATA, Row, benchmark, best_cpu_s, run_process

SIZES = {f"chr{k}": 250_000_000 - 9_000_000 * k for k in range(1, 23)}
HEADER = "## pairs format v1.0\n" + "".join(f"#chromsize: {c} {n}\n" for c, n in SIZES.items())
COLUMNS = "#columns: readID chr1 pos1 chr2 pos2 strand1 strand2"


def read(path):
    from tensift.hic.read.contacts import read_share
    from tensift.hic.settings import ReadSettings

    return read_share(ReadSettings(input=(str(path),)))


def pairs_text(count, seed, barcodes=None):
    """Rows of a .pairs file. Four in five contacts are within a chromosome, and most are short."""
    import pyarrow as pa
    from pyarrow import csv

    rng = np.random.default_rng(seed)
    names, lengths = pa.array(SIZES), np.array(list(SIZES.values()))
    one = rng.integers(22, size=count)
    other = np.where(rng.random(count) < 0.8, one, rng.integers(22, size=count))
    first = rng.integers(lengths[one])
    second = (first + 10 ** rng.uniform(3, 8, count)).astype(int) % lengths[other]
    read_id, strand = pa.repeat(".", count), pa.repeat("+", count)
    columns = [read_id, names.take(one), first + 1, names.take(other), second + 1, strand, strand]
    columns += [] if barcodes is None else [barcodes]
    text = pa.BufferOutputStream()
    options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    csv.write_csv(pa.table(columns, names=list("abcdefgh")[: len(columns)]), text, options)
    return text.getvalue().to_pybytes()


def scool_by_cooler(path):
    import cooler

    cells = cooler.fileops.list_scool_cells(str(path))
    return [cooler.Cooler(f"{path}::{cell}").pixels()[:] for cell in cells]


def pairs_by_cooler(path):
    """What `cooler cload pairs` does, short of writing the result."""
    import cooler
    import pandas as pd

    names = ["chrom1", "pos1", "chrom2", "pos2"]
    types = dict(zip(names, [str, np.int64] * 2, strict=True))
    skipped = HEADER.count("\n") + 1
    rows = pd.read_csv(
        path, sep="\t", skiprows=skipped, usecols=[1, 2, 3, 4], names=names, dtype=types
    )
    bins = cooler.binnify(pd.Series(SIZES), 1_000_000)
    sanitize = cooler.create.sanitize_records(
        bins, schema="pairs", is_one_based=True, tril_action="reflect", sort=False
    )
    return cooler.create.aggregate_records(sort=True)(sanitize(rows))


def beside_cooler(measure, ours, theirs):
    ours_s, theirs_s = best_cpu_s(ours), best_cpu_s(theirs, 2)
    result = f"{theirs_s / ours_s:.1f} times as fast ({ours_s:.2f} s, against {theirs_s:.2f} s)"
    return Row(measure, result, "2 times", theirs_s >= 2 * ours_s)


@benchmark
def hic_reading_speed(contacts=2_000_000):
    """Reading Hi-C files, beside cooler

    Least CPU time of repeated calls, with imports done. For the .scool, cooler lists the cells and
    gives each one's `pixels()`. For simulated .pairs at 1 Mb, pandas parses, and cooler's
    `sanitize_records` and `aggregate_records` bin, as in `cooler cload pairs`; nothing is written.
    The pixels are checked to be equal.
    """
    columns = ["bin1_id", "bin2_id", "count"]
    scool = DATA / "lee2019" / "contacts.scool"
    for cell, theirs in zip(read(scool), scool_by_cooler(scool), strict=True):
        assert np.array_equal(np.column_stack(cell.pixels), theirs[columns])
    yield beside_cooler("lee2019's .scool", lambda: read(scool), lambda: scool_by_cooler(scool))
    text = f"{HEADER}{COLUMNS}\n".encode() + pairs_text(contacts, 0)
    with tempfile.TemporaryDirectory() as folder:
        for name, data in ((".pairs", text), (".pairs.gz", gzip.compress(text, 1))):
            path = Path(folder, "cell" + name)
            path.write_bytes(data)
            ours = np.column_stack(read(path).pixels(0))
            assert np.array_equal(ours, pairs_by_cooler(path)[columns])
            yield beside_cooler(
                f"Binning {contacts:,} contacts of a {name}",
                lambda path=path: read(path),
                lambda path=path: pairs_by_cooler(path),
            )


def small_files(folder, files):
    texts = [f"{HEADER}{COLUMNS}\n".encode() + pairs_text(200, seed) for seed in range(20)]
    folder.mkdir()
    for number in range(files):
        (folder / f"cell{number}.pairs").write_bytes(texts[number % 20])
    return folder


def barcoded_file(path, cells, each):
    """The cells' contacts are interleaved, as in a file that is sorted by position."""
    with path.open("wb") as file:
        file.write(f"{HEADER}{COLUMNS} barcode\n".encode())
        for first in range(0, cells * each, 1_000_000):
            rows = np.arange(first, min(first + 1_000_000, cells * each))
            file.write(pairs_text(len(rows), first, rows % cells))
    return path


@benchmark
def hic_reading_growth(files=20_000, cells=2000):
    """Reading ten times as much Hi-C

    CPU time of reading and preprocessing simulated .pairs at 1 Mb, at a tenth of the size and at
    the full size.
    """
    from tensift import read_contacts

    cases = {
        f"{files:,} files of 200 contacts": (small_files, files),
        f"One file of {cells:,} barcodes with 5,000 contacts each": (
            lambda path, size: barcoded_file(path, size, 5000),
            cells,
        ),
    }
    for measure, (write, size) in cases.items():
        with tempfile.TemporaryDirectory() as folder:
            small, large = (write(Path(folder, f"{n}.pairs"), n) for n in (size // 10, size))
            small_s = best_cpu_s(lambda path=small: read_contacts(path), 2)
            large_s = best_cpu_s(
                lambda path=large: read_contacts(path), 2 if large.is_file() else 1
            )
        result = f"{large_s:.1f} s, {large_s / small_s:.1f} times a tenth's"
        yield Row(measure, result, "12 times at most", large_s <= 12 * small_s)


CAPPED = """
import resource, sys
resource.setrlimit(resource.RLIMIT_DATA, (2**32, 2**32))
from tensift import Contacts
from tensift.hic.read.contacts import merge
from tensift.hic.preprocess import preprocess
from tensift.hic.read.contacts import read_share
from tensift.hic.settings import PreprocessSettings, ReadSettings
path, resolution, least = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
if path.endswith(".h5"):
    contacts = merge([Contacts.load(path)])
else:
    contacts = read_share(ReadSettings(input=(path,), resolution=resolution))
contacts = preprocess(contacts, PreprocessSettings(min_contacts=least)).contacts
print(f"{len(contacts):,} cells, {len(contacts.bins):,} bins, {len(contacts.count):,} pixels")
"""


def large_study(path):
    """10,000 cells of 10,000 pixels, and an empty one, which makes preprocessing copy the rest."""
    from tensift.containers.contacts import Bins, Cell, Contacts, Pixels

    bin1 = np.arange(10_000) // 4
    pixels = Pixels(bin1, bin1 + np.arange(10_000) % 4, np.ones(10_000, int))
    cells = [Cell(str(number), pixels, 10_000) for number in range(10_000)]
    empty = Cell("empty", pixels.where(slice(0)), 0)
    Contacts.from_cells(Bins.fixed(SIZES, 1_000_000), [empty, *cells]).save(path)
    return path


@benchmark
def hic_reading_limits():
    """Hi-C input at the stated limits

    Peak memory of a process that reads and preprocesses simulated input, under a cap of 4 GiB.
    """
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        cases = {
            "The most bins": (barcoded_file(folder / "a.pairs", 100, 10_000), 1612, 0),
            "The most cells": (barcoded_file(folder / "b.pairs", 1_000_000, 2), 1_000_000, 0),
            "Preprocessing a large study": (folder / "c.h5", 0, 20),
        }
        # In a process of its own, since a child's peak memory starts at its parent's.
        code = "import sys, bench_hic_reading as b; b.large_study(sys.argv[1])"
        run_process([sys.executable, "-c", code, folder / "c.h5"], cwd=Path(__file__).parent)
        for measure, arguments in cases.items():
            cost = run_process([sys.executable, "-c", CAPPED, *arguments])
            result = f"{cost.peak_gib:.1f} GiB for {cost.stdout.strip()}"
            yield Row(measure, result, "4 GiB", cost.peak_gib <= 4)
