import csv
import gzip
import io
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tensift import results, tables
from tensift.errors import InputError

ROWS = [
    ["001", "1.5", "x"],
    ["NA", "2", ""],
    ["a.b", "3", "y"],
    ["a b", "4", "z"],
    ["p1/a", "5", "z"],
]
HEADER = ["cell", "depth", "type"]


def text_of(rows, separator=",", end="\n", quoting=csv.QUOTE_MINIMAL):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=end, quoting=quoting).writerows(rows)
    return text.getvalue()


def saved(folder, content, name="table.csv"):
    path = folder / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


PLAIN = text_of([HEADER, *ROWS])
WAYS = {
    "plain": PLAIN,
    "tabs": text_of([HEADER, *ROWS], "\t"),
    "semicolons, Windows": "\ufeff" + text_of([HEADER, *ROWS], ";", "\r\n"),
    "old Mac": text_of([HEADER, *ROWS], end="\r"),
    "spaces, all quoted": text_of([HEADER, *ROWS], " ", quoting=csv.QUOTE_ALL),
    "declared separator": "sep=;\n" + text_of([HEADER, *ROWS], ";"),
    "titles": "My cells,,\nExported:,today,\n,,\n" + PLAIN,
    "comment": "# made by a script; do not edit\n" + PLAIN,
    "empty rows": "\n" + PLAIN.replace("\nNA", "\n\n,,\n  \nNA") + "\n\n",
    "empty columns": text_of([["", *row, ""] for row in (HEADER, *ROWS)]),
    "padding": PLAIN.replace(",", " , "),
    "short row": PLAIN.replace("2,\n", "2\n"),
}


@pytest.mark.parametrize("required", [(), ("cell",)])
@pytest.mark.parametrize("way", WAYS)
def test_every_way_of_saving_gives_the_same_table(tmp_path, way, required):
    table = tables.read_table(saved(tmp_path, WAYS[way]), required=required)
    assert list(table) == HEADER
    assert table.to_numpy().tolist() == ROWS


def test_gzip_parquet_and_chunks(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "CHUNK_CELLS", 3)
    pd.DataFrame(ROWS, columns=HEADER).to_parquet(tmp_path / "table.parquet")
    zipped = saved(tmp_path, gzip.compress(PLAIN.encode()), "table.csv.gz")
    for path in (zipped, tmp_path / "table.parquet"):
        assert tables.read_table(path).to_numpy().tolist() == ROWS


def test_headers_match_loosely_and_rows_keep_their_numbers(tmp_path):
    path = saved(tmp_path, "Title\n\n Start Time ,Cluster,My Notes\n1,a,x\n\n2,b,y\n")
    table = tables.read_table(path, required=["start_time", "unit"], aliases={"unit": ["cluster"]})
    assert list(table) == ["start_time", "unit", "My Notes"]
    assert list(table.index) == [4, 6]


def test_r_gives_row_names_no_header(tmp_path):
    table = tables.read_table(saved(tmp_path, '"a" "b"\n"r1" 0 1\n"r2" 1 1\n'))
    assert table.to_dict("list") == {"column 1": ["r1", "r2"], "a": ["0", "1"], "b": ["1", "1"]}


