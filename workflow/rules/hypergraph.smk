# The fit and its tables, for spike trains and binary tables alike.

from tensift.ising.settings import IsingSettings

HYPERGRAPH_RESULTS = ["hyperedges.tsv", "hypergraph.hif.json", "ingest.tsv"]


step = Job("ising_fit", "Finding hyperedges", IsingSettings)


rule ising_fit:
    input:
        triggers=step.triggers,
        samples=work("samples.npz"),
    output:
        fit=work("fit.json"),
    log:
        log_of("ising_fit"),
    conda:
        ENV
    threads: ALL_CORES
    resources:
        **sized(mb=3000, mb_per_mb=20, minutes=60, minutes_per_gb=600),
    params:
        **step.params,
    shell:
        JOB


step = Job("ising_tables", "Writing hyperedges", IsingSettings, extra=coding)


rule ising_tables:
    input:
        triggers=step.triggers,
        samples=work("samples.npz"),
        fit=work("fit.json"),
        ingest=at("ingest.tsv"),
        recording=when(lambda dataset: dataset.kind == "spikes", work("recording.npy")),
    output:
        hyperedges=at("hyperedges.tsv"),
        hif=at("hypergraph.hif.json"),
        summary=at(layout.SUMMARY),
    log:
        log_of("ising_tables"),
    wildcard_constraints:
        dataset=only("spikes", "ising"),
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        **sized(mb_per_mb=2),
    params:
        **step.params,
    shell:
        JOB
