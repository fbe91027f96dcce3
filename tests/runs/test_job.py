import errno
import io
import json
from pathlib import Path

import pytest

from tensift import progress
from tensift.errors import InputError
from tensift.runs import job, recipe, record


@pytest.fixture
def run_job(tmp_path, monkeypatch):
    monkeypatch.setattr(progress, "log_lines", False)
    outputs = {"first": str(tmp_path / "first.tsv"), "second": str(tmp_path / "second.tsv")}
    request = {"folder": str(tmp_path), "input": {}, "output": outputs}
    request["recipe"] = {"arguments": {}, "code": "1"}
    monkeypatch.setattr("sys.stdin", io.StringIO(json.dumps(request)))

    def run(main):
        monkeypatch.setattr(job.runpy, "run_path", lambda script: {"main": main})
        return job.run("script.py")

    return run


def write_both(first: Path, second: Path):
    first.write_text("1")
    second.write_text("2")


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (InputError("x.tsv is empty."), "error: x.tsv is empty."),
        (OSError(errno.ENOSPC, "No space left on device"), "The disk is full"),
        (MemoryError(), "Out of memory"),
    ],
)
def test_a_failed_job_leaves_no_file(run_job, tmp_path, capsys, error, message):
    def main(first: Path, second: Path):
        first.write_text("half")
        raise error

    assert not run_job(main)
    assert message in capsys.readouterr().err.splitlines()[-1]
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_only_untouched_results_may_be_replaced_or_removed(run_job, tmp_path):
    run_job(write_both)
    first, second = tmp_path / "first.tsv", tmp_path / "second.tsv"
    record.check_folder(tmp_path, "hic", [first, second], [])
    for wanted in ([first], []):
        with pytest.raises(InputError, match="is an input of this run"):
            record.check_folder(tmp_path, "hic", wanted, [first])
    second.write_text("3")
    with pytest.raises(InputError, match="edited since"):
        record.check_folder(tmp_path, "hic", [second], [])
    record.take_folder(tmp_path, "hic", [])
    assert (first.exists(), second.read_text()) == (False, "3")


def test_a_result_is_current_only_for_the_recipe_that_made_it(run_job, tmp_path):
    assert not record.is_current(tmp_path, tmp_path / "first.tsv", {"code": "1"})
    run_job(write_both)
    assert record.is_current(tmp_path, tmp_path / "first.tsv", {"code": "1"})
    assert not record.is_current(tmp_path, tmp_path / "first.tsv", {"code": "2"})


def test_another_analysis_cannot_take_over_a_folder(run_job, tmp_path):
    record.take_folder(tmp_path, "hic", [])
    record.check_folder(tmp_path, "ising", [], [])  # nothing was made yet
    run_job(write_both)
    with pytest.raises(InputError, match="holds the results of `tensift hic`"):
        record.check_folder(tmp_path, "ising", [], [])


def test_two_runs_cannot_share_a_folder(tmp_path):
    record.take_folder(tmp_path, "hic", [])
    with pytest.raises(InputError, match="Another run"):
        record.take_folder(tmp_path, "hic", [])


def test_the_code_digest_follows_imports_and_nothing_else(tmp_path, monkeypatch):
    monkeypatch.setattr(recipe, "PACKAGE", tmp_path)
    (tmp_path / "script.py").write_text("from tensift import (\n    near,\n)\n")
    (tmp_path / "near.py").write_text("def late():\n    from tensift.far import x\n")
    for name in ("far", "other"):
        (tmp_path / f"{name}.py").write_text("x = 1\n")

    def after_editing(name):
        with (tmp_path / f"{name}.py").open("a") as module:
            module.write("y = 2\n")
        recipe.code_digest.cache_clear()
        return recipe.code_digest(tmp_path / "script.py")

    before = after_editing("script")
    assert after_editing("other") == before
    assert after_editing("far") != before
