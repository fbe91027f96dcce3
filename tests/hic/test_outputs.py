"""The scripts after the fit, on small simulated studies, read back with other libraries."""

import json
import runpy
import shutil
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote

import cooler
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tensift.containers.contacts import Bins, Cell, Contacts, Pixels
from tensift.errors import InputError
from tensift.figures.hic_cells import embedding_figure
from tensift.hic.outputs.cell_table import as_measurements, groups_of, output_names
from tensift.hic.outputs.map_plan import plan_maps
from tensift.hic.outputs.views import distance_curves, fit_figures
from tensift.hic.reuse import place_in
from tensift.hic.settings import (
    FeatureSettings,
    GeneSettings,
    MapSettings,
    MetadataSettings,
    PoolSettings,
)
from tensift.report.summary import Summary
from tensift.zits.fit import fit_zits
from tensift.zits.maps import cell_maps, cluster_maps, to_dense
from tensift.zits.model_file import save_model
from tensift.zits.settings import ZitsSettings

SCRIPTS = Path(__file__).parents[2] / "scripts"
NAMES = ["p1/a", "p2/a", "a b", "<b>x</b>", "001", "NA", 'say "$x$"', *map(str, range(23))]
MB = 1_000_000
MAPPABLE = (np.arange(65) != 12) & (np.arange(65) < 55)
BINS = replace(
    Bins.fixed({"chr1": 30 * MB, "chr2": 25 * MB, "chrY": 10 * MB}, MB), mappable=MAPPABLE
)
METADATA = {
    "cluster": {name: "AB"[k % 2] for k, name in enumerate([*NAMES, "poor"])},
    "user_cluster": {"001": "007"},
    "z1": {name: f"{k}.50" for k, name in enumerate(NAMES)},
    "reads/well": {name: f"w{k // 2}" for k, name in enumerate(NAMES)},
}


def run(script, **arguments):
    runpy.run_path(str(SCRIPTS / f"{script}.py"))["main"](**arguments)


def make_study(folder, n_cells=30, **settings):
    """Two types with dropout, and contacts that are not modelled: diagonal, trans, unmappable."""
    rng = np.random.default_rng(0)
    i, j = np.triu_indices(len(BINS))
    cis = BINS.chrom_of_bin[i] == BINS.chrom_of_bin[j]
    cells = []
    for k, name in enumerate(NAMES[:n_cells]):
        state = np.sign(np.sin(np.arange(len(BINS)) / (1.3 + k % 2)))
        mean = np.where(cis, 40 / (1 + j - i) * np.exp(0.6 * state[i] * state[j]), 0.05)
        counts = rng.poisson(mean) * (rng.random(len(i)) > 0.2)
        cells.append(Cell(name, Pixels(i, j, counts).where(counts > 0), counts.sum() + 5))
    contacts = Contacts.from_cells(BINS, cells)
    model = fit_zits(contacts, ZitsSettings(**settings))
    files = {"contacts": folder / "contacts.h5", "model": folder / "model.npz"}
    contacts.save(files["contacts"])
    save_model(model, files["model"])
    return SimpleNamespace(contacts=contacts, model=model, files=files)


@pytest.fixture(scope="module", params=["default", "paper"])
def study(request, tmp_path_factory):
    return make_study(tmp_path_factory.mktemp("study"), method=request.param, n_clusters=2)


def open_maps(path):
    return {
        unquote(group.removeprefix("/cells/")): cooler.Cooler(f"{path}::{group}")
        for group in cooler.fileops.list_scool_cells(str(path))
    }


def write_maps(study, folder, parts=1, **settings):
    shares = {
        kind: [folder / f"{kind}{p}" for p in range(parts)] for kind in ("imputed", "denoised")
    }
    tallies = [folder / f"tally{part}" for part in range(parts)]
    for part in range(parts):
        outputs = {kind: paths[part] for kind, paths in shares.items()} | {"tally": tallies[part]}
        options = {"settings": MapSettings(**settings), "part": part, "parts": parts}
        run("hic_maps", **study.files, **outputs, **options)
    merged = {kind: folder / f"{kind}.scool" for kind in shares}
    inputs = {f"{kind}_parts": paths for kind, paths in shares.items()}
    run("hic_merge_maps", **inputs, **merged, tallies=tallies, summary=folder / "map_summary")
    return merged.values()


