# Pooled maps of clusters or of the user's groups, and the structures in them.


rule hic_pool:
    input:
        contacts=work("contacts.h5"),
        model=at("model.npz"),
        metadata=work("metadata.json"),
    output:
        pooled=directory(at("pooled")),
        summary=work("pool_summary.json"),
    log:
        log_of("hic_pool"),
    group:
        "results"
    conda:
        ENV
    resources:
        **sized(mb=4000, mb_per_mb=3, minutes=30, minutes_per_gb=60),
    params:
        job=Job(
            "hic_pool.py",
            "Pooling maps",
            hic.ReadSettings,
            "pool_resolution",
            "groups",
            reads=plan.sources,
        ),
    shell:
        RUN_JOB


rule hic_features:
    input:
        contacts=work("contacts.h5"),
        pooled=at("pooled"),
        differences=at("differences.tsv"),
    output:
        compartments=at("compartments.tsv"),
        insulation=at("insulation.tsv"),
        boundaries=at("boundaries.tsv"),
        loops=at("loops.tsv"),
        figures=figures_of("hic", TRACK_FIGURES),
        summary=work("feature_summary.json"),
    log:
        log_of("hic_features"),
    group:
        "results"
    conda:
        ENV
    resources:
        **sized(mb=4000, mb_per_mb=3, minutes=30, minutes_per_gb=60),
    params:
        job=Job(
            "hic_features.py",
            "Finding compartments, boundaries and loops",
            hic.FeatureSettings,
            "genes",
            reads=annotation,
        ),
    shell:
        RUN_JOB
