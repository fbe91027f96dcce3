# Spike trains: ingest → preprocess, then the fit that they share with tables, and figures.

from tensift.ising.settings import LevelSettings
from tensift.spikes import settings as spikes

NETWORK_FIGURES = ["hypergraph", "coupling_matrix"]
AREA_FIGURES = ["area_map", "area_shares", "stimuli"]
CHECK_FIGURES = ["control", "orders", "rasters"]
RESULTS["spikes"] = lambda dataset: [
    *hypergraph_results(dataset),
    *("units.tsv", "areas.tsv", *figure_files(NETWORK_FIGURES)),
    *["connections.tsv", *figure_files(["connections"])] * plan.wants_connections(dataset),
    *figure_files(AREA_FIGURES + CHECK_FIGURES),
]


include: "spikes_demo.smk"


rule spikes_download:
    output:
        receipt=work("download.txt"),
    log:
        log_of("spikes_download"),
    localrule: True
    conda:
        ENV
    params:
        job=Job("spikes_download.py", "Downloading the session", spikes.ReadSettings),
    shell:
        RUN_JOB


# allensdk needs an old numpy, so it has an environment of its own.
rule spikes_allensdk:
    input:
        receipt=when(plan.wants_download, work("download.txt")),
    output:
        exported=directory(work("allensdk")),
    log:
        log_of("spikes_allensdk"),
    conda:
        ENVS / "allensdk.yaml"
    resources:
        **sized(mb=4000, mb_per_mb=4, minutes=30, size=plan.source_mb),
    params:
        job=Job(
            "spikes_allensdk.py",
            "Exporting with allensdk",
            extra=lambda dataset, wildcards: plan.allensdk_arguments(dataset),
            reads=plan.sources,
            python=plan.allensdk_python,
        ),
    shell:
        RUN_JOB


rule spikes_ingest:
    input:
        receipt=when(plan.wants_download, work("download.txt")),
        exported=when(plan.wants_allensdk, work("allensdk")),
    output:
        recording=work("recording.npy"),
        ingest=at("ingest.tsv"),
    log:
        log_of("spikes_ingest"),
    wildcard_constraints:
        dataset=only("spikes"),
    group:
        "prepare"
    conda:
        ENV
    resources:
        **sized(mb=3000, mb_per_mb=2, minutes_per_gb=10, size=plan.source_mb),
    params:
        job=Job("spikes_ingest.py", "Reading spikes", spikes.ReadSettings, reads=plan.sources),
    shell:
        RUN_JOB


rule spikes_preprocess:
    input:
        recording=work("recording.npy"),
    output:
        samples=work("samples.npz"),
    log:
        log_of("spikes_preprocess"),
    wildcard_constraints:
        dataset=only("spikes"),
    priority: 1  # the fit waits for it
    group:
        "prepare"
    conda:
        ENV
    threads: unless_small_trains(lambda wildcards: 4)
    resources:
        **sized(mb=2000, mb_per_mb=6, minutes_per_gb=20),
    params:
        job=Job("spikes_preprocess.py", "Binning and coding spikes", spikes.PreprocessSettings),
    shell:
        RUN_JOB


rule spikes_connections:
    input:
        recording=work("recording.npy"),
    output:
        found=work("connections.json"),
        table=at("connections.tsv"),
        summary=work("connection_summary.json"),
        figures=figures_of("spikes", ["connections"]),
    log:
        log_of("spikes_connections"),
    conda:
        ENV
    threads: unless_small_trains(lambda wildcards: 4)
    resources:
        **sized(mb=2000, mb_per_mb=1.5, minutes_per_gb=30),
    params:
        job=Job(
            "spikes_connections.py",
            "Finding directed connections",
            spikes.UnitSettings,
            LevelSettings,
        ),
    shell:
        RUN_JOB


rule spikes_figures:
    input:
        recording=work("recording.npy"),
        samples=work("samples.npz"),
        fit=each_part(work("fits/{part}.json")),
        connections=when(plan.wants_connections, work("connections.json")),
    output:
        units=at("units.tsv"),
        areas=at("areas.tsv"),
        figures=figures_of("spikes", NETWORK_FIGURES + AREA_FIGURES),
    log:
        log_of("spikes_figures"),
    wildcard_constraints:
        dataset=only("spikes"),
    group:
        "results"
    conda:
        ENV
    resources:
        **sized(mb=2000, mb_per_mb=2),
    params:
        job=Job("spikes_figures.py", "Drawing figures"),
    shell:
        RUN_JOB


# A figure takes one core, so two jobs share them out.
use rule spikes_figures as spikes_checks with:
    input:
        recording=work("recording.npy"),
        samples=work("samples.npz"),
        fit=each_part(work("fits/{part}.json")),
    output:
        figures=figures_of("spikes", CHECK_FIGURES),
    log:
        log_of("spikes_checks"),
    params:
        job=Job("spikes_figures.py", "Drawing rasters and checks"),
