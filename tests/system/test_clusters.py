import os
import shutil

import pytest
from networks import write_session
from running import BIN, ROOT, result_tables, run, snakemake, tensift, the_one_error, write_votes

pytestmark = pytest.mark.system
CLUSTER = ROOT / ".ci" / "slurm" / "cluster.sh"


def require(condition, reason):
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="module")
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


def jobs_of(slurm, folder):
    """The state and CPUs of each job that was submitted from this folder."""
    lines = run(*slurm, "squeue", "--states=all", "--noheader", "--format=%T %C %Z").stdout
    return [line.split()[:2] for line in lines.splitlines() if str(folder) in line]


def test_the_demo_gives_the_same_results_through_sbatch_unaided(slurm, demo, tmp_path):
    """The test cluster has one small node, a limit of an hour, and no accounting."""
    config = ROOT / "config" / "config.yaml"
    run(*slurm, BIN / "tensift", "run", config, "--profile", "slurm", cwd=tmp_path)
    assert [state for state, _ in jobs_of(slurm, tmp_path)] == ["COMPLETED"] * 8
    assert result_tables(tmp_path / "results") == result_tables(demo / "results")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--default-resources", "slurm_partition=absent"], "nvalid partition"),
        (["--set-resources", "ising_ingest:cpus_per_task=64"], "asks for 64 CPUs"),
    ],
)
def test_a_job_that_cannot_run_is_reported(slurm, tmp_path, options, message):
    words = [
        "ising",
        write_votes(tmp_path / "a.tsv"),
        "--out",
        tmp_path / "out",
        "--profile",
        "slurm",
    ]
    done = run(
        *slurm, BIN / "tensift", *words, "--", "--retries", 0, *options, check=False, timeout=200
    )
    assert message in the_one_error(done)
    assert "PENDING" not in dict(jobs_of(slurm, tmp_path))


def test_a_sites_own_profile_gets_jobs_that_fit_and_a_job_for_each_control(slurm, tmp_path):
    (tmp_path / "config.yaml").write_text(
        "executor: slurm\njobs: 9\nslurm-init-seconds-before-status-checks: "
        "2\nseconds-between-status-checks: 2"
    )
    words = ["spikes", write_session(tmp_path / "a.npz", 0), "--stimulus", "a", "--no-connections"]
    run(
        *slurm,
        BIN / "tensift",
        *words,
        "--parts",
        2,
        "--out",
        tmp_path / "a",
        "--profile",
        tmp_path,
    )
    assert jobs_of(slurm, tmp_path).count(["COMPLETED", "2"]) >= 3
    tensift(*words, "--out", tmp_path / "b")
    assert len({(tmp_path / name / "hyperedges.tsv").read_text() for name in "ab"}) == 1


def test_the_demo_runs_in_conda_environments(demo, tmp_path):
    require(shutil.which("conda"), "needs conda")
    snakemake("--sdm", "conda", cwd=tmp_path)
    assert list((tmp_path / ".snakemake" / "conda").glob("*/bin/python"))
    for name in ("demo_hic", "demo_spikes"):
        score = f"results/{name}/score.tsv"
        assert (tmp_path / score).read_text() == (demo / score).read_text()
