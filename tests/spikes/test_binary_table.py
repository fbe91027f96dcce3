import numpy as np
import pandas as pd
import pytest

from tensift import InputError
from tensift.hypergraph.read import read_binary_table
from tensift.hypergraph.settings import TableSettings

BITS = np.random.default_rng(0).integers(2, size=(12, 4))
NAMES = ["001", "NA", "a,b", "a b"]


def read(folder, text, **settings):
    (folder / "table.csv").write_text(text, encoding="utf-8")
    return read_binary_table(TableSettings(input=str(folder / "table.csv"), **settings))


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("row_names", [True, False])
@pytest.mark.parametrize(
    "coding",
    ["0 1", "-1 +1", "-1.0 1.0", "FALSE TRUE", "no Yes", "2 10", "- +", "(1) 1", "nay yea"],
)
def test_every_coding_and_layout(tmp_path, coding, row_names, header):
    table = pd.DataFrame(np.array(coding.split())[BITS], columns=NAMES)
    samples, _ = read(tmp_path, table.to_csv(index=row_names, header=header))
    np.testing.assert_array_equal(samples.x, 2 * BITS - 1)
    assert list(samples.nodes) == (
        NAMES if header else [f"column {n + row_names}" for n in range(1, 5)]
    )


def test_a_header_of_numbers(tmp_path):
    samples, _ = read(tmp_path, pd.DataFrame(BITS).to_csv(index=False))
    assert (samples.nodes, len(samples.x)) == (("0", "1", "2", "3"), 12)


def test_the_coding_is_stated_and_can_be_chosen(tmp_path):
    text = "a,b,c,d\nhigh,0,low,0\nLow,1,low,0\nlow,1.0,low,0\n"
    samples, _ = read(tmp_path, text)
    assert samples.x.tolist() == [[-1, -1, 1, -1], [1, 1, 1, -1], [1, 1, 1, -1]]
    assert "'low' is +1 and 'high' is −1 in a; '1' is +1 and '0' is −1 in b" in samples.notes[0]
    samples, _ = read(tmp_path, text, positive=("High",))
    assert samples.x.tolist() == [[1, -1, -1, -1], [-1, 1, -1, -1], [-1, 1, -1, -1]]


def test_rows_with_missing_values_are_named(tmp_path):
    text = "case,a,b,note\nx,0,1,p\ny,,1,q\n\nz,1,NA,r\nw,1,0,\n"
    samples, (rows, columns) = read(tmp_path, text, ignore=("note",))
    assert samples.x.tolist() == [[-1, 1], [1, -1]]
    assert samples.notes[-1].endswith("3 (y), 5 (z).")
    assert (rows.kept, rows.dropped) == (2, {"missing value": 2})
    assert columns.dropped == {"ignored": 1, "names of the rows": 1}


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("a,b\n" + "1,1\n-1,-1\n" * 3 + "1,-\n", {}, "'b' has 3 values.*'-', in row 8"),
        ("a,b\n" + "1,1\n0,0\n" * 3 + "2,1\n", {}, "'a' has 3 values.*'2', in row 8"),
        ("a\n0\n1\n", {}, "at least two"),
        ("a,b\nx,\n,x\n", {}, "Every row"),
        ("a,b\nx,x\nx,x\n,x\n", {}, "No column.*fill it in"),
        ("a,b\n0,1\n1,0\n", {"positive": ("yes",)}, "It holds: 0, 1"),
        ("a,b\n0,1\n1,0\n", {"positive": ("0", "1")}, "both values"),
        ("a,b\n0,1\n1,0\n", {"ignore": ("c",)}, "no column 'c'"),
    ],
)
def test_a_bad_table_gets_a_message(tmp_path, text, settings, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, **settings)


def test_real_votes(shared_data):
    path = shared_data / "scotus" / "votes.tsv"
    samples, _ = read_binary_table(TableSettings(input=str(path)))
    np.testing.assert_array_equal(samples.x, 2 * np.loadtxt(path, skiprows=1) - 1)
