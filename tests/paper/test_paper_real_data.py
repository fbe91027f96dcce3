"""The parts for real data, on the demo's simulated files."""

from dataclasses import replace
from runpy import run_path

import pandas as pd
import pytest

from tensift import InputError, read_spikes
from tensift.ising.result import joined_fits
from tensift.paper import allen, allen_claims, plan
from tensift.paper.agreement import rand_index
from tensift.paper.figures.allen import control_figure
from tensift.paper.figures.hic import zits_real
from tensift.paper.real_cells import compare_methods
from tensift.paper.summary import claim_rows
from tensift.paper.tables import read_rows
from tensift.runs.layout import WORKFLOW
from tensift.spikes.demo import simulate_session


@pytest.fixture(scope="module")
def cells(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cells")
    demo = run_path(WORKFLOW / "scripts" / "demo_hic.py")["main"]
    demo(*(folder / name for name in ("cells.scool", "truth.tsv", "genes.tsv", "markers.tsv")))
    return [str(folder / "cells.scool")], str(folder / "truth.tsv")


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    folder = tmp_path_factory.mktemp("session")
    simulate_session(folder / "session.nwb", folder / "truth.tsv")
    return read_spikes(folder / "session.nwb")


def test_any_labelled_set_gets_both_fits(cells):
    table = pd.DataFrame(compare_methods(*cells, "Type", 0))
    assert rand_index(table, "default")[0] > 0.9
    assert rand_index(table, "paper")[1] in zits_real(table).axes[1].get_title()


def test_an_unknown_column_of_types_is_refused(cells):
    with pytest.raises(InputError, match="Choose from type"):
        compare_methods(*cells, "label", 0)


def test_missing_stimuli_and_too_few_active_units_are_reported(recording, tmp_path):
    fitted = {name: allen.analyse(recording, name, 0) for name in plan.OF_A_SESSION}
    results = {a: list(zip(s, joined_fits(own), strict=True)) for a, (s, own) in fitted.items()}
    paths = {
        name: tmp_path / f"{name}.tsv"
        for name in [*plan.TABLES["allen"], *plan.allen_names("bins")]
    }
    allen.write_checks(results, paths)
    allen.write_analysis(results["bins"], "bins", paths)
    tables = {name: read_rows(path) for name, path in paths.items()}
    cautions = " ".join(allen_claims.cautions(tables["allen_counts"]))
    assert "no natural scenes" in cautions
    assert "flashes: Too few active units" in cautions
    assert {row["figure"] for row in claim_rows(tables, "session.nwb")} == set(tables)
    control = control_figure(tables["allen_control"], "")
    assert {text.get_text() for text in control.axes[0].texts} == {"not fitted"}


def test_a_session_with_none_of_the_stimuli_is_refused(recording):
    shown = recording.presentations
    others = replace(recording, presentations=shown.select(shown.stimulus != "flashes"))
    with pytest.raises(InputError, match="It has drifting_gratings"):
        allen.analyse(others, "bins", 0)
