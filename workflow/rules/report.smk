# The report of one data set, with the config and versions that made it.


step = Job("report", "Writing the report", extra=provenance, uses=REPORT_TEXTS)


rule write_report:
    input:
        triggers=step.triggers,
        summaries=summaries,
        results=lambda wildcards: results_of(dataset_of(wildcards)),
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
    threads: 1
    resources:
        **sized(),
    params:
        **step.params,
    shell:
        JOB
