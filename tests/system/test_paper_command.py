import pandas as pd
import pytest
from running import result_tables, tensift

from tensift.paper import plan

pytestmark = pytest.mark.system


def test_the_quick_grid_finishes_with_many_jobs_at_once(tmp_path):
    tensift("paper", "--quick", "--cores", 8, "--out", tmp_path)
    assert len(result_tables(tmp_path)) > 10
    for analysis in plan.OF_THE_SIMULATION:
        shares = pd.read_csv(tmp_path / "tables" / f"allen_areas_{analysis}.tsv", sep="\t")
        leaders = shares.loc[shares.groupby("stimulus")["share"].idxmax()]
        for stimulus, area in zip(leaders["stimulus"], leaders["area"], strict=True):
            assert area in plan.ALLEN[stimulus].leading_areas
    assert "<img " in (tmp_path / "report.html").read_text(encoding="utf-8")
