"""A result folder through random changes, beside a plain model of what each job depends on."""

import os
import random
import shutil

import pytest
import yaml
from contact_files import SIZES, random_contacts, write_rows
from running import ROOT, run, snakemake, tensift, the_one_error, write_votes

# For each job in order: the settings, files and earlier jobs that it depends on.
JOBS = {
    "ising": {
        "ising_ingest": "ignore inputs",
        "ising_fit": "ising_ingest level order",
        "ising_tables": "ising_fit",
        "ising_figures": "ising_fit",
        "report": "ising_tables ising_figures",
    },
    "hic": {
        "hic_ingest": "inputs",
        "hic_preprocess": "hic_ingest min_contacts",
        "hic_metadata": "hic_preprocess cells table",
        "hic_check": "hic_preprocess map_distance pool",
        "hic_fit": "hic_preprocess clusters",
        "hic_tables": "hic_fit hic_metadata map_distance",
        "hic_maps": "hic_fit map_distance",
        "hic_figures": "hic_fit hic_metadata",
        "hic_pool": "hic_fit hic_metadata",
        "report": "hic_check hic_tables hic_maps hic_figures hic_pool",
    },
}
SETTINGS = {
    "ising": {"level": 0.01, "order": 2, "ignore": "e"},
    "hic": {"clusters": 4, "pool": True, "cells": "t.csv", "map_distance": 3e6, "min_contacts": 50},
}
CELLS = 104  # more than Snakemake is told of


class Study:
    def __init__(self, home, kind, seed):
        self.home, self.kind, self.rng = home, kind, random.Random(seed)
        self.source = home / ("cells" if kind == "hic" else "votes.tsv")
        self.out, self.settings, self.state, self.made = home / "out", {}, {}, {}
        for name in ("here", "there"):
            (home / name).mkdir()
        for number in range(CELLS if kind == "hic" else 1):
            self.write_input(number)
        self.edit_table()

    def write_input(self, number):
        self.state["inputs"] = seed = self.rng.randrange(10**6)
        if self.kind == "ising":
            return write_votes(self.source, names=self.rng.sample("abcd", 4) + list("e"))
        rows = [("r", c, p + 1, d, q + 1) for c, p, d, q in random_contacts(seed, 60 + number)]
        head = "## pairs format v1.0\n" + "".join(
            f"#chromsize: {c} {n}\n" for c, n in SIZES.items()
        )
        return write_rows(self.source / f"c{number}.pairs", rows, head)

    def replace_by_older_file(self):
        os.utime(self.write_input(0), (0, 0))

    def add_file(self):
        os.utime(self.write_input(self.rng.randrange(CELLS, 2 * CELLS)), (0, 0))

    def remove_file(self):
        self.rng.choice(sorted(self.source.iterdir())).unlink()
        self.state["inputs"] = self.rng.random()

    def edit_table(self):
        rows = [(f"c{number}", self.rng.choice("xy")) for number in range(CELLS)]
        os.utime(write_rows(self.home / "t.csv", rows, "cell,day\n", ","), (0, 0))
        self.table = self.rng.random()

    def lose_snakemakes_folders(self):
        for folder in self.home.glob("*/.snakemake"):
            shutil.rmtree(folder)

    def toggle(self, key):
        if self.settings.pop(key, None) is None:
            value = SETTINGS[self.kind][key]
            self.settings[key] = str(self.home / value) if key == "cells" else value

    def run(self, way, out, cwd, **more):
        settings = self.settings | ({"features": False} if self.kind == "hic" else {}) | more
        if way == "command":
            flags = [
                {True: f"--{key}", False: f"--no-{key}"}.get(value, f"--{key}={value}")
                for key, value in ((key.replace("_", "-"), v) for key, v in settings.items())
            ]
            return tensift(self.kind, self.source, "--out", out, *flags, cwd=cwd, check=not more)
        entry = {"kind": self.kind, "input": os.path.relpath(self.source, cwd)} | settings
        config = {"out": os.path.relpath(out.parent, cwd), "datasets": {out.name: entry}}
        (cwd / "study.yaml").write_text(yaml.safe_dump(config))
        if way == "run":
            return tensift("run", "study.yaml", cwd=cwd)
        return snakemake("--configfile", "study.yaml", cwd=cwd)

    def due_jobs(self):
        state = self.state | self.settings | {"table": "cells" in self.settings and self.table}
        due = set()
        for job, needs in JOBS[self.kind].items():
            own = [state.get(need) for need in needs.split()]
            if job == "hic_pool" and "pool" not in self.settings:
                self.made.pop(job, None)
            elif self.made.get(job) != own or due & set(needs.split()):
                self.made[job] = own
                due.add(job)
        return due

    def check_a_run(self, way):
        before = log_times(self.out)
        self.run(way, self.out, self.home / self.rng.choice(["here", "there"]))
        assert {job for job, at in log_times(self.out).items() if before.get(job) != at} == (
            self.due_jobs()
        )
        state = repr((self.state, sorted(self.settings.items()), self.table))
        new = self.home / f"new {abs(hash(state))}" / "out"
        if not new.exists():
            self.run("command", new, self.home)
        ours, theirs = contents(self.out), contents(new)
        assert [name for name in ours | theirs if ours.get(name) != theirs.get(name)] == []


