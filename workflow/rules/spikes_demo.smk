# A simulated session with planted hyperedges, and the score of a result against them.


rule demo_spikes:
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
    params:
        job=Job("demo_spikes.py", "Simulating a session"),
    shell:
        RUN_JOB


rule demo_spikes_score:
    input:
        hyperedges=at("hyperedges.tsv"),
        truth=at("simulated/truth.tsv"),
    output:
        score=at("score.tsv"),
    log:
        log_of("demo_spikes_score"),
    wildcard_constraints:
        dataset=only("spikes"),
    group:
        "results"
    conda:
        ENV
    resources:
        **sized(mb_per_mb=4),
    params:
        job=Job("demo_spikes_score.py", "Scoring against the truth"),
    shell:
        RUN_JOB
