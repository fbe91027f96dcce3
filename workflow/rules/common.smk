# What the rules share: the checked config, paths, and the results of each data set.

import os
import re
import sys
from contextlib import contextmanager
from dataclasses import asdict

from snakemake import __version__ as snakemake_version

from tensift.errors import InputError
from tensift.runs import layout, ownership, plan
from tensift.runs.config import parse_config
from tensift.spikes.preprocess_settings import PreprocessSettings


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
DATASETS = CONFIG.datasets
CAPTIONS = layout.WORKFLOW / "workflow" / "report"
REPORT_TEXTS = [layout.PACKAGE / "report" / "page.html", *CAPTIONS.glob("*/*.rst")]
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
    return str(OUT / "{dataset}" / name if CONFIG.subfolders else OUT / name)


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


def results_of(dataset):
    names = [*RESULTS[dataset.kind](dataset), *plan.simulation_results(dataset)]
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


def coding(dataset, wildcards):
    """How spikes became rows, for the methods paragraph."""
    is_spikes = dataset.kind == "spikes"
    return {"preprocessing": asdict(dataset.settings(PreprocessSettings)) if is_spikes else None}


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
                folder, inputs = plan.short_path(dataset.folder), plan.users_files(dataset)
                ownership.check_folder(folder, dataset.kind, targets_of(dataset), inputs)
    return [str(target) for dataset in DATASETS.values() for target in targets_of(dataset)]


def take_folders():
    with one_clear_error():
        for dataset in DATASETS.values():
            folder = plan.short_path(dataset.folder)
            ownership.take_folder(folder, dataset.kind, targets_of(dataset))
