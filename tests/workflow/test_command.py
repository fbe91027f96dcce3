import os
import shutil
import sys

import pandas as pd
import pytest
from running import ROOT, planned_rules, run, snakemake, tensift, the_one_error, write_votes

SOURCES = {
    "hic": "demo_hic/simulated/contacts.scool",
    "spikes": "demo_spikes/simulated/session.nwb",
}


def found(folder):
    return list(pd.read_csv(folder / "hyperedges.tsv", sep="\t")["nodes"])


def test_help_loads_no_heavy_library():
    program = (
        "import sys; from tensift.cli.main import main\n"
        "try: main(['hic', '--help'])\n"
        "finally: assert not {'numpy', 'snakemake'} & set(sys.modules)"
    )
    assert "examples:" in run(sys.executable, "-c", program).stdout


def test_a_run_from_first_command_to_changed_input(tmp_path):
    folder = tmp_path / "it's here $HOME"
    folder.mkdir()
    table, out = write_votes(folder / "my {votes}.tsv"), folder / "out put"
    first = tensift("ising", table, "--out", out)
    assert found(out) == ["a,b"]
    assert first.stderr == ""
    assert "Finding hyperedges" in first.stdout
    assert first.stdout.endswith(f"Report: {out / 'report.html'}\n")
    assert "tensift 0." in (out / "versions.txt").read_text()
    assert "up to date" in tensift("ising", table, "--out", out).stdout

    # The saved config describes this very run, and a change counts without Snakemake's records.
    assert "up to date" in tensift("run", out / "config.yaml", cwd=tmp_path).stdout
    edited = (out / "config.yaml").read_text().replace("level: 0.05", "level: 0.01")
    (tmp_path / "edited.yaml").write_text(edited)
    planned = planned_rules(tensift("run", "edited.yaml", "-n", cwd=tmp_path))
    assert "ising_fit" in planned
    assert "ising_ingest" not in planned

    # As after `cp -p` or rsync, the new input is older than the results.
    os.utime(write_votes(table, names="vwxyz"), (0, 0))
    tensift("ising", table, "--out", out)
    assert found(out) == ["v,w"]


def test_a_users_own_file_is_never_overwritten(demo, tmp_path):
    own = tmp_path / "cells.tsv"
    own.write_text("cell\tnote\n")
    command = ["hic", demo / "results" / SOURCES["hic"], "--out", tmp_path]
    assert "is an input" in the_one_error(tensift(*command, "--cells", own, check=False))
    assert "not made by Tensift" in the_one_error(tensift(*command, check=False))
    assert own.read_text() == "cell\tnote\n"


@pytest.mark.system
@pytest.mark.parametrize(
    ("words", "message"),
    [(["--map-cells", "nobody"], "nobody"), (["--pool-resolution", "1000"], "Cannot pool")],
)
def test_an_impossible_output_is_refused_before_the_fit(demo, tmp_path, words, message):
    source = demo / "results" / SOURCES["hic"]
    assert message in the_one_error(tensift("hic", source, *words, "--out", tmp_path, check=False))
    assert not (tmp_path / "model.npz").exists()


@pytest.mark.system
@pytest.mark.parametrize("fault", ["missing", "empty", "truncated", "wrong kind"])
@pytest.mark.parametrize("kind", ["hic", "spikes"])
def test_a_bad_file_gets_one_error_and_no_result(demo, tmp_path, kind, fault):
    good, other = (demo / "results" / SOURCES[k] for k in sorted(SOURCES, key=lambda k: k != kind))
    bad = tmp_path / good.name
    if fault == "wrong kind":
        shutil.copy(other, bad)
    elif fault != "missing":
        bad.write_bytes(good.read_bytes()[: 0 if fault == "empty" else good.stat().st_size // 2])
    error = the_one_error(tensift(kind, bad, "--out", tmp_path / "out", check=False))
    assert str(bad) in error
    assert "fault in Tensift" not in error
    assert [path for path in (tmp_path / "out").glob("[!.]*") if path.is_file()] == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["hic", "x.scool", "--cluster", "3"], "Did you mean '--clusters'"),
        (["hic", "x.scool", "--clusters", "many"], "'clusters' cannot be 'many'"),
        (["spikes", "x.nwb", "--window", "-0.1,0.2,0.3"], "'window' cannot be"),
        (["ising"], "needs an 'input'"),
    ],
)
def test_a_bad_option_gets_one_error(tmp_path, words, message):
    assert message in the_one_error(tensift(*words, "--out", tmp_path / "out", check=False))
    assert not (tmp_path / "out").exists()


def test_snakemake_refuses_an_unknown_key_without_a_traceback(tmp_path):
    (tmp_path / "c.yaml").write_text("datasets: {a: {kind: ising, input: a.tsv, oder: 3}}")
    done = snakemake("--configfile", "c.yaml", cwd=tmp_path, check=False)
    assert done.returncode != 0
    assert done.stderr.strip().endswith("Did you mean 'order'?")
    assert "Traceback" not in done.stderr


@pytest.mark.system
def test_another_workflow_makes_the_input_and_uses_tensift_as_a_module(tmp_path):
    write_votes(tmp_path / "raw.tsv")
    page = (ROOT / "docs" / "clusters.md").read_text(encoding="utf-8")
    (tmp_path / "Snakefile").write_text(page.split("```snakemake\n")[1].split("```")[0])
    command = [sys.executable, "-m", "snakemake", "--cores", "1"]
    run(*command, cwd=tmp_path)
    assert found(tmp_path / "results" / "votes") == ["a,b"]
    assert "Nothing to be done" in run(*command, cwd=tmp_path).stderr
