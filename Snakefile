from snakemake.utils import min_version

from tensift.runs.layout import WORKFLOW

min_version("9.27")


# Snakemake merges configs, so the demo's must stay out when the user brings one.
if "datasets" not in config:

    configfile: WORKFLOW / "config" / "config.yaml"


include: "workflow/rules/common.smk"
include: "workflow/rules/cluster.smk"
include: "workflow/rules/jobs.smk"


for kind in sorted({dataset.kind for dataset in DATASETS.values()}):

    include: f"workflow/rules/{kind}.smk"


if any(dataset.kind in ("spikes", "ising") for dataset in DATASETS.values()):

    include: "workflow/rules/hypergraph.smk"


include: "workflow/rules/report.smk"


report: "workflow/report/workflow.rst"


rule all:
    default_target: True
    input:
        checked_targets(),


follow_the_record()


onstart:
    take_folders()
    prepare_cluster()
    warm_up()
    workflow.scheduler.keepgoing |= bool(CONFIG.study)  # a session that fails costs only itself


onsuccess:
    stop_timers()
