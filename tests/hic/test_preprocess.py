import json
import runpy
from dataclasses import replace
from pathlib import Path

import cooler
import numpy as np
import pytest
from contact_files import STUDY, as_counts, binned, write_pairs, write_rows

from tensift import Contacts, InputError, read_contacts
from tensift.containers.bins import Bins, modelled_by_default
from tensift.hic.demo import simulate_cells
from tensift.hic.preprocess import preprocess
from tensift.hic.read.metadata import cell_metadata
from tensift.hic.settings import MetadataSettings, PreprocessSettings, ReadSettings
from tensift.results import read_own_table


def script(name):
    return runpy.run_path(str(Path(__file__).parents[2] / "scripts" / f"{name}.py"))["main"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cells")
    for name, rows in {**STUDY, "poor": [("chr1", 5, "chr1", 9)] * 50, "void": []}.items():
        write_pairs(folder / f"{name}.pairs", rows)
    return folder


@pytest.fixture(scope="module")
def contacts(folder):
    return read_contacts(folder, min_contacts=20)


def test_the_scripts_keep_a_record_that_adds_up(folder, tmp_path):
    parts = [tmp_path / f"{part}.h5" for part in range(2)]
    for part, path in enumerate(parts):
        script("hic_ingest")(path, ReadSettings(input=(str(folder),)), part, 2)
    kept, aside, ingest, metadata = (tmp_path / name for name in "kaim")
    script("hic_preprocess")(parts, kept, aside, ingest, PreprocessSettings(chroms=(1, "chrX")))
    chosen = {
        name: [row for row in rows if {row[0], row[2]} <= {"chr1", "chrX"}]
        for name, rows in STUDY.items()
    }
    total = sum(map(len, chosen.values()))
    assert as_counts(Contacts.load(kept)) == {name: binned(rows) for name, rows in chosen.items()}
    assert Contacts.load(kept).bins.modelled_chroms == ("chr1", "chrX")
    assert [list(row.values()) for row in read_own_table(aside)] == [
        ["poor", "50", "0", "fewer than 20 usable contacts"],
        ["void", "0", "0", "no contacts"],
    ]
    assert [list(row.values()) for row in read_own_table(ingest)] == [
        ["read", "", "1550"],
        ["kept", "", str(total)],
        ["dropped", "on a chromosome that was not chosen", str(1500 - total)],
        ["dropped", "in a cell that was set aside", "50"],
    ]
    script("hic_metadata")(kept, metadata, MetadataSettings())
    assert json.loads(metadata.read_text()) == {}


def test_by_default_x_keeps_its_contacts_but_is_not_modelled(contacts, folder):
    assert as_counts(contacts) == {name: binned(rows) for name, rows in STUDY.items()}
    assert contacts.bins.modelled_chroms == ("chr1", "chr2", "chr10")
    assert "leaves out chrX" in contacts.notes[0]
    assert "chrX" in read_contacts(folder, model_x=True).bins.modelled_chroms


@pytest.mark.parametrize(
    ("modelled", "others"),
    [
        ({"1": 248, "22": 50}, {"X": 156, "Y": 57, "MT": 1, "GL000192.1": 1}),
        ({"chr1": 197, "chr19": 61}, {"chrY_random": 58, "chrUn_random": 6, "chrM": 1}),
        ({"chr2L": 23, "chr3R": 32, "chr4": 1}, {"chrX": 23, "chrY": 4}),
        ({"chrI": 15, "chrV": 21}, {"chrX": 18, "MtDNA": 1}),  # worm
        ({"chrIV": 15, "chrIX": 4, "chrX": 7}, {"chrmt": 1}),  # yeast
        ({"1": 197, "33": 3}, {"Z": 82, "W": 7}),
        ({"HiC_scaffold_1": 90, "HiC_scaffold_2": 30}, {"HiC_scaffold_99": 1}),
        ({"chrX": 156}, {}),
    ],
)
def test_default_chromosomes_of_any_species(modelled, others):
    assert modelled_by_default(Bins.fixed(others | modelled, 1), with_x=False) == list(modelled)


def test_only_the_planted_centromeres_are_unmappable():
    cells = simulate_cells()[0]
    bins = preprocess(cells, PreprocessSettings()).contacts.bins
    assert np.flatnonzero(~bins.mappable).tolist() == [20, 76, 120]


def table(tmp_path, text, **settings):
    return MetadataSettings(cells=str(write_rows(tmp_path / "cells.csv", [], text)), **settings)


def test_metadata_is_joined_by_name_as_typed(contacts, tmp_path):
    text = "\ufeffType;Cell ID;Batch\r\nT;c10;1\r\n;;\r\nNA;NA;01\r\nU;7;2\r\nV;007;1\r\n"
    text += "W;a.b.pairs.gz;1\r\n;c2;2\r\n"
    columns = cell_metadata(contacts, table(tmp_path, text, batch="batch", groups="Type"))
    assert [columns["Type"][cell] for cell in contacts.cells] == ["V", "NA", "W", "", "T"]
    assert [columns["batch"][cell] for cell in contacts.cells] == ["1", "01", "1", "2", "1"]


def test_row_names_and_sheet_columns_count(contacts, tmp_path):
    annotated = replace(contacts, annotations={"plate": {"c2": "A"}})
    columns = cell_metadata(annotated, table(tmp_path, '"","sample"\n"c2","liver"\n'))
    assert columns == {"plate": {"c2": "A"}, "sample": {"c2": "liver"}}


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("cell,type\nx,T\n", {}, "names none of the cells.*x.*007"),
        ("c2,T\nc10,U\n", {}, "no header"),
        ("cell,type\nc2,T\nc2,U\n", {}, "'c2' twice, in rows 2 and 3"),
        ("cell,type\nc2,T\n", {"batch": "type"}, "no batch for 4 cells: 007"),
        ("cell,type\nc2,T\n", {"groups": "kind"}, "no column 'kind'. There are: type"),
    ],
)
def test_metadata_that_does_not_fit(contacts, text, settings, message, tmp_path):
    with pytest.raises(InputError, match=message):
        cell_metadata(contacts, table(tmp_path, text, **settings))


def test_the_demo_is_a_real_scool_and_is_scored_by_name(tmp_path):
    scool, truth, score = tmp_path / "a.scool", tmp_path / "truth.tsv", tmp_path / "score.tsv"
    script("demo_hic")(scool, truth, tmp_path / "genes.tsv", tmp_path / "markers.tsv")
    assert len(cooler.fileops.list_scool_cells(str(scool))) == 90
    assert as_counts(read_contacts(scool)) == as_counts(simulate_cells()[0])
    found = [(row["cell"], "CAB".index(row["type"])) for row in read_own_table(truth)[::-1]]
    script("demo_hic_score")(write_rows(tmp_path / "c", found, "cell\tcluster\n"), truth, score)
    assert read_own_table(score)[0] == {"measure": "adjusted Rand index", "value": "1"}
