import inspect
import pydoc
import re
import shlex
import sys

import pytest
from running import BIN, ROOT, run

import tensift
from tensift.cli.arguments import parse_arguments
from tensift.runs import reference

PAGES = [ROOT / "README.md", ROOT / "config" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(\w*)\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


def test_every_command_in_the_docs_parses():
    code = "\n".join(code for page in PAGES for _, code in blocks(page)).replace("\\\n", "")
    commands = re.findall(r"^(?:uv run )?tensift (.*)", code, re.MULTILINE)
    assert len(commands) > 15
    for command in commands:
        assert parse_arguments(shlex.split(command, comments=True)).command == command.split()[0]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_rule_graph_names_real_rules():
    rules = "".join(path.read_text() for path in (ROOT / "workflow" / "rules").glob("*.smk"))
    graph = dict(blocks(ROOT / "docs" / "architecture.md"))["mermaid"]
    real = set(re.findall(r"^(?:rule|use rule \w+ as) ((?!demo|paper)\w+)", rules, re.MULTILINE))
    assert set(re.findall(r"\w+_\w+", graph)) == real


@pytest.mark.system
@pytest.mark.parametrize("page", sorted((ROOT / "docs").glob("tutorial-*")), ids=lambda p: p.stem)
def test_a_tutorial_runs_as_written(page, demo, tmp_path):
    (tmp_path / "results").mkdir()
    for folder in (demo / "results").iterdir():
        (tmp_path / "results" / folder.name).symlink_to(folder)
    program = f"import os, subprocess\nos.environ['PATH'] += os.pathsep + {str(BIN)!r}\n"
    for language, code in blocks(page):
        shell = f"subprocess.run({code!r}, shell=True, check=True)\n"
        program += code if language == "python" else shell
    assert "Report: " in run(sys.executable, "-c", program, cwd=tmp_path).stdout


@pytest.mark.parametrize("name", ["zits", "ising", "paper", "hic-outputs", "spike-outputs"])
def test_the_examples_of_a_reference_page_run(name, demo, tmp_path, monkeypatch):
    cells, spikes = demo / "results" / "demo_hic", demo / "results" / "demo_spikes"
    stand_ins = {"cells.scool": cells / "simulated" / "contacts.scool", "out": cells, "DIR": spikes}
    for placeholder, target in stand_ins.items():
        (tmp_path / placeholder).symlink_to(target)
    monkeypatch.chdir(tmp_path)
    page = blocks(ROOT / "docs" / f"{name}.md")
    # scanpy is no dependency; the file that it opens is tested with anndata.
    examples = [code for language, code in page if language == "python" and "scanpy" not in code]
    assert examples
    exec("\n".join(examples).replace("cell_001", "simulated_01"), {})


def test_every_public_function_describes_its_parameters_and_what_it_returns():
    estimators = [own for own in reference.public_names().values() if hasattr(own, "fit")]
    methods = {
        f"{own.__name__}.{name}" for own in estimators for name in vars(own) if name[0] != "_"
    }
    assert {name for name in methods if not name.endswith("_request")} <= {
        *reference.public_names()
    }
    for name, public in reference.public_names().items():
        if inspect.isroutine(public) or public in estimators:
            signature = inspect.signature(public)
            described = re.findall(r"^    (\w+): ", inspect.getdoc(public), re.MULTILINE)
            assert set(signature.parameters) - {"self"} <= set(described), name
            assert "Returns:" in public.__doc__ or signature.return_annotation is None, name


def test_the_readers_show_their_keywords_to_help():
    assert "resolution=None" in pydoc.render_doc(tensift.read_contacts)
    assert "min_contacts=0" in pydoc.render_doc(tensift.read_contacts)
    assert "presentations=None" in pydoc.render_doc(tensift.read_spikes)
    assert "bin=0.01" in pydoc.render_doc(tensift.preprocess_spikes)
