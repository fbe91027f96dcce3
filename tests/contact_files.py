"""A small study, written in each format without Tensift's help, and a plain count of it."""

import gzip
from collections import Counter

import cooler
import numpy as np
import pandas as pd

SIZES = {"chr1": 12_300_000, "chr2": 9_000_000, "chr10": 7_450_000, "chrX": 5_100_000}
MB = 1_000_000


def random_contacts(seed, count=300):
    """(chrom1, pos1, chrom2, pos2) with 0-based positions, in either order; some on bin edges."""
    rng = np.random.default_rng(seed)

    def end(chrom):
        position = int(rng.integers(SIZES[chrom]))
        edge = position // MB * MB
        return chrom, int(rng.choice([position, edge, max(edge - 1, 0)], p=[0.8, 0.1, 0.1]))

    firsts = rng.choice(list(SIZES), count).tolist()
    seconds = np.where(rng.random(count) < 0.8, firsts, rng.choice(list(SIZES), count)).tolist()
    return [(*end(one), *end(other)) for one, other in zip(firsts, seconds, strict=True)]


STUDY = {name: random_contacts(seed) for seed, name in enumerate(["007", "NA", "a.b", "c2", "c10"])}


def binned(rows, width=MB):
    """{((chrom, start), (chrom, start)): count}, whichever end came first."""
    return Counter(
        tuple(sorted([(c1, p1 // width * width), (c2, p2 // width * width)]))
        for c1, p1, c2, p2 in rows
    )


def as_counts(contacts):
    """A container in the form of `binned`, for each cell, having checked the container's order."""
    bins = contacts.bins
    names = ["chr" + chrom.removeprefix("chr") for chrom in bins.chroms]
    loci = [(names[c], int(s)) for c, s in zip(bins.chrom_of_bin, bins.start, strict=True)]
    cells = {}
    for name, (bin1, bin2, counts), _ in contacts:
        pairs = list(zip(bin1.tolist(), bin2.tolist(), strict=True))
        assert pairs == sorted(set(pairs))
        assert (bin1 <= bin2).all()
        keys = (tuple(sorted([loci[one], loci[other]])) for one, other in pairs)
        cells[name] = Counter(dict(zip(keys, counts.tolist(), strict=True)))
    return cells


def write_rows(path, rows, head="", separator="\t"):
    text = head + "".join(separator.join(map(str, row)) + "\n" for row in rows)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(gzip.compress(text.encode()) if path.suffix == ".gz" else text.encode())
    return path


def write_pairs(path, rows, sizes=SIZES):
    head = "## pairs format v1.0\n" + "".join(f"#chromsize: {c} {n}\n" for c, n in sizes.items())
    head += "#columns: readID chr1 pos1 chr2 pos2 strand1 strand2\n"
    return write_rows(path, [(".", a, p + 1, b, q + 1, "+", "-") for a, p, b, q in rows], head)


def cooler_tables(rows, width=MB, sizes=SIZES):
    bins = cooler.binnify(pd.Series(sizes), width)
    number = {(row.chrom, row.start): row.Index for row in bins.itertuples()}
    pixels = [(*sorted([number[a], number[b]]), n) for (a, b), n in binned(rows, width).items()]
    return bins, pd.DataFrame(sorted(pixels), columns=["bin1_id", "bin2_id", "count"], dtype=int)


def write_cool(uri, rows, width=MB, sizes=SIZES):
    cooler.create_cooler(str(uri), *cooler_tables(rows, width, sizes), mode="a")
    return uri


def write_scool(path, cells=STUDY, width=MB):
    pixels = {name: cooler_tables(rows, width)[1] for name, rows in cells.items()}
    cooler.create_scool(str(path), cooler_tables([], width)[0], pixels)
    return path
