import zipfile

import pandas as pd
import pytest
import yaml
from running import ROOT, planned_rules, snakemake, tensift
from sklearn.metrics import adjusted_rand_score


def test_the_demo_recovers_its_planted_cell_types(demo):
    folder = demo / "results" / "demo_hic"
    cells = pd.read_csv(folder / "cells.tsv", sep="\t").dropna(subset="cluster")
    truth = pd.read_csv(folder / "simulated" / "truth.tsv", sep="\t", index_col="cell")
    assert adjusted_rand_score(truth["type"][cells["cell"]], cells["cluster"]) >= 0.95


@pytest.mark.parametrize("name", ["demo_hic", "demo_spikes"])
def test_the_demo_is_labelled_as_simulated_and_scored(demo, name):
    page = (demo / "results" / name / "report.html").read_text(encoding="utf-8")
    assert "<h1>Simulated data: " in page
    assert "Score against the simulated truth" in page


def test_a_second_run_does_nothing(demo):
    assert "Nothing to be done" in snakemake(cwd=demo).stderr


@pytest.mark.system
def test_a_changed_fit_setting_reruns_the_fit_and_what_follows(demo, tmp_path):
    config = yaml.safe_load((ROOT / "config" / "config.yaml").read_text())
    config["datasets"]["demo_spikes"]["level"] = 0.01
    (tmp_path / "changed.yaml").write_text(yaml.safe_dump(config))
    planned = planned_rules(snakemake("-n", "--configfile", tmp_path / "changed.yaml", cwd=demo))
    following = {"ising_tables", "spikes_figures", "demo_spikes_score", "write_report", "all"}
    assert planned == {"ising_fit", "spikes_connections", "spikes_checks", *following}
    assert "Nothing to be done" in snakemake(cwd=demo).stderr


@pytest.mark.system
def test_snakemakes_own_report_holds_the_figures(demo, tmp_path):
    snakemake("--report", tmp_path / "report.zip", cwd=demo)
    names = zipfile.ZipFile(tmp_path / "report.zip").namelist()
    assert {"embedding.png", "hypergraph.png"} <= {name.split("/")[-1] for name in names}


@pytest.mark.system
def test_cells_split_into_parts_give_the_same_result(demo, tmp_path):
    import cooler

    whole = demo / "results" / "demo_hic"
    tensift("hic", whole / "simulated" / "contacts.scool", "--parts", 2, "--out", tmp_path)
    assert (tmp_path / "cells.tsv").read_text() == (whole / "cells.tsv").read_text()
    cells = cooler.fileops.list_scool_cells(str(whole / "denoised.scool"))
    assert cooler.fileops.list_scool_cells(str(tmp_path / "denoised.scool")) == cells
    last = [
        cooler.Cooler(f"{f}/denoised.scool::{cells[-1]}").pixels()[:] for f in (whole, tmp_path)
    ]
    pd.testing.assert_frame_equal(*last)


@pytest.mark.system
@pytest.mark.parametrize("config", ["config.yaml", "paper.yaml", "example.yaml"])
def test_snakemake_finds_no_lint(tmp_path, config):
    done = snakemake("--lint", "--configfile", ROOT / "config" / config, cwd=tmp_path)
    assert "in a good condition" in done.stderr
