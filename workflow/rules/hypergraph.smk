# The fit and its tables, for spike trains and binary tables alike.

from tensift.hypergraph.settings import ContrastSettings
from tensift.ising.settings import IsingSettings

hypergraph_results = lambda dataset: [
    *("hyperedges.tsv", "hypergraph.hif.json", "ingest.tsv"),
    *["contrasts.tsv", *figure_files(["contrast"])] * plan.wants_contrast(dataset),
]


rule ising_fit:
    input:
        samples=work("samples.npz"),
    output:
        fit=work("fits/{part}.json"),
    log:
        log_of("ising_fit-{part}"),
    priority: 1  # long jobs first
    conda:
        ENV
    threads: unless_small_trains(all_cores)
    resources:
        **sized(mb=3000, mb_per_mb=20, minutes=60, minutes_per_gb=600),
    params:
        job=Job("ising_fit.py", "Finding hyperedges", IsingSettings, extra=share),
    shell:
        RUN_JOB


rule ising_tables:
    input:
        samples=work("samples.npz"),
        fit=each_part(work("fits/{part}.json")),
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
    group:
        "results"
    conda:
        ENV
    resources:
        **sized(mb_per_mb=4),
    params:
        job=Job("ising_tables.py", "Writing hyperedges", IsingSettings, extra=coding),
    shell:
        RUN_JOB


rule ising_contrast:
    input:
        samples=when(lambda dataset: dataset.kind == "ising", work("samples.npz")),
        recording=when(lambda dataset: dataset.kind == "spikes", work("recording.npy")),
    output:
        table=at("contrasts.tsv"),
        summary=work("contrast_summary.json"),
        figures=figures_of("spikes", ["contrast"]),
    log:
        log_of("ising_contrast"),
    wildcard_constraints:
        dataset=only("spikes", "ising"),
    priority: 2  # so that an unknown group is refused before the fit
    conda:
        ENV
    threads: all_cores
    resources:
        **sized(mb=4000, mb_per_mb=10, minutes=60, minutes_per_gb=600),
    params:
        job=Job(
            "ising_contrast.py",
            "Comparing the groups",
            IsingSettings,
            ContrastSettings,
            extra=coding,
        ),
    shell:
        RUN_JOB
