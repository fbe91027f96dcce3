import pytest
from running import result_tables, tensift

pytestmark = pytest.mark.system


def test_the_quick_grid_finishes_with_many_jobs_at_once(tmp_path):
    tensift("paper", "--quick", "--cores", 8, "--out", tmp_path)
    assert len(result_tables(tmp_path)) > 10
    assert "<img " in (tmp_path / "report.html").read_text(encoding="utf-8")
