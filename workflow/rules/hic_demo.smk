# Simulated cells with planted types, and the score of a result against them.


step = Job("demo_hic", "Simulating cells")


rule demo_hic:
    input:
        triggers=step.triggers,
    output:
        contacts=at(plan.SIMULATED["hic"]),
        truth=at("simulated/truth.tsv"),
    log:
        log_of("demo_hic"),
    wildcard_constraints:
        dataset=only("hic"),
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


step = Job("demo_hic_score", "Scoring against the truth")


rule demo_hic_score:
    input:
        triggers=step.triggers,
        cells=at("cells.tsv"),
        truth=at("simulated/truth.tsv"),
    output:
        score=at("score.tsv"),
    log:
        log_of("demo_hic_score"),
    wildcard_constraints:
        dataset=only("hic"),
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
