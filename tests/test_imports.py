import ast
import tomllib
from graphlib import TopologicalSorter

import pytest
import yaml
from running import ROOT

from tensift.runs import recipe
from tensift.runs.layout import PACKAGE

FILES = {
    ".".join(path.relative_to(PACKAGE).with_suffix("").parts): path
    for path in PACKAGE.rglob("*.py")
    if path.name != "__init__.py"
}


def imported(path):
    """Every name that a file imports, also inside functions."""
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (node.module, *(f"{node.module}.{alias.name}" for alias in node.names))


def modules_of(path):
    own = (name.removeprefix("tensift.") for name in imported(path) if name.startswith("tensift."))
    return set(own) & FILES.keys()


def packages():
    graph = {}
    for module, path in FILES.items():
        package = module.split(".")[0]
        graph.setdefault(package, set()).update(m.split(".")[0] for m in modules_of(path))
        graph[package].discard(package)
    return graph


def test_neither_packages_nor_modules_import_each_other_in_a_circle():
    for graph in (packages(), {module: modules_of(path) for module, path in FILES.items()}):
        assert any(graph.values())
        TopologicalSorter(graph).prepare()


@pytest.mark.parametrize("model", ["zits", "ising"])
def test_a_model_knows_no_reader_figure_or_command(model):
    assert {name for name in packages()[model] if (PACKAGE / name).is_dir()} == {"containers"}


def test_the_core_never_imports_snakemake():
    assert not any(
        name.startswith("snakemake") for path in FILES.values() for name in imported(path)
    )


def test_a_jobs_record_covers_every_module_that_its_script_imports():
    for script in (ROOT / "scripts").glob("*.py"):
        reached = recipe.reached_modules(script)
        assert {FILES[m] for path in reached for m in modules_of(path)} <= reached


def test_jobs_under_conda_get_the_python_and_libraries_of_the_package():
    wanted = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    python, _, pip = yaml.safe_load((ROOT / "envs" / "tensift.yaml").read_text())["dependencies"]
    assert python == "python=" + (ROOT / ".python-version").read_text().strip()
    assert pip["pip"] == [library for library in wanted if not library.startswith("snakemake")]
