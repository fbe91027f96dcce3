"""What users wait for: whole commands, through each interface, on small and large inputs."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np
import yaml
from harness import CACHE, DATA, HERE, Row, benchmark, run_process

BIN = Path(sys.executable).parent
SNAKEMAKE = [BIN / "snakemake", "--cores", "2", "--quiet", "all"]
WORKFLOW = [*SNAKEMAKE, "--snakefile", HERE.parent / "Snakefile"]
IN_PYTHON = {
    "hic": "t.ZITS().fit(t.read_contacts(path))",
    "spikes": "[t.TensorIsing().fit(s) for s in t.preprocess_spikes(t.read_spikes(path)).values()]",
    "ising": "t.TensorIsing().fit(__import__('pandas').read_csv(path, sep='\\t'))",
}


def from_scratch(command, *, repeats=1, files=None):
    """The cost of the fastest of several runs, each in a new folder."""
    costs = []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as folder:
            for name, text in (files or {}).items():
                Path(folder, name).write_text(text)
            costs.append(run_process(command, threads=2, cwd=folder))
    return min(costs, key=lambda cost: cost.wall_s)


def command(kind, path, *options, repeats=1):
    return from_scratch([BIN / "tensift", kind, path, "--out", "out", *options], repeats=repeats)


def stage_seconds(cost):
    stages = re.findall(r"^(\w.*?) +(\d+\.\d) s$", cost.stdout, re.MULTILINE)
    return {stage: float(seconds) for stage, seconds in stages}


def small_inputs(folder):
    run_process(WORKFLOW, threads=2, cwd=folder)
    return {
        "hic": Path(folder, "results/demo_hic/simulated/contacts.scool"),
        "spikes": Path(folder, "results/demo_spikes/simulated/session.nwb"),
        "ising": DATA / "scotus" / "votes.tsv",
    }


@benchmark
def commands_small():
    """Whole commands on small inputs.

    Wall time on two cores, the best of three runs into new folders, beside a bare Snakemake run of
    one empty job, which includes a second that Snakemake idles before it exits.
    The inputs are the demo's two files and the Supreme Court votes. The Python figure
    is a new process that imports, reads and fits, and writes nothing.
    """
    bare_rule = {"Snakefile": 'rule empty:\n    output: "a"\n    shell: "touch a"\n'}
    bare = from_scratch(SNAKEMAKE, repeats=5, files=bare_rule).wall_s
    yield Row("A bare Snakemake run", f"{bare:.2f} s")
    yield Row(
        "`tensift --help`", f"{from_scratch([BIN / 'tensift', '--help'], repeats=3).wall_s:.2f} s"
    )
    with tempfile.TemporaryDirectory() as folder:
        for kind, path in small_inputs(folder).items():
            whole = command(kind, path, repeats=3).wall_s
            result = f"{whole:.1f} s, {whole / bare:.1f}× bare"
            yield Row(f"`tensift {kind}`", result, "≤ 5× bare", whole <= 5 * bare)
            config = yaml.safe_dump({"datasets": {"a": {"kind": kind, "input": str(path)}}})
            workflow = from_scratch([*WORKFLOW, "--configfile", "c.yaml"], files={"c.yaml": config})
            program = f"import tensift as t; path = {str(path)!r}; {IN_PYTHON[kind]}"
            python = from_scratch([sys.executable, "-c", program])
            yield Row(
                "… through `snakemake`; in Python",
                f"{workflow.wall_s:.1f} s; {python.wall_s:.1f} s",
            )
        yield Row("The demo, up to date", f"{run_process(WORKFLOW, cwd=folder).wall_s:.1f} s")
    yield Row("The demo, once compiled", f"{from_scratch(WORKFLOW).wall_s:.0f} s")
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
        first = from_scratch(WORKFLOW).wall_s
    yield Row(
        "The demo's first run, which compiles", f"{first:.0f} s", "under a minute", first < 60
    )


@benchmark
def commands_real():
    """Whole commands on real data.

    Default settings on two cores: wall time, CPU time, the peak memory of the largest job, and the
    slowest stages.
    """
    cases = {
        "`hic` on `lee2019`": ("hic", DATA / "lee2019" / "contacts.scool"),
        "`hic` on `nagano2017`": ("hic", DATA / "nagano2017" / "contacts.scool"),
        "`spikes` on `allen_nwb`": ("spikes", DATA / "allen_nwb" / "session.nwb"),
        "`spikes` on `allen_flashes`": ("spikes", DATA / "allen_flashes" / "counts.npz"),
        "`spikes` on `allen_gratings`": ("spikes", DATA / "allen_gratings"),
    }
    for name, case in cases.items():
        cost = command(*case)
        slowest = sorted(stage_seconds(cost).items(), key=lambda stage: -stage[1])[:3]
        stages = ", ".join(f"{stage.lower()} {seconds:.1f} s" for stage, seconds in slowest)
        yield Row(
            name, f"{cost.wall_s:.0f} s, {cost.cpu_s:.0f} CPU s, {cost.peak_gib:.1f} GiB; {stages}"
        )


def write_cells(folder, scale):
    """The real cells of one study, under as many names as it takes."""
    import h5py

    source = DATA / "nagano2017" / "contacts.scool"
    with h5py.File(source) as original, h5py.File(folder / "cells.scool", "w") as copy:
        copy.attrs.update(original.attrs)
        for table in ("bins", "chroms"):
            original.copy(table, copy)
        cells = copy.create_group("cells")
        for name, cell in original["cells"].items():
            for repeat in range(2 * scale):
                original.copy(cell, cells, f"{name}_{repeat}")
    return folder / "cells.scool"


def write_counts(folder, scale):
    counts = np.random.default_rng(0).poisson(0.1, (400 * scale, 25, 60)).astype(np.uint8)
    np.savez(folder / "counts.npz", counts=counts, bin_s=0.01, condition=np.arange(len(counts)) % 8)
    return folder / "counts.npz"


def write_table(folder, scale):
    from tensift import sample_ising

    x = sample_ising({(0, 1): 0.3, (2, 3, 4): -0.3}, n_nodes=40, n_samples=20_000 * scale)
    header = "\t".join(f"c{column}" for column in range(40))
    np.savetxt(folder / "table.tsv", x, fmt="%d", delimiter="\t", header=header, comments="")
    return folder / "table.tsv"


@benchmark
def commands_growth():
    """Each stage at ten times the size.

    Wall time of each stage as the command prints it, imports included, to a tenth of a second. The
    usual sizes are 74 cells at 500 kb, 400 trials of 60 units, and 20,000 rows of 40 columns.
    """
    for kind, write in {"hic": write_cells, "spikes": write_counts, "ising": write_table}.items():
        seconds = []
        for scale in (1, 10):
            folder = Path(tempfile.mkdtemp())
            options = ["--clusters", "4"] if kind == "hic" else []
            seconds.append(stage_seconds(command(kind, write(folder, scale), *options)))
            shutil.rmtree(folder)
        for stage, usual in seconds[0].items():
            large = seconds[1][stage]
            if large >= 0.5:  # shorter stages are all start-up
                result = f"{usual:.1f} s, then {large:.1f} s"
                yield Row(f"`{kind}`: {stage.lower()}", result, "≤ 10×", large <= 10 * usual)


@benchmark
def commands_against_release():
    """Whole commands, beside the first release.

    Wall time on two cores, once both are compiled: the median of three runs each, in turn, and of
    nine for `allen_gratings`, whose short runs vary by a third on a shared machine. The release is
    commit 4cfa71d of this repository, with `--coding spike` for spikes. It has no directed
    connections, replication, cell scores or tested differences, which we now add.
    """
    old = CACHE / "release"
    if not old.exists():
        subprocess.run(["git", "clone", "--quiet", HERE.parent, old], check=True)
        subprocess.run(["git", "-C", old, "checkout", "--quiet", "4cfa71d"], check=True)
    retina = ["spikes", DATA / "retina" / "counts.npz", "--bin", 0.02, "--min-active", 0]
    cases = {
        "`retina`, all 160 cells": (retina, 3, 3),
        "`allen_gratings`": (["spikes", DATA / "allen_gratings"], 3, 9),
        "`lee2019`": (["hic", DATA / "lee2019" / "contacts.scool"], 1, 3),
    }

    def released(words):
        coding = ["--coding", "spike"] * (words[0] == "spikes")
        with mock.patch.dict(os.environ, PYTHONPATH=str(old / "src")):
            return command(*words, *coding).wall_s

    for warm_up in (["spikes", "--simulate"], ["hic", "--simulate"]):
        released(warm_up), command(*warm_up)
    for name, (words, least, runs) in cases.items():
        times = [(command(*words).wall_s, released(words)) for _ in range(runs)]
        ours, theirs = np.median(times, 0)
        yield Row(
            name,
            f"{ours:.1f} s against {theirs:.1f} s: {theirs / ours:.2f}× as fast",
            f"≥ {least}×",
            bool(theirs >= least * ours),
        )
