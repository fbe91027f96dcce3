# Tables of two-valued columns, which enter the chain of spike trains at the fit.

from tensift.hypergraph.settings import TableSettings

TABLE_FIGURES = ["hypergraph", "orders", "columns"]
RESULTS["ising"] = lambda dataset: [
    *hypergraph_results(dataset),
    "dropped_rows.tsv",
    *figure_files(TABLE_FIGURES),
]


rule ising_ingest:
    output:
        samples=work("samples.npz"),
        ingest=at("ingest.tsv"),
        dropped=at("dropped_rows.tsv"),
    log:
        log_of("ising_ingest"),
    wildcard_constraints:
        dataset=only("ising"),
    conda:
        ENV
    resources:
        **sized(mb_per_mb=60, minutes_per_gb=30, size=plan.source_mb),
    params:
        job=Job("ising_ingest.py", "Reading the table", TableSettings, reads=plan.sources),
    shell:
        RUN_JOB


rule ising_figures:
    input:
        samples=work("samples.npz"),
        fit=each_part(work("fits/{part}.json")),
    output:
        figures=figures_of("ising", TABLE_FIGURES),
    log:
        log_of("ising_figures"),
    wildcard_constraints:
        dataset=only("ising"),
    group:
        "results"
    conda:
        ENV
    resources:
        **sized(mb_per_mb=4),
    params:
        job=Job("ising_figures.py", "Drawing figures"),
    shell:
        RUN_JOB
