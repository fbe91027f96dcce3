# Spike trains: ingest → preprocess, then the fit that they share with tables, and figures.

from tensift.spikes import preprocess_settings
from tensift.spikes import settings as spikes

SPIKE_FIGURES = ["hypergraph", "control", "area_shares", "stimuli", "orders", "rasters"]
RESULTS["spikes"] = lambda dataset: [*HYPERGRAPH_RESULTS, *figure_files(SPIKE_FIGURES)]


include: "spikes_demo.smk"


step = Job("spikes_download", "Downloading the session", spikes.ReadSettings)


rule spikes_download:
    input:
        triggers=step.triggers,
    output:
        receipt=work("download.txt"),
    log:
        log_of("spikes_download"),
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        **sized(minutes=240),
    params:
        **step.params,
    shell:
        JOB


# allensdk needs an old numpy, so this script runs in an environment without Tensift.
rule spikes_allensdk:
    input:
        sources=lambda wildcards: plan.declared(plan.sources(dataset_of(wildcards))),
        receipt=when(plan.wants_download, work("download.txt")),
        script=layout.WORKFLOW / "scripts" / "spikes_allensdk.py",
    output:
        exported=directory(work("allensdk")),
    log:
        log_of("spikes_allensdk"),
    conda:
        ENVS / "allensdk.yaml"
    threads: 1
    resources:
        **sized(mb=4000, mb_per_mb=4, minutes=30, size=plan.source_mb),
    params:
        python=allensdk_python,
        arguments=lambda wildcards: plan.allensdk_arguments(dataset_of(wildcards)),
    shell:
        "{params.python:q} {input.script:q} {params.arguments:q} {output.exported:q} 2>{log:q}"


step = Job("spikes_ingest", "Reading spikes", spikes.ReadSettings, reads=plan.sources)


rule spikes_ingest:
    input:
        triggers=step.triggers,
        receipt=when(plan.wants_download, work("download.txt")),
        exported=when(plan.wants_allensdk, work("allensdk")),
    output:
        recording=work("recording.npy"),
        ingest=at("ingest.tsv"),
    log:
        log_of("spikes_ingest"),
    wildcard_constraints:
        dataset=only("spikes"),
    conda:
        ENV
    threads: 1
    resources:
        **sized(mb=3000, mb_per_mb=2, minutes_per_gb=10, size=plan.source_mb),
    params:
        **step.params,
    shell:
        JOB


step = Job("spikes_preprocess", "Binning and coding spikes", preprocess_settings.PreprocessSettings)


rule spikes_preprocess:
    input:
        triggers=step.triggers,
        recording=work("recording.npy"),
    output:
        samples=work("samples.npz"),
    log:
        log_of("spikes_preprocess"),
    wildcard_constraints:
        dataset=only("spikes"),
    conda:
        ENV
    threads: 4
    resources:
        **sized(mb=2000, mb_per_mb=6, minutes_per_gb=20),
    params:
        **step.params,
    shell:
        JOB


step = Job("spikes_figures", "Drawing figures")


rule spikes_figures:
    input:
        triggers=step.triggers,
        recording=work("recording.npy"),
        samples=work("samples.npz"),
        fit=work("fit.json"),
    output:
        figures=figures_of("spikes", SPIKE_FIGURES),
    log:
        log_of("spikes_figures"),
    wildcard_constraints:
        dataset=only("spikes"),
    conda:
        ENV
    threads: 1
    resources:
        **sized(mb=2000, mb_per_mb=2),
    params:
        **step.params,
    shell:
        JOB
