# The fit and its tables, for spike trains and binary tables alike.

from tensift.ising.settings import IsingSettings

HYPERGRAPH_RESULTS = ["hyperedges.tsv", "hypergraph.hif.json", "ingest.tsv"]


rule ising_fit:
    input:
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
        job=Job("ising_fit.py", "Finding hyperedges", IsingSettings),
    shell:
        RUN_JOB


rule ising_tables:
    input:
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
    params:
        job=Job("ising_tables.py", "Writing hyperedges", IsingSettings, extra=coding),
    shell:
        RUN_JOB