def write_tables(study, folder, **settings):
    texts = {
        "metadata": json.dumps(METADATA),
        "set_aside": "cell\tcontacts\tcontacts_used\treason\npoor\t9\t2\ttoo few\n",
        "ingest": "fate\treason\tcontacts\nread\t\t10\nkept\t\t9\ndropped\tblacklisted\t1\n",
    }
    for name, text in texts.items():
        (folder / name).write_text(text)
    paths = {name: folder / name for name in (*texts, "cells", "clusters", "h5ad", "summary")}
    run("hic_tables", **study.files, **paths, settings=MapSettings(**settings))
    return Summary.load(folder / "summary")


def observed(study, cell):
    bin1, bin2, counts = study.contacts.pixels(cell)
    matrix = np.zeros((len(BINS), len(BINS)))
    matrix[bin1, bin2] = matrix[bin2, bin1] = counts
    return matrix


@pytest.mark.parametrize("parts", [1, 4])
def test_maps_hold_the_model_within_range_and_every_observed_contact(study, tmp_path, parts):
    imputed, denoised = map(open_maps, write_maps(study, tmp_path, parts, map_distance=8 * MB))
    assert set(imputed) == set(denoised) == set(NAMES)
    called = sum(np.count_nonzero(own.pixels()[:]["false_zero"] > 0.5) for own in denoised.values())
    assert f", {called:,} (" in Summary.load(tmp_path / "map_summary").findings[0]
    for cell in (0, 3, 29):
        expected = {name: np.zeros((65, 65)) for name in ("denoised", "false_zero", "intensity")}
        for chrom in ("chr1", "chr2"):
            span, maps = BINS.span(chrom), cell_maps(study.model, study.contacts, chrom, [cell], 8)
            for name, matrix in expected.items():
                matrix[span, span] = to_dense(getattr(maps, name))[0]
        calls = expected["false_zero"] > 0.5
        assert calls.any()
        np.testing.assert_allclose(
            imputed[NAMES[cell]].matrix(balance=False)[:],
            np.where(calls, expected["intensity"], observed(study, cell)),
            rtol=1e-4,
        )
        for field, name in (("count", "denoised"), ("false_zero", "false_zero")):
            written = denoised[NAMES[cell]].matrix(balance=False, field=field)[:]
            np.testing.assert_allclose(written, expected[name] * np.outer(*[MAPPABLE] * 2), 1e-4)


def test_only_the_cells_and_regions_asked_for_are_written(study, tmp_path):
    asked = {"map_cells": ("NA", "p2/a"), "map_regions": ("2:5M-9.5Mb", "chr2:20000k-22000000")}
    imputed, denoised = map(open_maps, write_maps(study, tmp_path, 3, map_limit=0, **asked))
    assert set(imputed) == set(denoised) == {"NA", "p2/a"}
    inside = np.zeros((65, 65), bool)
    inside[35:40, 35:40] = inside[50:52, 50:52] = True
    pixels = denoised["NA"].pixels()[:]
    np.testing.assert_array_equal(pixels[["bin1_id", "bin2_id"]], np.argwhere(np.triu(inside)))
    np.testing.assert_array_equal(
        imputed["NA"].matrix(balance=False)[:][~inside], observed(study, 5)[~inside]
    )
    assert "2 cells that you asked for" in write_tables(study, tmp_path, **asked).findings[-1]


def test_above_the_limit_only_examples_are_written_and_the_summary_says_so(study, tmp_path):
    imputed, _ = write_maps(study, tmp_path, map_limit=0.0005)
    clusters = [study.model.labels[NAMES.index(name)] for name in open_maps(imputed)]
    assert sorted(clusters) == [0, 1]
    for limit, words in ((0.0005, "limit of 500 kB"), (0, "only examples (1 cell,")):
        assert words in " ".join(write_tables(study, tmp_path, map_limit=limit).cautions)


