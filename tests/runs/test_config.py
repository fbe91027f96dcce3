import json

import jsonschema
import pytest
import yaml
from running import ROOT

from tensift.errors import InputError
from tensift.runs import reference
from tensift.runs.config import load_config, parse_config

CLEAN = """\
datasets:
  "001":
    kind: hic
    input: [a b.scool]
    clusters: 4
    chroms: ["1", "2"]
    resolution: 1000000
    method: paper
    smoothing: false
"""


def parsed(tmp_path, text):
    path = tmp_path / "study.yaml"
    path.write_bytes(text.encode())
    return parse_config(load_config(path)).as_plain()


def test_values_are_typed_and_defaults_filled_in(tmp_path):
    dataset = parsed(tmp_path, CLEAN)["datasets"]["001"]
    assert (dataset["clusters"], dataset["chroms"], dataset["seed"]) == (4, ["1", "2"], 0)
    assert dataset["smoothing"] is False


@pytest.mark.parametrize(
    ("clean", "typed"),
    [
        ('"001"', "001"),
        ("[a b.scool]", "a b.scool"),
        ('["1", "2"]', "[1, 2]"),
        ('["1", "2"]', "1, 2"),
        ("1000000", "1e6"),
        ("1000000", "1,000,000"),
        ("1000000", "1 Mb"),
        ("1000000", "1000kb"),
        ("clusters: 4", "Clusters: '4'"),
        ("kind: hic", "KIND: HiC"),
        ("paper", "Paper"),
        ("false", "No"),
        ("\n", "\r\n"),
        ("datasets", "\ufeffdatasets"),
        ("    method", "    rank:\n\n    method"),
    ],
)
def test_a_config_as_people_type_it_equals_the_clean_one(tmp_path, clean, typed):
    assert parsed(tmp_path, CLEAN.replace(clean, typed)) == parsed(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("clean", "typed", "message"),
    [
        ("clusters", "clustres", "Unknown key 'clustres'.*Did you mean 'clusters'"),
        ("datasets", "dataset", "Did you mean 'datasets'"),
        ("kind: hic", "kind: hi-c", "Did you mean 'hic'"),
        ("    kind: hic\n", "", "needs a 'kind'"),
        ("clusters: 4", "clusters: 0", "'clusters' cannot be '0'"),
        ("clusters: 4", "clusters: 2.5", "'clusters' cannot be '2.5'"),
        ("paper", "papers", "'method' cannot be 'papers'.*default, paper"),
        ("clusters: 4", "clusters: 4\n    clusters: 5", "stands twice"),
        ("clusters: 4", "clusters: 4\n    Clusters: 5", "stands twice"),
        ("    input: [a b.scool]\n", "", "needs an 'input'"),
        ('"001"', "../up", "names a folder"),
        ("    clusters", "\tclusters", "not valid YAML"),
        (CLEAN, "", "needs 'datasets:'"),
        (CLEAN, "a,b", "Expected 'key: value'"),
    ],
)
def test_a_faulty_config_is_refused_with_its_cause(tmp_path, clean, typed, message):
    with pytest.raises(InputError, match=message):
        parsed(tmp_path, CLEAN.replace(clean, typed))


def test_data_sets_can_share_settings_through_an_anchor(tmp_path):
    text = "datasets:\n  a: &a {kind: ising, input: a.tsv, order: 4}\n  b: {<<: *a, input: b.tsv}\n"
    second = parsed(tmp_path, text)["datasets"]["b"]
    assert second["order"] == 4
    assert second["input"].endswith("b.tsv")


@pytest.mark.parametrize("path", sorted((ROOT / "config").rglob("*.yaml")), ids=lambda p: p.name)
def test_shipped_configs_fit_the_schema_and_survive_being_written_back(path, tmp_path):
    schema = json.loads(reference.schema())
    jsonschema.validate(yaml.safe_load(path.read_text()), schema)
    written = parse_config(load_config(path)).as_plain()
    jsonschema.validate(written, schema)
    assert parsed(tmp_path, yaml.safe_dump(written)) == written


@pytest.mark.parametrize("name", reference.GENERATED)
def test_generated_files_are_current(name):
    assert (ROOT / name).read_text(encoding="utf-8") == reference.GENERATED[name]()
