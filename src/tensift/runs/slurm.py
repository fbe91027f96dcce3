"""Asks Slurm what its nodes offer, and why a job waits."""

import re
import subprocess
from dataclasses import dataclass
from functools import cache

_RUN = re.compile(r"SLURM run ID: (\S+)")  # which names all its jobs
# Reasons to wait that no amount of time will remove.
_NEVER = re.compile(
    r"Partition(Config|NodeLimit|TimeLimit)|BadConstraints|Invalid(QOS|Account)|AccountNotAllowed"
    r"|QOSNotAllowed|MaxMemPerLimit|.*Max.*Per(Job|Node).*"
)


@dataclass(frozen=True)
class Partition:
    name: str
    cpus: int  # of its largest node
    mem_mb: int
    minutes: float


def _answer(*command: str) -> str | None:
    """None if the command is absent, or fails."""
    try:
        return subprocess.run(
            command, capture_output=True, text=True, check=True, timeout=30
        ).stdout
    except OSError, subprocess.SubprocessError:
        return None


def has_accounting() -> bool:
    return _answer("sacct", "--noheader", "--allocations", "--jobs=1") is not None


@cache
def partition(name: str | None) -> Partition | None:
    """The one of this name, or the default one."""
    lines = (_answer("sinfo", "--noheader", "--exact", "--format=%P %c %m %l") or "").splitlines()
    kinds = [
        Partition(own.rstrip("*"), int(cpus.rstrip("+")), int(memory.rstrip("+")), _minutes(limit))
        for own, cpus, memory, limit in map(str.split, lines)
        if (own.rstrip("*") == name if name else own.endswith("*"))
    ]
    return max(kinds, key=lambda kind: (kind.mem_mb, kind.cpus), default=None)


def _minutes(limit: str) -> float:
    """From `days-hours:minutes:seconds`, of which the first two may be absent, or `infinite`."""
    parts = re.findall(r"\d+", limit)[::-1]
    return sum(int(n) * each for n, each in zip(parts, (0, 1, 60, 1440), strict=False)) or float(
        "inf"
    )


def cancel_jobs(snakemake_log: str) -> None:
    if run := _RUN.search(snakemake_log):
        _answer("scancel", f"--name={run[1]}")


def hopeless_job(snakemake_log: str) -> str | None:
    """A message, if a job of this run waits for what it can never get."""
    if not (run := _RUN.search(snakemake_log)):
        return None
    waiting = _answer(
        "squeue", "--noheader", "--states=PENDING", f"--name={run[1]}", "--format=%r|%k|%P|%C|%m|%l"
    )
    for reason, job, where, cpus, memory, limit in (
        line.split("|") for line in (waiting or "").splitlines()
    ):
        if _NEVER.fullmatch(reason):
            return (
                f"Slurm can never start the job {job} in the partition {where} ({reason}): it "
                f"asks for {cpus} CPUs, {memory} of memory and the time {limit}. Ask for less "
                "with --set-resources or --set-threads, or choose another partition."
            )
    return None


def refusal(snakemake_log: str) -> str | None:
    if said := re.search(
        r"sbatch failed\. The error message was '(.*?)'\.\n", snakemake_log, re.DOTALL
    ):
        reason = " ".join(said[1].replace("sbatch: error:", "").split())
        return f"Slurm refused a job: {reason}. Check the profile's account and resources."
    return None