def test_below_any_limit_cooler_still_opens_the_files(study, tmp_path):
    assert [len(open_maps(path)) for path in write_maps(study, tmp_path, 2, map_limit=0)] == [1, 1]


def test_names_on_one_side_only_are_reported(study, tmp_path, monkeypatch):
    types = dict.fromkeys({*NAMES, "poor", "01"} - {"001"}, "A")
    monkeypatch.setitem(globals(), "METADATA", {"type": types})
    summary = write_tables(study, tmp_path)
    assert "no row for 1 cell, whose columns stay empty: 001." in " ".join(summary.cautions)
    assert "1 name that the input lacks: 01." in " ".join(summary.checks)


def test_the_estimate_is_near_the_size_and_a_small_disk_is_refused(study, tmp_path, monkeypatch):
    size = sum(path.stat().st_size for path in write_maps(study, tmp_path))
    assert 0.8 < plan_maps(study.contacts, study.model, MapSettings()).cell_bytes.sum() / size < 1.5
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=size // 2))
    with pytest.raises(InputError, match="but the disk has"):
        write_maps(study, tmp_path)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"map_cells": ("001", "1.0")}, r"set aside: 1\.0\."),
        ({"map_regions": ("chr9",)}, "Chromosomes: chr1, chr2, chrY"),
        ({"map_regions": ("chr1:5", "000", "000-9", "000", "000")}, "no commas"),
        ({"map_regions": ("chr1:90M-95M",)}, "fewer than two"),
        ({"map_regions": ("chrY",)}, "covers chr1, chr2"),
    ],
)
def test_unknown_cells_and_regions_are_named(study, settings, cause):
    with pytest.raises(InputError, match=cause):
        plan_maps(study.contacts, study.model, MapSettings(**settings))


def test_tables_keep_the_users_columns_as_typed(study, tmp_path):
    summary = write_tables(study, tmp_path)
    table = pd.read_csv(tmp_path / "cells", sep="\t", dtype=str, keep_default_na=False)
    assert table["cell"].tolist() == [*NAMES, "poor"]
    assert table["cluster"].tolist() == [*map(str, study.model.labels), ""]
    assert table["user_user_cluster"].tolist() == list(METADATA["cluster"].values())
    assert (table["user_cluster"][4], table["user_z1"][2]) == ("007", "2.50")
    np.testing.assert_allclose(table["z1"][:30].astype(float), study.model.embedding[:, 0], 1e-5)
    assert table["contacts"][:30].astype(int).tolist() == list(study.contacts.total_counts() + 5)
    assert table["contacts_used"].astype(int).tolist() == [*study.contacts.usable_counts(), 2]
    assert table["set_aside"].tolist() == [""] * 30 + ["too few"]

    assert summary.headline == "ZITS sorted 30 cells into 2 clusters."
    assert any("'cluster' 1.00" in finding for finding in summary.findings)
    assert any("'cluster' is 'user_user_cluster'" in check for check in summary.checks)
    assert ("as published" in summary.methods) == (study.model.settings.method == "paper")

    written = open_maps(tmp_path / "clusters")["cluster_1"].matrix(balance=False).fetch("chr2")
    np.testing.assert_allclose(written, to_dense(cluster_maps(study.model, "chr2"))[1], 1e-4)


@pytest.mark.filterwarnings("error::UserWarning")
def test_anndata_opens_the_cells(study, tmp_path):
    import anndata

    write_tables(study, tmp_path)
    cells = anndata.read_h5ad(tmp_path / "h5ad")
    assert cells.obs_names.tolist() == NAMES
    assert cells.obs["cluster"].tolist() == list(map(str, study.model.labels))
    assert cells.obs["user_cluster"].dropna().to_dict() == {"001": "007"}
    assert cells.obs["user_z1"].tolist() == [k + 0.5 for k in range(30)]
    assert cells.obs["reads%2Fwell"].iloc[3] == "w1"
    np.testing.assert_array_equal(cells.obsm["X_zits"], study.model.embedding)
    np.testing.assert_array_equal(cells.X.sum(axis=1), study.contacts.usable_counts())
    assert cells.var["from_bp"].iloc[0] == MB
    cells.write_h5ad(tmp_path / "again.h5ad")


