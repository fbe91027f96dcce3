import os
import shutil

import pytest
from running import BIN, ROOT, result_tables, run, snakemake

pytestmark = pytest.mark.system
CLUSTER = ROOT / ".ci" / "slurm" / "cluster.sh"


def require(condition, reason):
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture
def slurm(tmp_path_factory):
    """The words that run a command on a throw-away one-node Slurm."""
    require(shutil.which("slurmctld") and os.geteuid() == 0, "needs Slurm's daemons, and root")
    # munge refuses a socket below pytest's folder, which other users cannot enter.
    state = run("mktemp", "-d").stdout.strip()
    os.chmod(state, 0o755)  # noqa: PTH101
    try:
        run(CLUSTER, "start", state)
        yield [CLUSTER, "run", state]
    finally:
        run(CLUSTER, "stop", state)
        shutil.rmtree(state)


def test_the_demo_gives_the_same_results_through_sbatch(slurm, demo, tmp_path):
    # The test cluster is small, and has no accounting database.
    options = ["--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", 2]
    options += ["--seconds-between-status-checks", 1, "--max-threads", 2, "--retries", 0]
    config = ROOT / "config" / "config.yaml"
    run(*slurm, BIN / "tensift", "run", config, "--profile", "slurm", *options, cwd=tmp_path)
    states = run(*slurm, "squeue", "--states=all", "--noheader", "--format=%T").stdout.split()
    assert set(states) == {"COMPLETED"}
    assert len(states) >= 8
    assert result_tables(tmp_path / "results") == result_tables(demo / "results")


def test_the_demo_runs_in_conda_environments(demo, tmp_path):
    require(shutil.which("conda"), "needs conda")
    snakemake("--sdm", "conda", cwd=tmp_path)
    assert list((tmp_path / ".snakemake" / "conda").glob("*/bin/python"))
    for name in ("demo_hic", "demo_spikes"):
        score = f"results/{name}/score.tsv"
        assert (tmp_path / score).read_text() == (demo / score).read_text()
