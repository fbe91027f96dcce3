import pytest
from running import result_tables, tensift

pytestmark = pytest.mark.system


def test_the_quick_grid_gives_the_same_tables_on_any_number_of_cores(tmp_path):
    for cores in (2, 8):
        tensift("paper", "--quick", "--cores", cores, "--out", tmp_path / str(cores))
    assert len(result_tables(tmp_path / "2")) > 10
    assert result_tables(tmp_path / "2") == result_tables(tmp_path / "8")
