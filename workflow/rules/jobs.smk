# How a script becomes a job: its command, its resources, and what makes it rerun.

import json
import shlex
import sys
from dataclasses import fields

from snakemake.settings.types import DeploymentMethod

from tensift.runs import recipe

ENVS = layout.WORKFLOW / "envs"
ENV = ENVS / "tensift.yaml"
USES_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
PYTHON = "python" if USES_CONDA else sys.executable
LAUNCH = layout.WORKFLOW / "workflow" / "launch.py"
ALL_CORES = 256  # Snakemake lowers this to --cores, or to a profile's max-threads
JOB = "{params.command} 2>{log:q}"


def sized(*, mb=1000, mb_per_mb=0, minutes=10, minutes_per_gb=0, size=None):
    """Memory and run time that follow the input's size, and double with each attempt."""

    def input_mb(wildcards, input):
        return size(dataset_of(wildcards)) if size else input.size_mb

    def mem_mb(wildcards, input, attempt):
        return round(mb + mb_per_mb * input_mb(wildcards, input)) * 2 ** (attempt - 1)

    def runtime(wildcards, input, attempt):
        return round(minutes + minutes_per_gb * input_mb(wildcards, input) / 1000) * 2 ** (
            attempt - 1
        )

    return {"mem_mb": mem_mb, "runtime": runtime}


class Job:
    """One script as a job. It gets only its own settings, so only those can make it rerun.

    `settings` are settings classes, or names of single settings. `extra` gives further arguments
    of the script, from the data set and the wildcards. `reads` lists the user's files that the job
    reads, and `uses` any files of the workflow that are not Python.
    """

    def __init__(
        self, script, label, *settings, extra=None, reads=lambda dataset: [], uses=(), name=None
    ):
        self.script, self.label = layout.WORKFLOW / "scripts" / f"{script}.py", label
        self.extra, self.reads, self.uses = extra, reads, tuple(uses)
        self.rule = name or script
        self.fields = []
        for own in settings:
            self.fields += [own] if isinstance(own, str) else [field.name for field in fields(own)]

    @property
    def params(self):
        return {"command": self.command, "recipe": self.recipe}

    def name(self, wildcards):
        return "-".join([self.rule, *(v for k, v in wildcards.items() if k != "dataset")])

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
            "folder": str(plan.short_path(dataset_of(wildcards).folder)),
            "input": {name: paths for name, paths in input.items() if name != "triggers"},
            "output": dict(output.items()),
            "params": self.arguments(wildcards),
        }
        part = int(wildcards.get("part", 0))
        label = f"{self.label}, part {part + 1}" if part else self.label
        words = [PYTHON, LAUNCH, layout.PACKAGE, self.script, label]
        return f"{shlex.join(map(str, words))} <<<{shlex.quote(json.dumps(request))}"
