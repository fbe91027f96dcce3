# Pooled maps of clusters or of the user's groups, and what cooltools finds in them.

from tensift.hic.output_settings import FeatureSettings

FEATURE_FIGURES = ["compartments", "insulation"]
FEATURE_RESULTS = [
    "compartments.tsv",
    "insulation.tsv",
    "differences.tsv",
    *figure_files(FEATURE_FIGURES),
]


step = Job(
    "hic_pool", "Pooling maps", hic.ReadSettings, "pool_resolution", "groups", reads=plan.sources
)


rule hic_pool:
    input:
        triggers=step.triggers,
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
    threads: 1
    resources:
        **sized(mb=4000, mb_per_mb=3, minutes=30, minutes_per_gb=60),
    params:
        **step.params,
    shell:
        JOB


step = Job(
    "hic_features", "Finding compartments and insulation", FeatureSettings, reads=phasing_track
)


rule hic_features:
    input:
        triggers=step.triggers,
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
    threads: 1
    resources:
        **sized(mb=4000, mb_per_mb=3, minutes=30, minutes_per_gb=60),
    params:
        **step.params,
    shell:
        JOB
