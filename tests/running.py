"""Run the command and the workflow as a user does."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[1]
BIN = Path(sys.executable).parent


def run(*words, check=True, **options):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, **options)
    if check:
        assert done.returncode == 0, done.stdout + done.stderr
    return done


def tensift(*words, **options):
    return run(BIN / "tensift", *words, **options)


def snakemake(*words, cwd, **options):
    return run(BIN / "snakemake", "-s", ROOT / "Snakefile", "-c", "all", *words, cwd=cwd, **options)


def planned_rules(done):
    """The rules that a dry run would run."""
    return set(re.findall(r"^ *(?:local)?rule (\w+):", done.stdout + done.stderr, re.MULTILINE))


def the_one_error(done):
    assert done.returncode != 0
    (line,) = done.stderr.strip().splitlines()
    assert line.startswith("error: ")
    return line


def write_votes(path, names="abcde", rows=600):
    """Independent columns, but for the second, which mostly copies the first."""
    random = np.random.default_rng(0)
    votes = random.integers(0, 2, (rows, len(names)))
    votes[:, 1] = np.where(random.random(rows) < 0.8, votes[:, 0], 1 - votes[:, 0])
    np.savetxt(path, votes, fmt="%d", delimiter="\t", header="\t".join(names), comments="")
    return path


def result_tables(folder):
    return {path.relative_to(folder): path.read_text() for path in sorted(folder.glob("*/*.tsv"))}
