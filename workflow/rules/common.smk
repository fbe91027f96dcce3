"""What the rules share: the checked config, paths, and how a script becomes a job."""

import json
import os
import re
import shlex
import sys
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path

from snakemake import __version__ as snakemake_version
from snakemake.settings.types import DeploymentMethod

from tensift.errors import InputError
from tensift.runs import layout, ownership, plan, recipe
from tensift.runs.config import parse_config


@contextmanager
def one_clear_error():
    try:
        yield
    except InputError as error:
        # Snakemake would wrap any exception in a traceback of the Snakefile.
        print(f"error: {error}", file=sys.stderr, flush=True)
        os._exit(1)


with one_clear_error():
    CONFIG = parse_config(config)
DATASETS = CONFIG.datasets
ENVS = layout.WORKFLOW / "envs"
ENV = ENVS / "tensift.yaml"
CAPTIONS = layout.WORKFLOW / "workflow" / "report"
REPORT_TEXTS = [layout.PACKAGE / "report" / "page.html", *CAPTIONS.glob("*/*.rst")]
USES_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
PYTHON = "python" if USES_CONDA else sys.executable
ALL_CORES = 256  # Snakemake lowers this to --cores, or to a profile's max-threads
JOB = "{params.command} 2>{log:q}"
# For each kind, a function from a data set to the results that it makes, relative to its folder.
RESULTS = {}


wildcard_constraints:
    dataset="|".join(map(re.escape, DATASETS)),
    part=r"\d+",


def only(*kinds):
    """A constraint that keeps a rule to the data sets of some kinds."""
    names = [name for name, dataset in DATASETS.items() if dataset.kind in kinds]
    return "|".join(map(re.escape, names)) or "(?!)"


def dataset_of(wildcards):
    return DATASETS[wildcards.get("dataset") or next(iter(DATASETS))]


def at(name):
    """The pattern of a file in a data set's folder."""
    out = plan.short_path(CONFIG.out)
    return str(out / "{dataset}" / name if CONFIG.subfolders else out / name)


def work(name):
    return at(f"{layout.WORK}/{name}")


def log_of(name):
    return at(f"{layout.LOGS}/{name}.log")


def each_part(pattern):
    """An input function that lists a pattern's file for each part of the cells."""
    return lambda wildcards: expand(
        pattern, part=range(plan.parts(dataset_of(wildcards))), allow_missing=True
    )


def share(dataset, wildcards):
    return {"part": int(wildcards.part), "parts": plan.parts(dataset)}


def when(condition, pattern):
    """An input function that asks for a file only for the data sets that meet a condition."""
    return lambda wildcards: [pattern] if condition(dataset_of(wildcards)) else []


def figure_files(names):
    return [f"figures/{name}.{kind}" for name in names for kind in ("png", "pdf")]


def figures_of(analysis, names):
    """Figures as outputs, with captions for `snakemake --report`."""
    category = "{dataset}" if CONFIG.subfolders else analysis
    outputs = []
    for name in names:
        png, pdf = map(at, figure_files([name]))
        caption = str(CAPTIONS / analysis / f"{name}.rst")
        outputs += [report(png, caption=caption, category=category), pdf]
    return outputs


def sized(*, mb=1000, mb_per_mb=0, minutes=10, minutes_per_gb=0, size=None):
    """Memory and run time that follow the input's size, and double with each attempt."""

    def input_mb(wildcards, input):
        return size(dataset_of(wildcards)) if size else input.size_mb

    def mem_mb(wildcards, input, attempt):
        return round(mb + mb_per_mb * input_mb(wildcards, input)) * 2 ** (attempt - 1)

    def runtime(wildcards, input, attempt):
        return round(minutes + minutes_per_gb * input_mb(wildcards, input) / 1000) * 2 ** (attempt - 1)

    return {"mem_mb": mem_mb, "runtime": runtime}