def test_distance_curves_follow_the_planted_decay(study):
    distances, curves = distance_curves(study.model)
    matrix = sum(observed(study, k) / n for k, n in enumerate(study.contacts.usable_counts()))
    neighbours = MAPPABLE[:-1] & MAPPABLE[1:] & (np.diff(BINS.chrom_of_bin) == 0)
    assert curves[:, 0].mean() == pytest.approx(matrix.diagonal(1)[neighbours].mean() / 30)
    slope = np.polyfit(np.log(1 + distances / MB), np.log(curves.mean(axis=0)), 1)[0]
    assert slope == pytest.approx(-1, abs=0.3)


def test_the_cluster_figure_is_red_where_a_cluster_has_more_contacts(study):
    figure = dict(fit_figures(study.contacts, study.model, {}, []))["cluster_maps"]
    picture = figure.axes[study.model.labels[0]].images[0].get_array().astype(float)
    first, second = (np.sign(np.sin(np.arange(30) / period)) for period in (1.3, 2.3))
    planted = np.tril(np.outer(first, first) - np.outer(second, second), -1)
    redness = picture[..., 0] - picture[..., 2]
    assert redness[planted > 0].mean() > 20
    assert redness[planted < 0].mean() < -20


def test_a_column_of_hundreds_of_values_shows_its_commonest():
    texts = [f"well {k}" for k in range(300)] + ["$a_b$"] * 5 + [""]
    points = np.random.default_rng(0).normal(size=(306, 2))
    figure = embedding_figure(points, None, np.zeros(306, int), np.arange(306), {"well": texts}, {})
    panel = figure.axes[-1]
    key = [text.get_text() for text in panel.texts]
    assert (key[0], key[-1], len(key)) == ("$a_b$", "291 more or blank", 11)
    assert [len(dots.get_offsets()) for dots in panel.collections[:2]] == [292, 14]


def test_groups_are_the_users_before_the_clusters(study):
    assert groups_of(study.contacts, study.model, METADATA, "cluster")[:2] == ["A", "B"]
    assert set(groups_of(study.contacts, study.model, {}, "cluster")) == {"cluster_0", "cluster_1"}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("n_cells", "settings"),
    [(1, {}), (1, {"method": "paper"}), (5, {"n_clusters": 1}), (30, {"n_clusters": 14})],
)
def test_few_cells_and_many_clusters_give_every_result(tmp_path, n_cells, settings):
    study = make_study(tmp_path, n_cells, **settings)
    assert len(open_maps(next(iter(write_maps(study, tmp_path, parts=2))))) == n_cells
    assert f"{n_cells} cell" in write_tables(study, tmp_path).headline
    assert len(open_maps(tmp_path / "clusters")) == study.model.n_clusters
    write_biology(study, tmp_path)
    for name, figure in fit_figures(study.contacts, study.model, METADATA, [None, "cluster"]):
        figure.savefig(tmp_path / f"{name}.png", dpi=30)
        drawn, page = figure.get_tightbbox(), figure.bbox_inches.padded(0.02)
        assert page.contains(*drawn.min), f"{name} is cut off"
        assert page.contains(*drawn.max), f"{name} is cut off"


