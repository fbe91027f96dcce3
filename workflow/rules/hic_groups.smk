# Pooled maps of clusters or of the user's groups, and what cooltools finds in them.

FEATURE_FIGURES = ["compartments", "insulation"]
FEATURE_RESULTS = [
    "compartments.tsv",
    "insulation.tsv",
    "differences.tsv",
    *figure_files(FEATURE_FIGURES),
]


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
        pooled=at("pooled"),
    output:
        compartments=at("compartments.tsv"),
        insulation=at("insulation.tsv"),
        differences=at("differences.tsv"),
        figures=figures_of("hic", FEATURE_FIGURES),
        summary=work("feature_summary.json"),
    log:
        log_of("hic_features"),
    conda:
        ENVS / "cooltools.yaml"
    resources:
        **sized(mb=4000, mb_per_mb=3, minutes=30, minutes_per_gb=60),
    params:
        job=Job(
            "hic_features.py",
            "Finding compartments and insulation",
            hic.FeatureSettings,
            reads=phasing_track,
        ),
    shell:
        RUN_JOB
