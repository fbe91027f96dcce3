import cooler
import pandas as pd
import pytest
from running import tensift
from sklearn.metrics import adjusted_rand_score

pytestmark = pytest.mark.system


def test_cortex_cells_fall_into_their_types_and_cooler_opens_every_map(shared_data, tmp_path):
    study = shared_data / "lee2019"
    tensift("hic", study / "contacts.scool", "--clusters", 4, "--out", tmp_path)
    cells = pd.read_csv(tmp_path / "cells.tsv", sep="\t", index_col="cell")
    truth = pd.read_csv(study / "cells.tsv", sep="\t", index_col="cell")
    assert adjusted_rand_score(truth["label"], cells["cluster"][truth.index].fillna(-1)) >= 0.95
    assert cells["contacts"].sum() == 452_153_212
    for name, count in {"imputed": 400, "denoised": 400, "clusters": 4}.items():
        path = tmp_path / f"{name}.scool"
        maps = [
            cooler.Cooler(f"{path}::{cell}") for cell in cooler.fileops.list_scool_cells(str(path))
        ]
        assert len(maps) == count
        assert all(one.matrix(balance=False).fetch("chr10").sum() > 0 for one in maps)


def test_the_papers_method_runs_on_all_stimuli_of_a_session(shared_data, tmp_path):
    tensift(
        "spikes", shared_data / "allen_nwb" / "session.nwb", "--method", "paper", "--out", tmp_path
    )
    page = (tmp_path / "report.html").read_text(encoding="utf-8")
    for stimulus in ("flashes", "gabors", "natural_scenes", "static_gratings"):
        assert f"<td>{stimulus}</td>" in page
    assert pd.read_csv(tmp_path / "hyperedges.tsv", sep="\t")["p_value"].isna().all()


@pytest.mark.parametrize(
    ("source", "options", "expected"),
    [
        ("allen_flashes/counts.npz", [], "19 of 741"),
        ("allen_gratings", ["--min-active", 0.1], "of 110"),
        ("allen_gratings", [], "Too few active units"),
    ],
)
def test_the_papers_method_runs_on_other_formats(shared_data, tmp_path, source, options, expected):
    tensift("spikes", shared_data / source, "--method", "paper", *options, "--out", tmp_path)
    assert expected in (tmp_path / "report.html").read_text(encoding="utf-8")