def log_times(folder):
    logs = (folder / ".tensift" / "logs").glob("*.log")
    return {log.stem.split("-")[0]: log.stat().st_mtime_ns for log in logs}


def contents(folder):
    paths = {path.relative_to(folder): path for path in folder.rglob("*")}
    return {
        name: path.is_dir() or path.read_bytes().replace(bytes(folder), b"")
        for name, path in paths.items()
        if not any(part.startswith(".") for part in name.parts)
    }


@pytest.mark.system
@pytest.mark.parametrize(("kind", "seed", "steps"), [("ising", 0, 3), ("hic", 0, 6)])
def test_after_any_changes_a_folder_equals_a_new_one_and_no_other_job_reran(
    tmp_path, kind, seed, steps
):
    study = Study(tmp_path, kind, seed + int(os.environ.get("TENSIFT_TEST_SEED", "0")))
    changes = [*SETTINGS[kind]] * 2 + [study.replace_by_older_file] * 2
    changes += [study.lose_snakemakes_folders] * 2
    changes += [study.add_file, study.remove_file, study.edit_table] * (kind == "hic")
    changes += [lambda: None] * (2 * steps - len(changes))
    study.rng.shuffle(changes)
    ways = study.rng.sample(["command", "run", "snakemake"], 3)
    study.check_a_run("command")
    for step in range(steps):
        for change in changes[step::steps]:
            study.toggle(change) if isinstance(change, str) else change()
        study.check_a_run(ways[step % 3])


@pytest.mark.system
def test_pooling_is_added_and_then_the_clusters_change_with_a_table(tmp_path):
    study = Study(tmp_path, "hic", 0)
    for keys in ([], ["pool"], ["clusters", "cells"]):
        for key in keys:
            study.toggle(key)
        study.check_a_run("command")


@pytest.mark.system
def test_a_refused_rerun_leaves_no_report_and_the_next_run_mends_that(tmp_path):
    study = Study(tmp_path, "ising", 0)
    study.run("command", study.out, tmp_path)
    whole = contents(study.out)
    assert "nobody" in the_one_error(study.run("command", study.out, tmp_path, ignore="nobody"))
    assert not (study.out / "report.html").exists()
    study.run("snakemake", study.out, tmp_path)
    assert contents(study.out) == whole

    study.source.unlink()
    done = snakemake("--configfile", "study.yaml", cwd=tmp_path, check=False)
    assert done.stderr.strip().endswith("votes.tsv does not exist. Check the path.")
    assert contents(study.out) == whole


@pytest.mark.system
def test_dates_in_the_future_neither_stop_a_run_nor_hide_a_change(tmp_path):
    study = Study(tmp_path, "ising", 0)
    os.utime(study.source, (4e9, 4e9))
    study.run("command", study.out, tmp_path)
    for path in study.out.rglob("*"):
        os.utime(path, (5e9, 5e9))
    study.toggle("ignore")
    study.run("command", study.out, tmp_path)
    assert "among 4 columns" in (study.out / "report.html").read_text(encoding="utf-8")


@pytest.mark.system
def test_a_new_version_of_a_library_reruns_only_the_jobs_that_use_it(tmp_path, monkeypatch):
    study = Study(tmp_path, "ising", 0)
    study.run("command", study.out, tmp_path)
    before = log_times(study.out)
    write_rows(tmp_path / "site/matplotlib-99.dist-info/METADATA", [], "Version: 99\n")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    study.run("command", study.out, tmp_path)
    reran = {job for job, at in log_times(study.out).items() if before[job] != at}
    assert reran == {"ising_figures", "report"}
    assert "matplotlib 99" in (study.out / "versions.txt").read_text()


@pytest.mark.system
def test_a_folder_of_the_first_release_reruns_without_a_refusal(demo, tmp_path):
    archive = tmp_path / "release.tar"
    if run("git", "-C", ROOT, "archive", "-o", archive, "4cfa71d", check=False).returncode:
        pytest.skip("this checkout lacks the history")
    shutil.unpack_archive(archive, tmp_path / "release")
    source = demo / "results" / "demo_hic" / "simulated" / "contacts.scool"
    words = ["hic", source, "--no-features", "--out"]
    released = os.environ | {"PYTHONPATH": str(tmp_path / "release" / "src")}
    tensift(*words, tmp_path / "old" / "out", "--pool", env=released)
    assert (tmp_path / "old" / "out" / ".tensift" / "recipes").is_dir()
    for folder in ("old", "new"):
        tensift(*words, tmp_path / folder / "out")
    assert contents(tmp_path / "old" / "out") == contents(tmp_path / "new" / "out")
