# What a job asks of a cluster, and which short rules wait in its queue together.

from functools import cache
from pathlib import Path

from tensift.runs import slurm

CLUSTER_CORES = 8  # more would mostly lengthen the wait
MOST_HELD_MB, MB_PER_MODEL_MB = 1500, 15
MOST_IN_GROUP = 13  # rules, which share their group's limit of time


def uses_slurm():
    return (
        workflow.is_main_process
        and workflow.non_local_exec
        and workflow.executor_plugin.name == "slurm"
    )


@cache
def node():
    """The partition's largest node, if known. Snakemake then keeps each job and group within it."""
    defaults = workflow.resource_settings.default_resources
    named = defaults.get("slurm_partition").raw if defaults else None
    if not uses_slurm() or not (found := slurm.partition(named and str(named).strip("'\""))):
        return None
    if any(
        "slurm_partition" in own for own in workflow.resource_settings.overwrite_resources.values()
    ):
        return None  # the user knows better than one partition's limits
    for name, most in (("_cores", found.cpus), ("mem_mb", found.mem_mb)):
        workflow.global_resources[name] = min(
            workflow.global_resources.get(name).value or most, most
        )
    return found


def all_cores(wildcards):
    return 256 if workflow.local_exec else CLUSTER_CORES  # Snakemake lowers either to --cores


def side_by_side(wildcards):
    """Threads for a job that has others beside it. Two jobs use two cores better than one does."""
    return min(max((workflow.cores if workflow.local_exec else CLUSTER_CORES) // 2, 1), 4)


def unless_small_trains(threads):
    """A small recording's fit and its connections run side by side."""

    def chosen(wildcards):
        is_small = workflow.local_exec and plan.has_small_trains(dataset_of(wildcards))
        return side_by_side(wildcards) if is_small else threads(wildcards)

    return chosen


def megabytes(paths):
    return sum(Path(path).stat().st_size for path in paths if Path(path).exists()) / 1e6


def sized(*, mb=1000, mb_per_mb=0, minutes=10, minutes_per_gb=0, size=None):
    """Memory and run time that follow the input's size, and double with each attempt."""

    def input_mb(wildcards, input):
        dataset = dataset_of(wildcards)
        if size:
            return size(dataset)
        # What another rule of the group has yet to make is taken to be as large as the source.
        is_whole = dataset.kind == "paper" or all(Path(path).exists() for path in input)
        return max(megabytes(input), 0 if is_whole else plan.source_mb(dataset))

    def mem_mb(wildcards, input, attempt):
        # Pixels pass through memory in blocks, but a model's maps are held, and expand.
        is_hic = dataset_of(wildcards).kind == "hic" and not size
        held = min(input_mb(wildcards, input), MOST_HELD_MB if is_hic else 1e9)
        model = megabytes(path for name, path in input.items() if name == "model")
        wanted = round(mb + mb_per_mb * held + MB_PER_MODEL_MB * model) * 2 ** (attempt - 1)
        return min(wanted, node().mem_mb) if node() else wanted

    def runtime(wildcards, input, attempt, rulename):
        wanted = (minutes + minutes_per_gb * input_mb(wildcards, input) / 1000) * 2 ** (attempt - 1)
        group = workflow.get_rule(rulename).expand_group(wildcards)
        limit = node().minutes / (MOST_IN_GROUP if group else 1) if node() else wanted
        return max(int(min(wanted, limit)), 1)

    return {"mem_mb": mem_mb, "runtime": runtime}


def with_results(wildcards):
    """The group of all that follows a fit. The papers have no fit."""
    return None if dataset_of(wildcards).kind == "paper" else "results"


def prepare_cluster():
    if uses_slurm() and not slurm.has_accounting():
        workflow.executor_settings.status_command = "squeue"
