"""Contact lists and sheets as R, browsers and spreadsheets write them."""

import pandas as pd
import pytest
from contact_files import MB, STUDY, as_counts, binned, write_pairs, write_rows

from tensift import InputError, read_contacts

CIS = {name: [row for row in STUDY[name] if row[0] == row[2]] for name in ("007", "NA")}
EXPECTED = {name: binned(rows) for name, rows in CIS.items()}
TABLE = pd.DataFrame(
    [(*a, *b, n, name) for name in CIS for (a, b), n in EXPECTED[name].items()],
    columns=["chrom1", "pos1", "chrom2", "pos2", "count", "cell"],
)


@pytest.mark.parametrize("separator", ["\t", " "])
def test_row_names_without_a_header_cell(tmp_path, separator):
    TABLE.to_csv(tmp_path / "a.txt", sep=separator, index_label=False)
    assert as_counts(read_contacts(tmp_path / "a.txt")) == EXPECTED


@pytest.mark.parametrize(
    ("header", "settings"),
    [
        (["c", "p", "d", "q", "IF", "cell"], {"columns": "c,p,d,q,IF"}),
        (["c", "p", "d", "q", "IF", "cell"], {"layout": "bandnorm"}),
        (["chrom", "binA", "diag", "binB", "count", "cell"], {"columns": "1,2,1,4,5"}),
    ],
)
def test_cells_stay_apart_in_a_layout_that_the_user_states(tmp_path, header, settings):
    TABLE.to_csv(tmp_path / "a.csv", header=header, index=False)
    assert as_counts(read_contacts(tmp_path / "a.csv", **settings)) == EXPECTED


def test_a_blacklist_from_a_genome_browser(tmp_path):
    head = "browser position chr1:1-5\ntrack name=x\n"
    bed = write_rows(tmp_path / "a.bed", [("chr1", 0, MB), ("chr2", 0, 0)], head, " ")
    contacts = read_contacts(write_pairs(tmp_path / "a.pairs", CIS["NA"]), blacklist=bed)
    clean = [row for row in CIS["NA"] if row[0] != "chr1" or min(row[1], row[3]) >= MB]
    assert as_counts(contacts) == {"a": binned(clean)}


def test_a_sheets_sample_column_names_cells_only_if_it_tells_them_apart(tmp_path):
    for name, rows in CIS.items():
        write_pairs(tmp_path / "p" / f"{name}.pairs", rows)
    sheet, text = tmp_path / "sheet.csv", "path,Sample,note\np/007.pairs,m1,chr1 gain\n"
    sheet.write_text(text + "p/NA.pairs,m1,\n")
    contacts = read_contacts(sheet)
    assert as_counts(contacts) == EXPECTED
    assert contacts.annotations["Sample"] == {"007": "m1", "NA": "m1"}
    sheet.write_text(text + "p/NA.pairs,m2,\n")
    assert read_contacts(sheet).cells == ("m1", "m2")
    sheet.write_text(text + "p/../p/007.pairs,m2,\n")
    with pytest.raises(InputError, match="more than once"):
        read_contacts(sheet)
