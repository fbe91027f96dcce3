"""Starts jobs as forks of one process, so that a run imports each library once.

Imports would else be half of the time on small data. The job's own process hands over its streams
and environment, and waits. Snakemake sees no difference, and if either one ends, so does the other.
"""

import atexit
import gc
import json
import os
import runpy
import select
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from typing import NoReturn

from tensift import progress
from tensift.runs import layout

ADDRESS = "TENSIFT_WARM"  # the variable with the server's interpreter and socket
SERVE = "--serve"
# What most runs need is loaded while Snakemake starts, or while the first jobs run.
AHEAD = (
    *("numpy", "pandas", "h5py", "numba", "tensift.runs.job", "scipy.special", "scipy.sparse"),
    *("matplotlib", "tensift.figures.style"),
)


def start() -> None:
    """Serve the jobs of this process and its children, until it ends."""
    import subprocess
    import tempfile

    if ADDRESS in os.environ or sys.platform != "linux":  # elsewhere, BLAS may not bear a fork
        return
    folder = tempfile.TemporaryDirectory()  # which only this user can enter
    with socket.socket(socket.AF_UNIX) as listener, suppress(OSError):  # its path may be too long
        listener.bind(address := f"{folder.name}/jobs")
        listener.listen()
        server = subprocess.Popen(
            [sys.executable, layout.LAUNCH, layout.PACKAGE, SERVE, str(listener.fileno())],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[listener.fileno()],
        )
        os.environ[ADDRESS] = json.dumps([sys.executable, address])

        @atexit.register
        def stop() -> None:
            server.communicate()
            folder.cleanup()


def main(script: str, label: str) -> NoReturn:
    if script == SERVE:
        with suppress(KeyboardInterrupt):
            _serve(socket.socket(fileno=int(label)))
        os._exit(0)
    # Said before the script's imports, which can take seconds.
    print(progress.STARTED + label, file=sys.stderr, flush=True)
    interpreter, address = json.loads(os.environ.get(ADDRESS, '["", ""]'))
    with socket.socket(socket.AF_UNIX) as link:
        if interpreter == sys.executable and not link.connect_ex(address):
            socket.send_fds(link, [b"."], [0, 1, 2])
            link.sendall(json.dumps([script, str(Path.cwd()), dict(os.environ)]).encode() + b"\n")
            os._exit(link.recv(1) != b".")
    os._exit(not _succeeds(script))


def _succeeds(script: str) -> bool:
    from tensift.runs import job

    try:
        return job.run(script)
    finally:
        sys.stdout.flush()
        sys.stderr.flush()


def _serve(listener: socket.socket) -> None:
    ahead = list(AHEAD)
    while True:
        ready = select.select([listener, sys.stdin], [], [], 0 if ahead else None)[0]
        if is_over := sys.stdin in ready:
            listener.close()
        with suppress(ChildProcessError):  # so that the jobs' time and memory count as the run's
            while os.waitpid(-1, 0 if is_over else os.WNOHANG)[0]:
                pass
        if is_over:
            return
        if not ready:
            _load(import_module, ahead.pop(0))
            continue
        with listener.accept()[0] as link, link.makefile() as lines:
            streams = socket.recv_fds(link, 1, 3)[1]
            if (request := lines.readline()).endswith("\n"):
                script, folder, environment = json.loads(request)
                _load(runpy.run_path, script)
                gc.freeze()  # or a fork's collector would make it copy every page
                if not os.fork():
                    listener.close()
                    _take_over(link, streams, script, folder, environment)
            for stream in streams:
                os.close(stream)


def _load(loader: Callable[[str], object], name: str) -> None:
    """If this fails, so will the job, which has a log to say why."""
    with suppress(Exception):
        loader(name)
        if numba := sys.modules.get("numba"):  # it imports most of itself on first use
            numba.core.registry.cpu_target.target_context.refresh()


def _take_over(
    link: socket.socket, streams: list[int], script: str, folder: str, environment: dict[str, str]
) -> NoReturn:
    try:
        from threadpoolctl import threadpool_limits

        from tensift.parallel import thread_count

        threading.Thread(target=lambda: (link.recv(1), os._exit(1)), daemon=True).start()
        for place, stream in enumerate(streams):
            os.dup2(stream, place)
        os.chdir(folder)
        os.environ.update(environment)
        threadpool_limits(thread_count())
        if _succeeds(script):
            link.send(b".")
    finally:
        os._exit(0)