def write_biology(study, folder, **columns):
    """Run the steps from markers to scores, and return the differences' summary."""
    (folder / "genes.bed").write_text(
        "".join(f"chr1\t{n * MB}\t{n * MB + 9}\t$G{n}\n" for n in range(29))
    )
    (folder / "markers.csv").write_text(
        "cell_type,gene\n" + "".join(f"<i>,$G{n}\n" for n in range(5))
    )
    given = {"genes": str(folder / "genes.bed"), "phasing_track": None}
    settings = GeneSettings(genes=given["genes"], markers=str(folder / "markers.csv"))
    texts = {
        "figures": [folder / "figure.png"],
        "summary": folder / "found",
        "table": folder / "table",
    }
    run(
        "hic_markers",
        **study.files,
        **texts,
        naming=folder / "naming",
        settings=settings,
        phasing_track=None,
    )
    write_tables(study, folder)
    run("hic_scores", **study.files, cells=folder / "h5ad", scores=folder / "bins.h5ad", **given)
    run(
        "hic_gene_scores",
        **study.files,
        compartments=folder / "bins.h5ad",
        scores=folder / "genes.h5ad",
        **given,
    )
    asked = {
        "columns": MetadataSettings(**columns),
        "settings": FeatureSettings(),
        "genes": given["genes"],
    }
    run(
        "hic_differences",
        **study.files,
        **texts,
        **asked,
        metadata=folder / "metadata",
        naming=[folder / "naming"],
    )
    return Summary.load(folder / "found")


def test_scores_open_in_anndata_and_differences_are_told(study, tmp_path):
    import anndata

    summary = write_biology(study, tmp_path, contrast=("1", "0"))
    assert summary.findings[0].startswith("Between cluster_1 and cluster_0")
    assert "--sample" in summary.cautions[0]
    bins, genes = (anndata.read_h5ad(tmp_path / f"{name}.h5ad") for name in ("bins", "genes"))
    assert bins.obs_names.tolist() == NAMES
    assert (bins.n_vars, genes.n_vars) == (MAPPABLE.sum(), 28)
    assert np.isfinite(bins.X).all()
    np.testing.assert_array_equal(genes[:, "$G13"].X, bins[:, "chr1:13000000-14000000"].X)


def test_new_cells_are_written_with_probabilities_even_if_they_lack_a_cluster(study, tmp_path):
    new = replace(study.contacts.select(slice(0, 6, 2)), cells=("x", "y", "z"))
    with pytest.raises(InputError, match="already fitted"):
        place_in(study.files["model"], new, ZitsSettings(n_clusters=3), None)
    placed = place_in(study.files["model"], new, ZitsSettings(), None)
    files = {"contacts": tmp_path / "new.h5", "model": tmp_path / "placed.npz"}
    new.save(files["contacts"])
    save_model(placed, files["model"])
    write_biology(SimpleNamespace(files=files), tmp_path)
    table = pd.read_csv(tmp_path / "cells", sep="\t")[:3]
    assert set(table["cluster"]) == {study.model.labels[0]}
    assert (table[f"probability_{study.model.labels[0]}"] > 0.9).all()
    assert ("novel" in table) == (study.model.settings.method == "default")
    assert len(dict(fit_figures(new, placed, {}, []))) == 5


@given(st.sets(st.from_regex(r"(user_){0,2}(cluster|z1|z99|cell|type)", fullmatch=True)))
def test_no_column_takes_anothers_name(columns):
    names = output_names(dict.fromkeys(columns))
    assert len({*names.values(), "cluster", "z1", "z99", "cell"}) == len(columns) + 4
    assert all(new == old for old, new in names.items() if old.startswith(("user_", "type")))


def test_only_plain_numbers_of_many_values_are_measurements():
    many = [f"{k}.5" for k in range(20)]
    np.testing.assert_array_equal(as_measurements([*many, "NA", ""])[-3:], [19.5, np.nan, np.nan])
    for texts in ([*many, "007"], [*many, "1_2"], [*many, "inf"], ["1", "2", "3"] * 20):
        assert as_measurements(texts) is None


def test_groups_and_tracks_ask_for_pooled_maps():
    assert not PoolSettings().wants_pooling(None)
    assert PoolSettings().wants_pooling("type")
    assert PoolSettings(phasing_track="gc.bedGraph").wants_pooling(None)
