"""What users stored with a released Tensift opens in this one. `format_1` is from 4cfa71d."""

from pathlib import Path

import numpy as np
import pytest
import yaml
from stored.make import FITTED, MODELS, NEW, answers

from tensift import Contacts, load_model, save_model
from tensift.runs.config import load_config, parse_config

FORMATS = sorted(Path(__file__).parent.glob("format_*"))
each_format = pytest.mark.parametrize("folder", FORMATS, ids=lambda folder: folder.name)


@each_format
@pytest.mark.parametrize("name", MODELS)
def test_a_stored_model_answers_as_it_did_also_once_saved_again(folder, name, tmp_path):
    with np.load(folder / f"{name}.answers.npz") as archive:
        expected = dict(archive)
    pixels = [expected.pop(key) for key in ("cell_offsets", "bin1", "bin2", "count")]
    stored = load_model(folder / f"{name}.npz")
    cells = tuple(f"cell{number}" for number in range(FITTED + NEW))
    contacts = Contacts(stored.model_.bins, cells, *pixels, np.zeros(len(cells), np.int64))
    save_model(stored, tmp_path / "again.npz")
    for model in (stored, load_model(tmp_path / "again.npz")):
        found = answers(model, contacts)
        assert set(expected["parameters"]) <= set(found["parameters"])
        assert found["texts"] == expected["texts"]
        for key in expected.keys() - {"parameters", "texts"}:
            np.testing.assert_allclose(found[key], expected[key], 1e-4, 1e-5, err_msg=key)


@each_format
def test_a_stored_config_keeps_every_value(folder):
    stored = yaml.safe_load((folder / "config.yaml").read_text())["datasets"]
    read = parse_config(load_config(folder / "config.yaml")).as_plain()["datasets"]
    assert {name: {key: read[name][key] for key in own} for name, own in stored.items()} == stored
