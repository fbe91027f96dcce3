import os
import shutil

import h5py
import pytest
from running import run, tensift

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")


def opened(page, profile):
    """The page as Chromium built it, and what it wrote to the console."""
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync enable-logging=stderr dump-dom"
    flags += " no-sandbox" if os.geteuid() == 0 else ""
    words = [f"--{flag}" for flag in flags.split()]
    words += [f"--user-data-dir={profile}", "--host-resolver-rules=MAP * ~NOTFOUND"]
    done = run(CHROMIUM, *words, page.as_uri(), timeout=120)
    return done.stdout, [line for line in done.stderr.splitlines() if ":CONSOLE" in line]


@pytest.mark.parametrize("name", ["demo_hic", "demo_spikes"])
def test_the_report_opens_with_a_silent_console(demo, tmp_path, name):
    document, console = opened(demo / "results" / name / "report.html", tmp_path)
    assert console == []
    assert document.count("<img ") == document.count('<img src="data:image/png') >= 5


def test_a_network_request_would_be_blocked_and_reach_the_console(demo, tmp_path):
    page = (demo / "results" / "demo_hic" / "report.html").read_text(encoding="utf-8")
    leaking = tmp_path / "leaking.html"
    leaking.write_text(page.replace("<main>", '<main><img src="http://127.0.0.1:9999/x.png">'))
    assert "Content Security Policy" in opened(leaking, tmp_path / "profile")[1][0]


@pytest.mark.system
def test_a_cell_named_like_markup_shows_as_typed(demo, tmp_path):
    source = demo / "results" / "demo_hic" / "simulated" / "contacts.scool"
    with h5py.File(source) as file:
        cells = list(file["cells"])[:20]
    (tmp_path / "tiny.pairs").write_text("## pairs format v1.0\nr\tchr1\t1\tchr1\t5000000\t+\t+\n")
    rows = [f"{cell}\t{source}::/cells/{cell}" for cell in cells]
    sheet = tmp_path / "sheet.tsv"
    sheet.write_text("\n".join(["cell\tfile", *rows, "<b>x</b>\ttiny.pairs"]))
    tensift("hic", sheet, "--out", tmp_path / "out")
    document, console = opened(tmp_path / "out" / "report.html", tmp_path / "profile")
    assert "<td>&lt;b&gt;x&lt;/b&gt;</td>" in document
    assert "<b>" not in document
    assert console == []
