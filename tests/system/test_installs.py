import os
import shlex
import sys

import pytest
from running import ROOT, run

pytestmark = pytest.mark.system


# Both sources build the same files, and each new install compiles anew, so they share the analyses.
@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("wheel", ["spikes", "the data/demo_spikes/simulated/session.nwb"]),
        ("git", ["hic", "the data/demo_hic/simulated/contacts.scool"]),
    ],
)
def test_a_read_only_install_runs_from_anywhere(source, words, demo, tmp_path):
    install, elsewhere = tmp_path / "an install", tmp_path / "some where"
    elsewhere.mkdir()
    if source == "wheel":
        run("uv", "build", "--wheel", "--out-dir", tmp_path / "a wheel", ROOT)
        (package,) = (tmp_path / "a wheel").glob("*.whl")
    else:
        package = f"tensift @ git+{ROOT.as_uri()}"
    run("uv", "venv", "--python", sys.executable, install, cwd=elsewhere)
    run("uv", "pip", "install", "--compile-bytecode", "--python", install, package, cwd=elsewhere)
    (elsewhere / "the data").symlink_to(demo / "results")

    # Root ignores permission bits, so the install is mounted read-only for each command.
    quoted = shlex.quote(str(install))
    mount = f'mount --bind -o ro {quoted} {quoted} && ! touch {quoted}/x 2>/dev/null && exec "$@"'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"]
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "a cache")}
    out = elsewhere / "the results"
    run(*command, install / "bin" / "tensift", *words, "--out", out, cwd=elsewhere, env=environment)
    assert "<img " in (out / "report.html").read_text(encoding="utf-8")
