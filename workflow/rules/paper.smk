# Both papers: simulations in shares, and real data → tables → figures and the claims' verdicts.

from tensift.paper import plan as paper
from tensift.paper.settings import PaperSettings

PAPER = {
    name: dataset.settings(PaperSettings)
    for name, dataset in DATASETS.items()
    if dataset.kind == "paper"
}
SIMULATIONS = {
    "ising": "Simulating regular hypergraphs",
    "network": "Simulating the network",
    "zits": "Simulating Hi-C tensors",
}
RESULTS["paper"] = lambda dataset: [
    *figure_files(paper.figure_names(PAPER[dataset.name])),
    *paper.all_table_files(PAPER[dataset.name]),
    "tables/claims.tsv",
]


for topic, label in SIMULATIONS.items():
    step = Job(
        f"paper_{topic}",
        label,
        "quick",
        "random_state",
        extra=lambda dataset, wildcards, topic=topic: paper.simulation_arguments(
            PAPER[dataset.name], topic, wildcards.part
        ),
        reads=lambda dataset, topic=topic: paper.files(PAPER[dataset.name], topic),
    )

    rule:
        name:
            f"paper_{topic}"
        input:
            triggers=step.triggers,
        output:
            rows=work(f"replicates/{topic}-{{part}}.json"),
        log:
            log_of(f"paper_{topic}-{{part}}"),
        conda:
            ENV
        threads: ALL_CORES if topic == "network" else 1
        resources:
            **(sized(mb=8000, minutes=120) if topic == "network" else sized(minutes=30)),
        params:
            **step.params,
        shell:
            JOB

    step = Job("paper_tables", "Averaging replicates")

    rule:
        name:
            f"paper_{topic}_tables"
        input:
            triggers=step.triggers,
            shares=lambda wildcards, topic=topic: expand(
                work(f"replicates/{topic}-{{part}}.json"),
                part=range(paper.parts(PAPER[dataset_of(wildcards).name], topic)),
                allow_missing=True,
            ),
        output:
            tables=[at(file) for file in paper.table_files(topic)],
        log:
            log_of(f"paper_{topic}_tables"),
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


step = Job(
    "paper_hic",
    "Fitting both models to real cells",
    "label_column",
    "random_state",
    extra=lambda dataset, wildcards: paper.hic_arguments(PAPER[dataset.name]),
    reads=lambda dataset: paper.files(PAPER[dataset.name], "hic"),
)


rule paper_hic:
    input:
        triggers=step.triggers,
    output:
        table=at("tables/zits_real.tsv"),
    log:
        log_of("paper_hic"),
    conda:
        ENV
    threads: ALL_CORES
    resources:
        **sized(mb=8000, minutes=60),
    params:
        **step.params,
    shell:
        JOB


for topic in [*SIMULATIONS, "hic"]:
    step = Job("paper_figures", "Drawing figures")

    rule:
        name:
            f"paper_{topic}_figures"
        input:
            triggers=step.triggers,
            tables=[at(file) for file in paper.table_files(topic)],
        output:
            figures=figures_of("paper", paper.FIGURES[topic]),
        log:
            log_of(f"paper_{topic}_figures"),
        conda:
            ENV
        threads: 1
        resources:
            **sized(),
        params:
            **step.params,
        shell:
            JOB


include: "paper_allen.smk"


step = Job(
    "paper_summary",
    "Judging the claims",
    "quick",
    extra=lambda dataset, wildcards: paper.summary_arguments(PAPER[dataset.name]),
)


rule paper_summary:
    input:
        triggers=step.triggers,
        tables=lambda wildcards: [
            at(file) for file in paper.all_table_files(PAPER[dataset_of(wildcards).name])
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
    threads: 1
    resources:
        **sized(),
    params:
        **step.params,
    shell:
        JOB
