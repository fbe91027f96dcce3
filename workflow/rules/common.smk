# What the rules share: the checked config, paths, and the results of each data set.

import os
import re
import sys
from contextlib import contextmanager
from dataclasses import asdict

from snakemake import __version__ as snakemake_version

from tensift.errors import InputError
from tensift.runs import layout, plan, record
from tensift.runs.config import parse_config
from tensift.spikes.settings import PreprocessSettings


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
    OUT = plan.out_folder(CONFIG)
DATASETS = CONFIG.with_study()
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


def folder_of(dataset):
    return plan.short_path(dataset.folder)


def at(name):
    """The pattern of a file in a data set's folder."""
    return str(OUT / "{dataset}" / name if CONFIG.subfolders else OUT / name)


def work(name):
    return at(f"{layout.WORK}/{name}")


def log_of(name):
    return at(f"{layout.LOGS}/{name}.log")


def each_part(pattern, parts=plan.parts):
    """An input function that lists a pattern's file for each part of the work."""
    return lambda wildcards: expand(
        pattern, part=range(parts(dataset_of(wildcards))), allow_missing=True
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
        caption = str(layout.CAPTIONS / analysis / (name.split("_{")[0] + ".rst"))
        outputs += [report(png, caption=caption, category=category), pdf]
    return outputs


def results_of(dataset):
    return [*RESULTS[dataset.kind](dataset), *plan.simulation_results(dataset)]


def targets_of(dataset):
    names = [*results_of(dataset), layout.REPORT]
    names += ["config.yaml", "versions.txt"] * (dataset.kind != "study")
    return [folder_of(dataset) / name for name in names]


def summaries(wildcards):
    dataset = dataset_of(wildcards)
    names = [name for *_, name in hic_steps(dataset) if name] if dataset.kind == "hic" else []
    names += plan.further_questions(dataset)
    return [at(layout.SUMMARY), *(work(f"{name}_summary.json") for name in names)]


def provenance(dataset, wildcards):
    return {
        "used": dataset.alone().as_plain(),
        "result_names": results_of(dataset),  # what is installed can change them
        "snakemake_version": snakemake_version,
    }


def coding(dataset, wildcards):
    """How spikes became rows, for the methods paragraph."""
    is_spikes = dataset.kind == "spikes"
    return {"preprocessing": asdict(dataset.settings(PreprocessSettings)) if is_spikes else None}


def checked_targets():
    """Every result, once it is known that none would replace a file of the user's."""
    if workflow.is_main_process:
        with one_clear_error():
            for dataset in DATASETS.values():
                folder, inputs = folder_of(dataset), plan.users_files(dataset)
                record.check_folder(folder, dataset.kind, targets_of(dataset), inputs)
    return [str(target) for dataset in DATASETS.values() for target in targets_of(dataset)]