@pytest.mark.parametrize("header", ["cell", "Cell name"])
def test_one_column_of_names_with_spaces_is_not_split(tmp_path, header):
    names = [f"cell {number}" for number in range(10)]
    path = saved(tmp_path, "\n".join([header, *names]))
    table = tables.read_table(path, required=["cell"], aliases={"cell": ["cell_name"]})
    assert table["cell"].tolist() == names


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n,,\n", "is empty"),
        ("cell,type\n", "no rows"),
        ("name,type\na,b\n", "no column 'cell'. Its columns are: name, type"),
        ("cell,type,type\na,b,c\n", "2 columns named 'type'"),
        ("cell,depth\na,1,5\nb,2,5\n", "row 2, has more cells"),
        ("cell,depth\n" + "a,1\n" * 200 + "b,2,5\n", "row 202, has more cells"),
        ('cell,type\n"a,b\nc,d\n', "cannot be read"),
        (PLAIN.encode("utf-16"), "UTF-8"),
        ("cell\né\n".encode("latin-1"), "UTF-8"),
    ],
)
def test_a_bad_table_gets_a_message(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        tables.read_table(saved(tmp_path, content), required=["cell"])


def test_truncated_gzip_gets_a_message(tmp_path):
    whole = gzip.compress(text_of([["cell", "n"], *enumerate(range(9999))]).encode())
    with pytest.raises(InputError, match="complete"):
        tables.read_table(saved(tmp_path, whole[:-200], "table.csv.gz"))


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (["1,5", "2,125", "−3"], {}, [1.5, 2.125, -3]),
        (["1e3", "NA"], {"gaps": True}, [1000, np.nan]),
        (["1,234", "2,500"], {}, "row 2.*decimal point"),
        (["1,5", "2.5"], {}, "row 2"),
        (["1", "NA"], {}, "row 3.*'NA'"),
        (["1", "inf"], {"gaps": True}, "row 3"),
        (["1", "inf"], {"whole": True}, "row 3"),
        (["2.0", "2.5"], {"whole": True}, "row 3.*whole"),
        (["1.000"], {"whole": True}, "whole"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_numbers_are_never_guessed(tmp_path, cells, options, expected):
    path = saved(tmp_path, text_of([["name", "n"], *enumerate(cells)], ";"))
    table = tables.read_table(path)
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            tables.numbers(table, "n", path, **options)
    else:
        np.testing.assert_array_equal(tables.numbers(table, "n", path, **options), expected)


CELL = st.text('ab01 ,;|\t"#é\n', min_size=1).map(str.strip).filter(bool)


@given(st.lists(st.tuples(CELL, CELL), min_size=1, max_size=8), st.sampled_from(",;\t"))
def test_any_text_survives(tmp_path_factory, rows, separator):
    folder = tmp_path_factory.mktemp("text")
    path = saved(folder, text_of([("cell", "type"), *rows], separator))
    table = tables.read_table(path, required=["cell", "type"])
    assert list(table.itertuples(index=False, name=None)) == rows
    results.write_table(path, table.to_dict("list"))
    assert [tuple(row.values()) for row in results.read_own_table(path)] == rows


def test_writing_does_not_load_pandas(tmp_path):
    code = (
        "import sys, pathlib; from tensift.results import write_table\n"
        "write_table(pathlib.Path(sys.argv[1]), {'a': [1, None], 'b': [1 / 3, float('nan')]})\n"
        "sys.exit('pandas' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, tmp_path / "out.tsv"], check=True)
    assert (tmp_path / "out.tsv").read_text() == "a\tb\n1\t0.333333\n\t\n"


@pytest.mark.parametrize("comment", ["#sizes", "# hg19", "# unit and time, from a script"])
def test_a_comment_above_a_short_table_with_spaces(tmp_path, comment):
    path = saved(tmp_path, f"{comment}\nunit time\n7 0.5\n")
    for required in ((), ("unit", "time")):
        table = tables.read_table(path, required=required)
        assert table.to_dict("list") == {"unit": ["7"], "time": ["0.5"]}


def test_the_header_that_numpy_writes_names_the_right_columns(tmp_path):
    np.savetxt(tmp_path / "a.txt", [[7, 5, 3], [8, 6, 4]], "%d", header="unit time amplitude")
    table = tables.read_table(tmp_path / "a.txt", required=["unit", "time"])
    assert list(table) == ["unit", "time", "amplitude"]
    assert table["time"].tolist() == ["5", "6"]


def test_a_workbook_gives_its_sheet_with_the_header_or_names_them_all(tmp_path):
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        pd.DataFrame({"note": ["a"], "by": ["b"]}).to_excel(book, sheet_name="Notes", index=False)
        cells = pd.DataFrame(ROWS, columns=HEADER).astype({"depth": float})
        cells.to_excel(book, sheet_name="Cells", index=False, startrow=2, startcol=1)
    table = tables.read_table(tmp_path / "a.xlsx", required=["cell"])
    assert (table.to_numpy().tolist(), table.index[0]) == (ROWS, 4)
    with pytest.raises(InputError, match="Notes, Cells"):
        tables.read_table(tmp_path / "a.xlsx")


def test_a_last_row_of_totals_is_no_row_but_a_value_of_that_name_is(tmp_path):
    assert len(tables.read_table(saved(tmp_path, "unit,n\n1,4\n2,5\nTotal,9\n"))) == 2
    assert len(tables.read_table(saved(tmp_path, "kind,n\ntotal,4\npartial,5\ntotal,9\n"))) == 3


@given(st.lists(st.text("=+-@'01aNA. ", min_size=1), min_size=1))
def test_a_name_is_never_written_as_a_formula_and_reads_back_as_typed(tmp_path_factory, names):
    path = tmp_path_factory.mktemp("names") / "cells.tsv"
    results.write_table(path, {"cell": [*names, "=1+1", "-a"], "n": [-1.5] * (len(names) + 2)})
    assert not any(line.startswith(("=", "@", "-a")) for line in path.read_text().splitlines())
    assert results.read_result(path).to_dict("list") == {
        "cell": [*names, "=1+1", "-a"],
        "n": [-1.5] * (len(names) + 2),
    }
