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
    table = read_binary_table(TableSettings(input=str(folder / "table.csv"), **settings))
    return table.samples, table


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


def test_a_row_with_a_gap_stays_but_for_the_papers_method(tmp_path):
    text = "case,a,b,note\nx,0,1,p\ny,,0,q\n\nz,9,NA,r\nw,1,0,\n"
    samples, table = read(tmp_path, text, ignore=("note",), missing=("9",))
    assert samples.x.tolist() == [[-1, 1], [0, -1], [1, -1]]
    assert table.dropped_rows == {"row": [5], "name": ["z"], "reason": ["missing value"]}
    assert table.tallies[1].dropped == {"ignored": 1, "names of the rows": 1}
    _, table = read(tmp_path, text, ignore=("note",), missing=("9",), method="paper")
    assert (table.tallies[0].kept, table.dropped_rows["name"]) == (2, ["y", "z"])


def test_a_blank_is_an_unticked_box_even_in_a_whole_row(tmp_path):
    samples, _ = read(tmp_path, "tea,milk,bike\nTea,,Yes\n,Milk,No\n,,Yes\nTea,NA,\n")
    assert samples.x.tolist() == [[1, -1, 1], [-1, 1, -1], [-1, -1, 1], [1, 0, 0]]
    samples, _ = read(tmp_path, "tea,milk\n1,\n,\n\n1,1\n,1\n,\n,\n")
    assert samples.x.tolist() == [[1, -1], [-1, -1], [1, 1], [-1, 1]]
    samples, _ = read(tmp_path, "a,b,c\n1,0,1\n,1,0\n1,,1\n")
    assert samples.x[:, 0].tolist() == [1, 0, 1]


def test_a_second_header_and_a_total_are_passed_over_and_named(tmp_path):
    body = pd.DataFrame(BITS, range(5001, 5013)).to_csv(header=False)
    samples, _ = read(
        tmp_path, f"id,a?,b?,c?,d?\n,Answer,Answer,Answer,Answer\n{body}Total,5,6,7,8\n"
    )
    assert (samples.nodes, samples.x.tolist()) == (
        ("a?", "b?", "c?", "d?"),
        (2 * BITS - 1).tolist(),
    )
    assert all(word in " ".join(samples.notes) for word in ("Answer", "Total"))


@pytest.mark.parametrize("named", [True, False])
def test_a_table_with_a_row_for_each_node(tmp_path, named):
    values = np.where(np.eye(12, 4), 3, BITS)
    turned = pd.DataFrame(values, [f"cell{n}" for n in range(12)], list("wxyz")).T
    samples, _ = read(
        tmp_path, turned.to_csv(sep=" ", index=named, header=named), transpose=True, missing=("3",)
    )
    assert samples.x.tolist() == np.where(values == 3, 0, 2 * BITS - 1).tolist()
    assert samples.nodes[0] == ("w" if named else "row 1")


def test_trials_and_strata_are_no_nodes(tmp_path):
    table = pd.DataFrame(BITS, columns=list("abcd")).assign(
        Who=[*"ppqqrrsstt", "", "u"], site=[1, 2] * 6
    )
    samples, _ = read(tmp_path, table.to_csv(index=False), trials="who", strata=("site",))
    assert (samples.nodes, samples.trials.tolist()) == (
        tuple("abcd"),
        [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5],
    )
    assert samples.strata[:, 0].tolist() == [0, 1] * 5 + [1]


@pytest.mark.parametrize(
    ("text", "settings", "message"),
    [
        ("a,b\n" + "1,1\n-1,-1\n" * 3 + "1,-\n", {}, "'b' has 3 values.*'-', in row 8"),
        ("a,b\n" + "1,1\n0,0\n" * 3 + "2,1\n", {}, "'a' has 3 values.*'2', in row 8"),
        ("a\n0\n1\n", {}, "at least two"),
        ("a,b\n0,NA\nNA,1\n1,NA\n", {"method": "paper"}, "Every row"),
        ("a,b\nx,x\nx,x\nNA,x\n", {}, "No column"),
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
    samples = read_binary_table(TableSettings(input=str(path))).samples
    np.testing.assert_array_equal(samples.x, 2 * np.loadtxt(path, skiprows=1) - 1)
