import fcntl
import os
from pathlib import Path

import pytest
from hypothesis import settings
from running import ROOT, snakemake

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def pytest_xdist_setupnodes():
    """The workers fill the cores. Tests of threads, and the workflow's jobs, set their own."""
    os.environ.setdefault("OMP_NUM_THREADS", "1")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real data sets, which is not part of the repository."""
    folder = Path(os.environ.get("TENSIFT_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no real data in {folder}; set TENSIFT_DATA to its folder")
    return folder


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """A working folder in which the demo has run. Tests leave its results as they are."""
    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "demo"
    folder.mkdir(exist_ok=True)
    with (folder / "lock").open("w") as lock:  # the first worker runs it for all
        fcntl.flock(lock, fcntl.LOCK_EX)
        snakemake(cwd=folder)
    return folder
