# Simulated cells with planted types, and the score of a result against them.


rule demo_hic:
    output:
        contacts=at(plan.SIMULATED["hic"]),
        truth=at("simulated/truth.tsv"),
        genes=at("simulated/genes.tsv"),
        markers=at("simulated/markers.tsv"),
    log:
        log_of("demo_hic"),
    wildcard_constraints:
        dataset=only("hic"),
    localrule: True
    conda:
        ENV
    params:
        job=Job("demo_hic.py", "Simulating cells"),
    shell:
        RUN_JOB


rule demo_hic_score:
    input:
        cells=at("cells.tsv"),
        truth=at("simulated/truth.tsv"),
    output:
        score=at("score.tsv"),
    log:
        log_of("demo_hic_score"),
    wildcard_constraints:
        dataset=only("hic"),
    group:
        "results"
    conda:
        ENV
    resources:
        **sized(mb_per_mb=4),
    params:
        job=Job("demo_hic_score.py", "Scoring against the truth"),
    shell:
        RUN_JOB
