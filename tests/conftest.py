import os
from pathlib import Path

import pytest
from hypothesis import settings
from running import ROOT, snakemake

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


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
    folder = tmp_path_factory.mktemp("demo")
    snakemake(cwd=folder)
    return folder
