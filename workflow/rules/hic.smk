# Single-cell Hi-C: ingest → preprocess → fit → tables, maps and figures.

from tensift.hic import settings as hic
from tensift.zits.settings import ZitsSettings


include: "hic_common.smk"
include: "hic_checks.smk"
include: "hic_biology.smk"
include: "hic_groups.smk"
include: "hic_demo.smk"


rule hic_ingest:
    output:
        contacts=work("ingested/{part}.h5"),
    log:
        log_of("hic_ingest-{part}"),
    conda:
        ENV
    threads: 4
    resources:
        **sized(mb=2000, mb_per_mb=20, minutes_per_gb=20, size=plan.mb_in_a_part),
    params:
        job=Job(
            "hic_ingest.py",
            "Reading contacts",
            hic.ReadSettings,
            "model",
            extra=share,
            reads=lambda dataset: [*plan.sources(dataset), *saved_model(dataset)],
        ),
    shell:
        RUN_JOB


rule hic_preprocess:
    input:
        parts=each_part(work("ingested/{part}.h5")),
    output:
        contacts=work("contacts.h5"),
        set_aside=at("set_aside.tsv"),
        ingest=at("ingest.tsv"),
    log:
        log_of("hic_preprocess"),
    wildcard_constraints:
        dataset=only("hic"),
    group:
        "prepare"
    conda:
        ENV
    resources:
        **sized(mb_per_mb=2.5, minutes_per_gb=2),
    params:
        job=Job(
            "hic_preprocess.py",
            "Choosing bins and cells",
            hic.PreprocessSettings,
            "model",
            reads=saved_model,
        ),
    shell:
        RUN_JOB


rule hic_fit:
    input:
        contacts=work("contacts.h5"),
        metadata=when(lambda dataset: dataset.values["batch"], work("batches.json")),
    output:
        model=at("model.npz"),
    log:
        log_of("hic_fit"),
    conda:
        ENV
    threads: all_cores
    resources:
        **sized(mb=2000, mb_per_mb=3, minutes=20, minutes_per_gb=60),
    params:
        job=Job("hic_fit.py", "Fitting ZITS", ZitsSettings, "batch", "model", reads=saved_model),
    shell:
        RUN_JOB


rule hic_tables:
    input:
        contacts=work("contacts.h5"),
        model=at("model.npz"),
        metadata=work("metadata.json"),
        set_aside=at("set_aside.tsv"),
        ingest=at("ingest.tsv"),
        naming=cluster_names,
    output:
        cells=at("cells.tsv"),
        clusters=at("clusters.scool"),
        h5ad=at("cells.h5ad"),
        summary=at(layout.SUMMARY),
    log:
        log_of("hic_tables"),
    wildcard_constraints:
        dataset=only("hic"),
    priority: 2  # the scores wait for it
    group:
        "results"
    conda:
        ENV
    resources:
        **sized(mb=2000, mb_per_mb=1.5, minutes_per_gb=5),
    params:
        job=Job("hic_tables.py", "Writing cells and clusters", hic.MapSettings, "batch"),
    shell:
        RUN_JOB


rule hic_maps:
    input:
        contacts=work("contacts.h5"),
        model=at("model.npz"),
    output:
        imputed=at("imputed.scool"),
        denoised=at("denoised.scool"),
        summary=work("map_summary.json"),
    log:
        log_of("hic_maps"),
    wildcard_constraints:
        dataset=only("hic"),
    priority: 2  # long jobs first
    group:
        "results"
    conda:
        ENV
    threads: side_by_side
    resources:
        **sized(mb=2000, mb_per_mb=1.5, minutes=30, minutes_per_gb=60),
    params:
        job=Job("hic_maps.py", "Imputing and denoising", hic.MapSettings),
    shell:
        RUN_JOB


rule hic_figures:
    input:
        contacts=work("contacts.h5"),
        model=at("model.npz"),
        metadata=work("metadata.json"),
    output:
        figures=figures_of("hic", HIC_FIGURES),
    log:
        log_of("hic_figures"),
    wildcard_constraints:
        dataset=only("hic"),
    group:
        "results"
    conda:
        ENV
    resources:
        **sized(mb=2000, mb_per_mb=1.5, minutes_per_gb=5),
    params:
        job=Job("hic_figures.py", "Drawing figures", "depth_factor", "batch", "groups"),
    shell:
        RUN_JOB


with one_clear_error():
    IN_PARTS = [name for name, own in DATASETS.items() if own.kind == "hic" and plan.parts(own) > 1]
if IN_PARTS:

    include: "hic_parts.smk"
