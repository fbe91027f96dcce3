# Single-cell Hi-C: ingest → preprocess → fit → tables, maps and figures.

from tensift.hic import settings as hic
from tensift.hic.output_settings import MapSettings
from tensift.zits.settings import ZitsSettings

HIC_FIGURES = ["embedding", "cluster_maps", "denoising", "depth", "convergence"]
RESULTS["hic"] = lambda dataset: [
    *("cells.tsv", "cells.h5ad", "set_aside.tsv", "ingest.tsv", "model.npz"),
    *("clusters.scool", "imputed.scool", "denoised.scool"),
    *figure_files(HIC_FIGURES),
    *(["pooled"] if plan.wants_pooling(dataset) else []),
    *(FEATURE_RESULTS if plan.wants_features(dataset) else []),
]


include: "hic_checks.smk"
include: "hic_groups.smk"
include: "hic_demo.smk"


step = Job("hic_ingest", "Reading contacts", hic.ReadSettings, extra=share, reads=plan.sources)


rule hic_ingest:
    input:
        triggers=step.triggers,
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
        **step.params,
    shell:
        JOB


step = Job("hic_preprocess", "Choosing bins and cells", hic.PreprocessSettings)


rule hic_preprocess:
    input:
        triggers=step.triggers,
        parts=each_part(work("ingested/{part}.h5")),
    output:
        contacts=work("contacts.h5"),
        set_aside=at("set_aside.tsv"),
        ingest=at("ingest.tsv"),
    log:
        log_of("hic_preprocess"),
    wildcard_constraints:
        dataset=only("hic"),
    conda:
        ENV
    threads: 1
    resources:
        **sized(mb_per_mb=2.5, minutes_per_gb=2),
    params:
        **step.params,
    shell:
        JOB


step = Job("hic_fit", "Fitting ZITS", ZitsSettings, "batch")


rule hic_fit:
    input:
        triggers=step.triggers,
        contacts=work("contacts.h5"),
        metadata=when(lambda dataset: dataset.values["batch"], work("batches.json")),
        # The fit waits for these checks, but does not depend on what they check.
        checks=ancient([work("metadata.json"), work("checked")]),
    output:
        model=at("model.npz"),
    log:
        log_of("hic_fit"),
    conda:
        ENV
    threads: ALL_CORES
    resources:
        **sized(mb=2000, mb_per_mb=3, minutes=20, minutes_per_gb=60),
    params:
        **step.params,
    shell:
        JOB


step = Job("hic_tables", "Writing cells and clusters", MapSettings, "batch")


rule hic_tables:
    input:
        triggers=step.triggers,
        contacts=work("contacts.h5"),
        model=at("model.npz"),
        metadata=work("metadata.json"),
        set_aside=at("set_aside.tsv"),
        ingest=at("ingest.tsv"),
    output:
        cells=at("cells.tsv"),
        clusters=at("clusters.scool"),
        h5ad=at("cells.h5ad"),
        summary=at(layout.SUMMARY),
    log:
        log_of("hic_tables"),
    wildcard_constraints:
        dataset=only("hic"),
    conda:
        ENV
    threads: 1
    resources:
        **sized(mb=2000, mb_per_mb=1.5, minutes_per_gb=5),
    params:
        **step.params,
    shell:
        JOB


step = Job("hic_maps", "Imputing and denoising", MapSettings, extra=share)


rule hic_maps:
    input:
        triggers=step.triggers,
        contacts=work("contacts.h5"),
        model=at("model.npz"),
    output:
        imputed=temp(work("maps/imputed-{part}.scool")),
        denoised=temp(work("maps/denoised-{part}.scool")),
    log:
        log_of("hic_maps-{part}"),
    conda:
        ENV
    threads: 4
    resources:
        **sized(mb=2000, mb_per_mb=1.5, minutes=30, minutes_per_gb=60),
    params:
        **step.params,
    shell:
        JOB


step = Job("hic_merge_maps", "Collecting the maps")


rule hic_merge_maps:
    input:
        triggers=step.triggers,
        imputed_parts=each_part(work("maps/imputed-{part}.scool")),
        denoised_parts=each_part(work("maps/denoised-{part}.scool")),
    output:
        imputed=at("imputed.scool"),
        denoised=at("denoised.scool"),
    log:
        log_of("hic_merge_maps"),
    conda:
        ENV
    threads: 1
    resources:
        **sized(minutes_per_gb=3),
    params:
        **step.params,
    shell:
        JOB


step = Job("hic_figures", "Drawing figures", "batch", "groups")


rule hic_figures:
    input:
        triggers=step.triggers,
        contacts=work("contacts.h5"),
        model=at("model.npz"),
        metadata=work("metadata.json"),
    output:
        figures=figures_of("hic", HIC_FIGURES),
    log:
        log_of("hic_figures"),
    wildcard_constraints:
        dataset=only("hic"),
    conda:
        ENV
    threads: 1
    resources:
        **sized(mb=2000, mb_per_mb=1.5, minutes_per_gb=5),
    params:
        **step.params,
    shell:
        JOB
