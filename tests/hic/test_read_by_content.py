import subprocess
import sys

import cooler
import numpy as np
import pandas as pd
import pytest
from contact_files import MB, SIZES, STUDY, as_counts, binned, write_cool, write_rows

from tensift import InputError, read_contacts
from tensift.containers.bins import Bins, modelled_by_default
from tensift.hic.read.juicer import hictkpy

ROWS = [
    (a, p // MB * MB + 137 + n, b, q // MB * MB + 911 + n)
    for n, (a, p, b, q) in enumerate(STUDY["NA"])
]
LAYOUTS = {
    "GEO.txt": lambda n, a, p, b, q: ("wellB2", a, p, b, q),
    "read names.txt": lambda n, a, p, b, q: (f"read{n}", a, p, b, q),
    "pro.allValidPairs": lambda n, a, p, b, q: (
        "read",
        a,
        p,
        "+",
        b,
        q,
        "-",
        310,
        "f1",
        "f2",
        40,
        40,
    ),
    "gage.pairs": lambda n, a, p, b, q: (a, p, b, q, "B2,C7"),
    "flags.pairs.txt": lambda n, a, p, b, q: (a, p, 16 * (n % 2), b, q, 16 * (n % 3 > 0)),
    "juicer.txt": lambda n, a, p, b, q: (16 * (n % 2), a, p, 0, 16 * (n % 2), b, q, 1),
    "kinds.txt": lambda n, a, p, b, q: (a, p, b, q, ("UU", "UR")[n % 2]),
    "names first.txt": lambda n, a, p, b, q: (a, b, p, q),
    "ends.bedpe": lambda n, a, p, b, q: (a, p, p + 50, b, q, q + 50, ".", 60, "+", "-"),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_columns_show_in_their_values(tmp_path, name):
    path = write_rows(tmp_path / name, [LAYOUTS[name](n, *row) for n, row in enumerate(ROWS)])
    assert as_counts(read_contacts(path)) == {name.split(".")[0]: binned(ROWS)}


def test_a_spare_column_of_cells_tells_them_apart_or_is_asked_about(tmp_path):
    path = write_rows(tmp_path / "a.txt", [(*row, f"c{n // 150}") for n, row in enumerate(ROWS)])
    assert as_counts(read_contacts(path)) == {"c0": binned(ROWS[:150]), "c1": binned(ROWS[150:])}
    with pytest.raises(InputError, match="--barcode 5"):
        read_contacts(write_rows(path, [(*row, f"r{n // 3}") for n, row in enumerate(ROWS)]))


def test_the_counts_of_a_bedgraph_are_read_or_their_loss_is_noted(tmp_path):
    rows = [(a, p, p + MB, b, q, q + MB, n) for ((a, p), (b, q)), n in binned(ROWS).items()]
    path = write_rows(tmp_path / "a.bg2", rows)
    assert as_counts(read_contacts(path)) == {"a": binned(ROWS)}
    assert "column 7 holds numbers" in " ".join(read_contacts(path, columns="1,2,4,5").notes)


def test_a_folder_gives_every_cell_and_names_the_rest(tmp_path):
    for name in ("a.txt", "b", "c.allValidPairs", "a.bak"):
        write_rows(tmp_path / name, ROWS)
    (tmp_path / "picture.png").write_bytes(b"\x89PNG\0")
    (tmp_path / "more").mkdir()
    contacts = read_contacts(tmp_path)
    assert as_counts(contacts) == dict.fromkeys("abc", binned(ROWS))
    assert "not read: a.bak, more, picture.png" in " ".join(contacts.notes)


@pytest.mark.parametrize(
    "form",
    [
        "mm39_chr{}",
        "hg38.chr{}",
        "GRCh38_{}",
        "chr{}(mat)",
        "{}_pat",
        "chr{}a",
        "chr{}_hap1",
        "HG002#1#chr{}",
    ],
)
def test_a_sex_chromosome_stays_one(form):
    names = [form.format(name) for name in ("1", "12", "X", "Y")]
    bins = Bins.fixed(dict(zip(names, [90 * MB, 5 * MB, 80 * MB, 50 * MB], strict=True)), MB)
    assert modelled_by_default(bins, with_x=False) == names[:2]


def test_a_hic_file_gives_the_cell_of_the_cooler_that_it_was_made_from(tmp_path):
    source = write_cool(tmp_path / "a.cool", ROWS, 100_000)
    writer = hictkpy.hic.FileWriter(
        tmp_path / "a.hic", SIZES, [100_000, 500_000], chunk_size=1000, compression_lvl=1
    )
    pixels = cooler.Cooler(str(source)).pixels()[:]
    # The writer needs writable arrays, and pandas 3 hands those out only as copies.
    writer.add_pixels(pixels.astype("Int64"))
    writer.finalize()
    for resolution in (100_000, MB):
        ours, expected = (
            read_contacts(own, resolution=resolution) for own in (tmp_path / "a.hic", source)
        )
        assert as_counts(ours) == as_counts(expected)


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_the_hic_reader_leaves_no_thread_behind():
    code = (
        "import os, numpy, pandas; count = lambda: len(os.listdir('/proc/self/task'));"
        "before = count(); import tensift.hic.read.juicer; print(count() - before)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "0\n"


def test_an_mcool_whose_coarsest_level_has_one_bin_for_each_chromosome(tmp_path):
    bins = cooler.binnify(pd.Series({"chrA": 1_500_000, "chrB": 1_200_000}), 100_000)
    cooler.create_cooler(
        str(tmp_path / "a.cool"),
        bins,
        {"bin1_id": np.array([0, 16]), "bin2_id": np.array([12, 26]), "count": np.array([10, 20])},
    )
    cooler.zoomify_cooler(
        str(tmp_path / "a.cool"), str(tmp_path / "a.mcool"), [100_000, 500_000, 2 * MB], 1000
    )
    assert read_contacts(tmp_path / "a.mcool").count.sum() == 30


def test_a_table_of_cells_whose_header_names_only_its_first_column(tmp_path):
    from tensift.hic.read.metadata import cell_metadata
    from tensift.hic.settings import MetadataSettings

    contacts = read_contacts([write_rows(tmp_path / f"{name}.txt", ROWS) for name in ("c1", "c2")])
    (tmp_path / "cells.csv").write_text("cell,,,\nc1,T,3,x\nc2,B,4,y\n")
    columns = cell_metadata(contacts, MetadataSettings(cells=str(tmp_path / "cells.csv")))
    assert columns["column 2"] == {"c1": "T", "c2": "B"}
