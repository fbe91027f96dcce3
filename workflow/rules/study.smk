# Two or more spike data sets, pooled.

STUDY = CONFIG.study
RESULTS["study"] = lambda dataset: ["areas.tsv", "contrasts.tsv", *figure_files(["area_map"])]
session_reports = {
    name: folder_of(DATASETS[name]) / layout.REPORT for name in STUDY.values["sessions"]
}
study_job = lambda failed: Job(
    "study.py",
    "Pooling the sessions",
    "sessions",
    "level",
    extra=lambda dataset, wildcards: {"failed": failed},
    uses=[layout.PACKAGE / "report" / "page.html", *layout.CAPTIONS.glob("study/*.rst")],
)


rule pool_sessions:
    input:
        reports=[str(report) for report in session_reports.values()],
    output:
        areas=at("areas.tsv"),
        contrasts=at("contrasts.tsv"),
        figures=figures_of("study", ["area_map"]),
        summary=at(layout.SUMMARY),
        report=at(layout.REPORT),
    log:
        log_of("pool_sessions"),
    wildcard_constraints:
        dataset=only("study"),
    localrule: True
    conda:
        ENV
    params:
        job=study_job([]),
    shell:
        RUN_JOB


# Snakemake starts no job that lacks an input, so the sessions that finished are pooled here.
onerror:
    failed = [name for name, report in session_reports.items() if not report.exists()]
    if 0 < len(failed) < len(session_reports):
        run_now(study_job(failed), rules.pool_sessions, STUDY)