class Job:
    """One script as a job. It gets only its own settings, so only those can make it rerun.

    `settings` are settings classes, or names of single settings. `extra` gives further arguments
    of the script, from the data set and the wildcards. `reads` lists the user's files that the job
    reads, and `uses` any files of the workflow that are not Python.
    """

    def __init__(self, script, label, *settings, extra=None, reads=lambda dataset: [], uses=()):
        self.script, self.label = layout.WORKFLOW / "scripts" / f"{script}.py", label
        self.extra, self.reads, self.uses = extra, reads, tuple(uses)
        self.fields = []
        for own in settings:
            self.fields += [own] if isinstance(own, str) else [field.name for field in fields(own)]

    @property
    def params(self):
        return {"command": self.command, "recipe": self.recipe}

    def name(self, wildcards):
        return "-".join([self.script.stem, *(v for k, v in wildcards.items() if k != "dataset")])

    def arguments(self, wildcards):
        dataset = dataset_of(wildcards)
        values = plan.values_for_jobs(dataset)
        extra = self.extra(dataset, wildcards) if self.extra else {}
        return {"settings": {name: values[name] for name in self.fields}, **extra}

    def instructions(self, wildcards):
        code = recipe.code_digest(self.script, *self.uses)
        return recipe.digest([json.dumps([self.arguments(wildcards), code]).encode()])

    def recipe(self, wildcards):
        return self.instructions(wildcards) + recipe.files_digest(self.reads(dataset_of(wildcards)))

    def triggers(self, wildcards):
        """The user's files, and a file that changes with the settings and the code.

        Snakemake tracks `params` in its working folder. This file stays with the results, so they
        cannot go stale when that record is lost or a run starts from somewhere else.
        """
        dataset = dataset_of(wildcards)
        stamp = plan.short_path(dataset.folder) / layout.WORK / "recipes" / self.name(wildcards)
        if workflow.is_main_process:
            with one_clear_error():
                plan.write_if_changed(stamp, self.instructions(wildcards))
        return [stamp, *plan.declared(self.reads(dataset))]

    def command(self, wildcards, input, output):
        request = {
            "name": self.name(wildcards),
            "label": self.label,
            "folder": str(plan.short_path(dataset_of(wildcards).folder)),
            "input": {name: paths for name, paths in input.items() if name != "triggers"},
            "output": dict(output.items()),
            "params": self.arguments(wildcards),
        }
        words = [PYTHON, layout.WORKFLOW / "workflow" / "launch.py", layout.PACKAGE, self.script]
        return f"{shlex.join(map(str, words))} <<<{shlex.quote(json.dumps(request))}"


def results_of(dataset):
    names = [*RESULTS[dataset.kind](dataset), *plan.common_results(dataset)]
    return [plan.short_path(dataset.folder) / name for name in names]


def summaries(wildcards):
    dataset = dataset_of(wildcards)
    pooled = dataset.kind == "hic" and plan.wants_pooling(dataset)
    return [
        at(layout.SUMMARY),
        *([work("pool_summary.json")] if pooled else []),
        *([work("feature_summary.json")] if pooled and plan.wants_features(dataset) else []),
    ]


def provenance(dataset, wildcards):
    return {
        "used": dataset.alone().as_plain(),
        "captions": str(CAPTIONS / dataset.kind),
        "snakemake_version": snakemake_version,
    }


def allensdk_python(wildcards):
    with one_clear_error():
        return PYTHON if USES_CONDA else plan.allensdk_python()


def targets_of(dataset):
    names = [layout.REPORT, "config.yaml", "versions.txt"]
    return results_of(dataset) + [plan.short_path(dataset.folder) / name for name in names]


def checked_targets():
    """Every result, once it is known that none would replace a file of the user's."""
    if workflow.is_main_process:
        with one_clear_error():
            for dataset in DATASETS.values():
                folder = plan.short_path(dataset.folder)
                ownership.check_outputs(folder, targets_of(dataset), plan.users_files(dataset))
    return [str(target) for dataset in DATASETS.values() for target in targets_of(dataset)]


def take_folders():
    with one_clear_error():
        for dataset in DATASETS.values():
            folder = plan.short_path(dataset.folder)
            ownership.lock(folder)
            ownership.remove_unwanted(folder, targets_of(dataset))
