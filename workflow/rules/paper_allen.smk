# The Allen analysis, by the same reader, coding and fit as any session.

step = Job(
    "spikes_download",
    "Downloading the session",
    extra=lambda dataset, wildcards: {"settings": paper.session_settings(PAPER[dataset.name])},
)


rule paper_allen_download:
    input:
        triggers=step.triggers,
    output:
        receipt=work("allen/download.txt"),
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


step = Job(
    "spikes_ingest",
    "Reading the session",
    extra=step.extra,
    reads=lambda dataset: paper.files(PAPER[dataset.name], "allen"),
)


rule paper_allen_ingest:
    input:
        triggers=step.triggers,
        receipt=when(
            lambda dataset: paper.wants_download(PAPER[dataset.name]), work("allen/download.txt")
        ),
    output:
        recording=work("allen/recording.npy"),
        ingest=work("allen/ingest.tsv"),
    log:
        log_of("spikes_ingest"),
    conda:
        ENV
    threads: 1
    resources:
        **sized(mb=8000, minutes=30),
    params:
        **step.params,
    shell:
        JOB


step = Job(
    "paper_allen",
    "Fitting the session",
    "random_state",
    extra=lambda dataset, wildcards: {"analysis": wildcards.analysis},
)


rule paper_allen:
    input:
        triggers=step.triggers,
        recording=work("allen/recording.npy"),
    output:
        samples=work("allen/{analysis}/samples.npz"),
        fit=work("allen/{analysis}/fit.json"),
    log:
        log_of("paper_allen-{analysis}"),
    wildcard_constraints:
        analysis="|".join(paper.ANALYSES),
    conda:
        ENV
    threads: ALL_CORES
    resources:
        **sized(mb=2000, mb_per_mb=6, minutes=30, minutes_per_gb=60),
    params:
        **step.params,
    shell:
        JOB


step = Job(
    "paper_allen_figures",
    "Drawing figures",
    extra=lambda dataset, wildcards: {"stand_in": paper.stand_in(PAPER[dataset.name])},
)


rule paper_allen_figures:
    input:
        triggers=step.triggers,
        samples=[work(f"allen/{analysis}/samples.npz") for analysis in paper.ANALYSES],
        fits=[work(f"allen/{analysis}/fit.json") for analysis in paper.ANALYSES],
    output:
        tables=[at(file) for file in paper.table_files("allen")],
        figures=figures_of("paper", paper.FIGURES["allen"]),
    log:
        log_of("paper_allen_figures"),
    conda:
        ENV
    threads: 1
    resources:
        **sized(mb=2000),
    params:
        **step.params,
    shell:
        JOB
