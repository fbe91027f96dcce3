"""Single-cell Hi-C: ingest → preprocess → fit → tables and maps → figures."""

from tensift.zits.settings import ZitsSettings

HIC_FIGURES = ["embedding", "cluster_maps", "denoising", "depth", "convergence"]
RESULTS["hic"] = lambda dataset: ["cells.tsv", *figure_files(HIC_FIGURES)]

job = Job("hic_fit", "Fitting ZITS", ZitsSettings, "batch")


rule hic_fit:
    input:
        triggers=job.triggers,
        contacts=work("contacts.h5"),
        metadata=work("metadata.json"),
    output:
        model=at("model.npz"),
    log:
        log_of("hic_fit"),
    wildcard_constraints:
        dataset=only("hic"),
    conda:
        ENV
    threads: ALL_CORES
    resources:
        **sized(mb_per_mb=3, minutes=20, minutes_per_gb=60),
    params:
        **job.params,
    shell:
        JOB
