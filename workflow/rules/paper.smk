# Both papers: simulations in shares, and real data → tables → figures and the claims' verdicts.

RESULTS["paper"] = lambda dataset: [
    *figure_files(paper.names(asked(dataset), paper.FIGURES)),
    *paper.all_table_files(asked(dataset)),
    "tables/claims.tsv",
]


include: "paper_common.smk"
include: "paper_allen.smk"


rule paper_ising:
    output:
        rows=work("replicates/ising-{part}.json"),
    log:
        log_of("paper_ising-{part}"),
    conda:
        ENV
    resources:
        **sized(minutes=30),
    params:
        job=Job(
            "paper_ising.py",
            "Simulating regular hypergraphs",
            "quick",
            "random_state",
            **simulation("ising"),
        ),
    shell:
        RUN_JOB


rule paper_network:
    output:
        rows=work("replicates/network-{part}.json"),
    log:
        log_of("paper_network-{part}"),
    conda:
        ENV
    threads: all_cores
    resources:
        **sized(mb=8000, minutes=120),
    params:
        job=Job(
            "paper_network.py",
            "Simulating the network",
            "quick",
            "random_state",
            **simulation("network"),
        ),
    shell:
        RUN_JOB


rule paper_zits:
    output:
        rows=work("replicates/zits-{part}.json"),
    log:
        log_of("paper_zits-{part}"),
    conda:
        ENV
    resources:
        **sized(minutes=30),
    params:
        job=Job(
            "paper_zits.py",
            "Simulating Hi-C tensors",
            "quick",
            "random_state",
            **simulation("zits"),
        ),
    shell:
        RUN_JOB


rule paper_hic:
    output:
        table=at("tables/zits_real.tsv"),
    log:
        log_of("paper_hic"),
    conda:
        ENV
    threads: all_cores
    resources:
        **sized(mb=8000, minutes=60),
    params:
        job=Job(
            "paper_hic.py",
            "Fitting both models to real cells",
            "label_column",
            "random_state",
            extra=lambda dataset, wildcards: paper.hic_arguments(asked(dataset)),
            reads=files_of("hic"),
        ),
    shell:
        RUN_JOB


rule paper_ising_tables:
    input:
        shares=shares_of("ising"),
    output:
        tables=tables_of("ising"),
    log:
        log_of("paper_ising_tables"),
    localrule: True
    conda:
        ENV
    params:
        job=Job("paper_tables.py", "Averaging replicates"),
    shell:
        RUN_JOB


use rule paper_ising_tables as paper_network_tables with:
    input:
        shares=shares_of("network"),
    output:
        tables=tables_of("network"),
    log:
        log_of("paper_network_tables"),


use rule paper_ising_tables as paper_zits_tables with:
    input:
        shares=shares_of("zits"),
    output:
        tables=tables_of("zits"),
    log:
        log_of("paper_zits_tables"),


rule paper_ising_figures:
    input:
        tables=tables_of("ising"),
    output:
        figures=figures_of("paper", paper.FIGURES["ising"]),
    log:
        log_of("paper_ising_figures"),
    conda:
        ENV
    resources:
        **sized(),
    params:
        job=Job("paper_figures.py", "Drawing figures"),
    shell:
        RUN_JOB


use rule paper_ising_figures as paper_network_figures with:
    input:
        tables=tables_of("network"),
    output:
        figures=figures_of("paper", paper.FIGURES["network"]),
    log:
        log_of("paper_network_figures"),


use rule paper_ising_figures as paper_zits_figures with:
    input:
        tables=tables_of("zits"),
    output:
        figures=figures_of("paper", paper.FIGURES["zits"]),
    log:
        log_of("paper_zits_figures"),


use rule paper_ising_figures as paper_hic_figures with:
    input:
        tables=tables_of("hic"),
    output:
        figures=figures_of("paper", paper.FIGURES["hic"]),
    log:
        log_of("paper_hic_figures"),


rule paper_summary:
    input:
        tables=lambda wildcards: [
            at(file) for file in paper.all_table_files(asked(dataset_of(wildcards)))
        ],
    output:
        claims=at("tables/claims.tsv"),
        summary=at(layout.SUMMARY),
    log:
        log_of("paper_summary"),
    wildcard_constraints:
        dataset=only("paper"),
    localrule: True
    conda:
        ENV
    params:
        job=Job(
            "paper_summary.py",
            "Judging the claims",
            "quick",
            extra=lambda dataset, wildcards: paper.summary_arguments(asked(dataset)),
        ),
    shell:
        RUN_JOB
