from snakemake.utils import min_version

from tensift.runs.layout import WORKFLOW

min_version("9.27")


# Snakemake merges configs, so the demo's must stay out when the user brings one.
if "datasets" not in config:

    configfile: WORKFLOW / "config" / "config.yaml"


include: "workflow/rules/common.smk"


for kind in sorted({dataset.kind for dataset in DATASETS.values()}):

    include: f"workflow/rules/{kind}.smk"


include: "workflow/rules/report.smk"


report: "workflow/report/workflow.rst"


rule all:
    input:
        checked_targets(),
    default_target: True


onstart:
    take_folders()
