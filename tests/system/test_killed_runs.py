import os
import signal
import subprocess
import time

import pytest
from running import BIN, ROOT, run

pytestmark = pytest.mark.system
RUN = ["run", ROOT / "config" / "config.yaml", "--cores", "1"]


def started_logs(folder):
    logs = {log: log.read_text() for log in folder.glob("results/*/.tensift/logs/*.log")}
    return {log for log, text in logs.items() if "started" in text and "finished" not in text}


def stop_in_a_new_stage(folder, stopped, how):
    """Stop a run as soon as it enters a stage that was not stopped before. None if it ends."""
    process = subprocess.Popen(
        [BIN / "tensift", *RUN],
        cwd=folder,
        start_new_session=True,
        # A test run in the background inherits a shell's order to ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        stderr=subprocess.PIPE,
        text=True,
    )
    while process.poll() is None:
        try:
            entered = started_logs(folder) - stopped
        except FileNotFoundError:  # Snakemake removes a log before its job
            continue
        if entered:
            os.killpg(process.pid, how)
            stopped |= entered
            return process.communicate()[1]
        time.sleep(0.001)
    assert process.returncode == 0, process.stderr.read()
    return None


def contents(folder):
    kinds = (".tsv", ".png", ".scool", ".json")
    files = [path for path in folder.glob("results/*/**/*") if path.suffix in kinds]
    skipped = {".tensift", "simulated"}
    return {f.relative_to(folder): f.read_bytes() for f in files if not skipped & set(f.parts)}


def test_a_run_killed_in_every_stage_ends_like_an_undisturbed_one(demo, tmp_path):
    stopped = set()
    assert "resumes" in stop_in_a_new_stage(tmp_path, set(), signal.SIGINT)
    while stop_in_a_new_stage(tmp_path, stopped, signal.SIGKILL) is not None:
        pass
    stages = {log.stem.split("-")[0] for log in stopped}
    assert stages >= {"hic_ingest", "hic_preprocess", "hic_fit", "hic_tables", "hic_maps"}
    assert stages >= {"hic_figures", "spikes_ingest", "spikes_preprocess", "ising_fit", "report"}
    resumed, undisturbed = contents(tmp_path), contents(demo)
    assert [name for name in undisturbed if resumed[name] != undisturbed[name]] == []


def test_a_run_resumes_after_a_full_disk(demo, tmp_path):
    undisturbed = demo / "results" / "demo_hic"
    script = """
        mount -t tmpfs -o size=4m none out
        "$@" 2>failure && exit 1
        mount -o remount,size=1g out
        "$@" && cp out/denoised.scool out/cells.tsv .
    """
    (tmp_path / "out").mkdir()
    command = [BIN / "tensift", "hic", undisturbed / "simulated" / "contacts.scool", "--out", "out"]
    run("unshare", "--map-root-user", "--mount", "sh", "-ec", script, "sh", *command, cwd=tmp_path)
    assert "disk" in (tmp_path / "failure").read_text()
    for name in ("denoised.scool", "cells.tsv"):
        assert (tmp_path / name).read_bytes() == (undisturbed / name).read_bytes()
