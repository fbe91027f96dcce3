"""Jobs that are forks of one server must behave like jobs that are not."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tensift.runs import layout, warm

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks its jobs")

LAUNCH = [sys.executable, layout.LAUNCH, layout.PACKAGE]
SCRIPT = """
import json, os, time
import numpy, threadpoolctl
from tensift.errors import InputError

def main(facts, task):
    if task == "refuse":
        raise InputError("No cells.")
    if task == "die":
        os.kill(os.getpid(), 9)
    if task == "wait":
        print(os.getpid(), flush=True)
        time.sleep(60)
    threads = [own["num_threads"] for own in threadpoolctl.threadpool_info()]
    facts.write_text(json.dumps([os.getpid(), os.getcwd(), os.environ["OMP_NUM_THREADS"], threads]))
"""


@pytest.fixture
def start_job(tmp_path, monkeypatch):
    script, endings = tmp_path / "script.py", []
    script.write_text(SCRIPT)
    monkeypatch.setenv(warm.ADDRESS, "")  # so that it is restored
    monkeypatch.delenv(warm.ADDRESS)
    monkeypatch.setattr(warm.atexit, "register", endings.append)
    warm.start()
    stop = endings[-1]

    def start(task):
        request = {"folder": ".", "input": {}, "output": {"facts": "facts.json"}}
        request["recipe"] = {"arguments": {"task": task}}
        job = subprocess.Popen(
            [*LAUNCH, script, "Label"],
            cwd=tmp_path,
            env=os.environ | {"OMP_NUM_THREADS": "1"},
            text=True,
            **dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE),
        )
        job.stdin.write(json.dumps(request))
        job.stdin.close()
        return job

    start.stop_server = stop
    yield start
    if Path(json.loads(os.environ[warm.ADDRESS])[1]).exists():
        stop()


@pytest.mark.parametrize("is_served", [True, False])
def test_a_job_has_its_own_folder_threads_and_log_with_or_without_the_server(
    start_job, tmp_path, is_served
):
    if not is_served:
        start_job.stop_server()
    with start_job("work") as job:
        assert (job.stderr.read(), job.wait()) == ("started: Label\nfinished\n", 0)
    pid, folder, asked, threads = json.loads((tmp_path / "facts.json").read_text())
    assert (pid != job.pid, folder, asked, set(threads)) == (is_served, str(tmp_path), "1", {1})


@pytest.mark.parametrize(
    ("task", "last"), [("refuse", "error: No cells."), ("die", "started: Label")]
)
def test_a_failure_reaches_snakemake_and_spares_the_next_job(start_job, task, last):
    with start_job(task) as job:
        assert (job.stderr.read().splitlines()[-1], job.wait()) == (last, 1)
    with start_job("work") as job:
        assert job.wait() == 0


def test_killing_a_job_stops_its_fork(start_job):
    with start_job("wait") as job:
        fork = int(job.stdout.readline())
        job.send_signal(signal.SIGKILL)
        job.stdout.read()  # which ends once the fork has closed it too
    start_job.stop_server()
    assert not Path(f"/proc/{fork}").exists()
