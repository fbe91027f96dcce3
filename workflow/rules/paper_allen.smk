# The Allen analysis, by the same reader, coding and fit as any session.


wildcard_constraints:
    analysis="|".join(paper.ANALYSES),


rule paper_allen_download:
    output:
        receipt=work("allen/download.txt"),
    log:
        log_of("paper_allen_download"),
    localrule: True
    conda:
        ENV
    params:
        job=Job("spikes_download.py", "Downloading the session", extra=session),
    shell:
        RUN_JOB


rule paper_allen_ingest:
    input:
        receipt=when(
            lambda dataset: paper.wants_download(asked(dataset)), work("allen/download.txt")
        ),
    output:
        recording=work("allen/recording.npy"),
        ingest=work("allen/ingest.tsv"),
    log:
        log_of("paper_allen_ingest"),
    conda:
        ENV
    resources:
        **sized(mb=8000, minutes=30),
    params:
        job=Job("spikes_ingest.py", "Reading the session", extra=session, reads=files_of("allen")),
    shell:
        RUN_JOB


rule paper_allen:
    input:
        recording=session_of,
    output:
        samples=work("allen/{analysis}/samples.npz"),
        fit=work("allen/{analysis}/fit.json"),
    log:
        log_of("paper_allen-{analysis}"),
    conda:
        ENV
    threads: all_cores
    resources:
        **sized(mb=2000, mb_per_mb=6, minutes=30, minutes_per_gb=60),
    params:
        job=Job(
            "paper_allen.py",
            "Fitting the session",
            "random_state",
            extra=lambda dataset, wildcards: paper.allen_arguments(
                asked(dataset), wildcards.analysis
            ),
            reads=lambda dataset: paper.files(asked(dataset), "flashes"),
        ),
    shell:
        RUN_JOB


rule paper_allen_figures:
    input:
        samples=of_the_analysis("samples.npz"),
        fit=of_the_analysis("fit.json"),
    output:
        tables=[at(f"tables/{name}.tsv") for name in paper.allen_names("{analysis}")],
        figures=figures_of("paper", paper.allen_names("{analysis}")),
    log:
        log_of("paper_allen_figures-{analysis}"),
    conda:
        ENV
    resources:
        **sized(mb=2000),
    params:
        job=Job("paper_allen_figures.py", "Drawing figures", extra=labels),
    shell:
        RUN_JOB


rule paper_allen_checks:
    input:
        samples=of_each_analysis("samples.npz"),
        fits=of_each_analysis("fit.json"),
    output:
        tables=tables_of("allen"),
        figures=figures_of("paper", paper.FIGURES["allen"]),
    log:
        log_of("paper_allen_checks"),
    conda:
        ENV
    resources:
        **sized(mb=2000),
    params:
        job=Job("paper_allen_checks.py", "Drawing the controls", extra=labels),
    shell:
        RUN_JOB
