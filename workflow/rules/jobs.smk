# How a script becomes a job: its command, and what makes it rerun.

import json
import shlex
import subprocess
import sys
import threading
from dataclasses import fields
from functools import partial
from pathlib import Path

from snakemake.io import apply_wildcards
from snakemake.settings.types import DeploymentMethod

from tensift.runs import recipe, record, warm

ENVS = layout.WORKFLOW / "envs"
ENV = ENVS / "tensift.yaml"
USES_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
RUN_JOB = "{params.job} 2>{log:q}"


class Job:
    """A rule's script, and all that it is given. As the rule's `params.job`, it is the command.

    `settings` are settings classes, or names of single settings. `extra` gives further arguments
    of the script, from the data set and the wildcards. `reads` lists the user's files that the job
    reads, and `uses` any files of the workflow that are not Python. `python` gives an interpreter
    other than Snakemake's, for a run without conda.
    """

    def __init__(self, script, label, *settings, extra=None, reads=None, uses=(), python=None):
        self.script, self.label = layout.WORKFLOW / "scripts" / script, label
        self.extra, self.uses, self.python = extra, uses, python
        self.reads = reads or (lambda dataset: [])
        self.fields = []
        for own in settings:
            self.fields += [own] if isinstance(own, str) else [field.name for field in fields(own)]

    def interpreter(self):
        return "python" if USES_CONDA else self.python() if self.python else sys.executable

    def recipe(self, wildcards):
        dataset = dataset_of(wildcards)
        values = plan.values_for_jobs(dataset)
        extra = self.extra(dataset, wildcards) if self.extra else {}
        if USES_CONDA or self.python:  # another environment is known only by its description
            libraries = [self.interpreter(), recipe.code_digest(*sorted(ENVS.glob("*.yaml")))]
        else:
            libraries = recipe.library_versions(self.script)
        return {
            "script": self.script.name,
            "arguments": {"settings": {name: values[name] for name in self.fields}, **extra},
            "files": plan.watched(self.reads(dataset)),
            "code": recipe.code_digest(self.script, *self.uses),
            "libraries": libraries,
        }

    def __call__(self, wildcards, input, output):
        request = {
            "folder": str(folder_of(dataset_of(wildcards))),
            "input": {name: paths for name, paths in input.items() if name != "users_files"},
            "output": dict(output.items()),
            "recipe": self.recipe(wildcards),
        }
        part = int(wildcards.get("part", 0))
        label = f"{self.label}, part {part + 1}" if part else self.label
        words = [self.interpreter(), layout.LAUNCH, layout.PACKAGE, self.script, label]
        return f"{shlex.join(map(str, words))} <<<{shlex.quote(json.dumps(request))}"


def users_files(rule, wildcards):
    """The user's files that a job reads. If its results' record is outdated, the job is forced.

    Snakemake is left to rerun what follows a job, and to make what is missing.
    """
    job, dataset = rule.params.job, dataset_of(wildcards)
    node()  # the first moment at which the executor is known, and before any job's threads are
    with one_clear_error():
        files = plan.declared(job.reads(dataset))
        if not workflow.is_main_process:
            return files
        wanted = job.recipe(wildcards)
        for missing in (str(file) for file in files if not file.exists()):
            # Without this, Snakemake would pass over the job, and take its old results as given.
            if not any(other.is_producer(missing) for other in workflow.rules):
                plan.check_inputs(dataset)
            wanted.pop("files", None)  # a rule makes it, perhaps as a temporary file
    outputs = [apply_wildcards(output, dict(wildcards.items())) for output in rule.output]
    if not all(record.is_current(folder_of(dataset), Path(output), wanted) for output in outputs):
        workflow.dag.forcefiles.update(outputs)
    return files


def run_now(job, rule, dataset):
    """Make a rule's outputs with another job, outside Snakemake's plan."""
    wildcards = {"dataset": dataset.name}

    def filled(paths):
        return (
            list(map(filled, paths))
            if isinstance(paths, list)
            else apply_wildcards(paths, wildcards)
        )

    command = job(wildcards, {}, {name: filled(paths) for name, paths in rule.output.items()})
    log = Path(filled(rule.log[0]))
    log.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["bash", "-c", f"{command} 2>{shlex.quote(str(log))}"])


def follow_the_record():
    for own in workflow.rules:
        if isinstance(own.params.get("job"), Job):
            own.set_input(users_files=partial(users_files, own))


def take_folders():
    jobs = (job for job in workflow.dag.needrun_jobs() if job.rule.params.get("job"))
    with one_clear_error():
        for dataset in {dataset_of(job.wildcards) for job in jobs}:
            record.take_folder(folder_of(dataset), dataset.kind, targets_of(dataset))


def warm_up():
    if workflow.local_exec and not USES_CONDA:
        warm.start()
    else:  # the command may have started a server, but a cluster's job must stay in its allocation
        os.environ.pop(warm.ADDRESS, None)


def stop_timers():
    """Those of Snakemake's limit on the rate of jobs, which would hold up its exit for a second."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()
