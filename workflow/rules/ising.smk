# Tables of two-valued columns, which enter the chain of spike trains at the fit.

from tensift.spikes.settings import TableSettings

TABLE_FIGURES = ["hypergraph", "orders", "columns"]
RESULTS["ising"] = lambda dataset: [*HYPERGRAPH_RESULTS, *figure_files(TABLE_FIGURES)]


step = Job("ising_ingest", "Reading the table", TableSettings, reads=plan.sources)


rule ising_ingest:
    input:
        triggers=step.triggers,
    output:
        samples=work("samples.npz"),
        ingest=at("ingest.tsv"),
    log:
        log_of("ising_ingest"),
    wildcard_constraints:
        dataset=only("ising"),
    conda:
        ENV
    threads: 1
    resources:
        **sized(mb_per_mb=60, minutes_per_gb=30, size=plan.source_mb),
    params:
        **step.params,
    shell:
        JOB


step = Job("ising_figures", "Drawing figures")


rule ising_figures:
    input:
        triggers=step.triggers,
        samples=work("samples.npz"),
        fit=work("fit.json"),
    output:
        figures=figures_of("ising", TABLE_FIGURES),
    log:
        log_of("ising_figures"),
    wildcard_constraints:
        dataset=only("ising"),
    conda:
        ENV
    threads: 1
    resources:
        **sized(mb_per_mb=4),
    params:
        **step.params,
    shell:
        JOB
