# The report of one data set, with the config and versions that made it.

REPORT_TEXTS = [layout.PACKAGE / "report" / "page.html", *layout.CAPTIONS.glob("*/*.rst")]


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
    wildcard_constraints:
        dataset=only("hic", "spikes", "ising", "paper"),
    group:
        with_results
    conda:
        ENV
    resources:
        **sized(),
    params:
        job=Job("report.py", "Writing the report", extra=provenance, uses=REPORT_TEXTS),
    shell:
        RUN_JOB
