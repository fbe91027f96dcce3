# The report of one data set, with the config and versions that made it.

from snakemake import __version__ as snakemake_version

REPORT_TEXTS = [layout.PACKAGE / "report" / "page.html", *layout.CAPTIONS.glob("*/*.rst")]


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
        "result_names": results_of(dataset),  # what is installed can change them
        "snakemake_version": snakemake_version,
    }


rule write_report:
    input:
        summaries=summaries,
        results=lambda wildcards: [at(name) for name in results_of(dataset_of(wildcards))],
        checked=when(lambda dataset: dataset.kind == "hic", work("checked")),
        score=when(plan.is_simulated, at("score.tsv")),
    output:
        report=at(layout.REPORT),
        config=at("config.yaml"),
        versions=at("versions.txt"),
    log:
        log_of("report"),
    localrule: True
    conda:
        ENV
    params:
        job=Job("report.py", "Writing the report", extra=provenance, uses=REPORT_TEXTS),
    shell:
        RUN_JOB
