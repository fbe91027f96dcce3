# A simulated session with planted hyperedges, and the score of a result against them.


step = Job("demo_spikes", "Simulating a session")


rule demo_spikes:
    input:
        triggers=step.triggers,
    output:
        session=at(plan.SIMULATED["spikes"]),
        truth=at("simulated/truth.tsv"),
    log:
        log_of("demo_spikes"),
    wildcard_constraints:
        dataset=only("spikes"),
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


step = Job("demo_spikes_score", "Scoring against the truth")


rule demo_spikes_score:
    input:
        triggers=step.triggers,
        hyperedges=at("hyperedges.tsv"),
        truth=at("simulated/truth.tsv"),
    output:
        score=at("score.tsv"),
    log:
        log_of("demo_spikes_score"),
    wildcard_constraints:
        dataset=only("spikes"),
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
