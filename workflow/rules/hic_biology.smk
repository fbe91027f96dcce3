# From clusters to biology: the cells' scores, marker genes, names, and tested differences.


rule hic_scores:
    input:
        contacts=work("contacts.h5"),
        model=at("model.npz"),
        cells=at("cells.h5ad"),
    output:
        scores=at("compartments.h5ad"),
    log:
        log_of("hic_scores"),
    priority: 2  # long jobs first
    group:
        "results"
    conda:
        ENV
    threads: side_by_side
    resources:
        **sized(mb=2000, mb_per_mb=1.5, minutes=20, minutes_per_gb=60),
    params:
        job=Job("hic_scores.py", "Scoring compartments", "phasing_track", "genes", reads=annotation),
    shell:
        RUN_JOB


rule hic_gene_scores:
    input:
        contacts=work("contacts.h5"),
        model=at("model.npz"),
        compartments=at("compartments.h5ad"),
    output:
        scores=at("genes.h5ad"),
    log:
        log_of("hic_gene_scores"),
    group:
        "results"
    conda:
        ENV
    resources:
        **sized(mb=2000, mb_per_mb=1.5, minutes_per_gb=5),
    params:
        job=Job("hic_gene_scores.py", "Scoring genes", "phasing_track", "genes", reads=annotation),
    shell:
        RUN_JOB


rule hic_markers:
    input:
        contacts=work("contacts.h5"),
        model=at("model.npz"),
    output:
        table=at("markers.tsv"),
        naming=work("naming.json"),
        figures=figures_of("hic", ["markers"]),
        summary=work("marker_summary.json"),
    log:
        log_of("hic_markers"),
    group:
        "results"
    conda:
        ENV
    resources:
        **sized(mb=2000, mb_per_mb=1.5, minutes=20, minutes_per_gb=60),
    params:
        job=Job(
            "hic_markers.py",
            "Finding marker genes",
            hic.GeneSettings,
            "phasing_track",
            reads=with_markers,
        ),
    shell:
        RUN_JOB


rule hic_differences:
    input:
        contacts=work("contacts.h5"),
        model=at("model.npz"),
        metadata=work("metadata.json"),
        naming=cluster_names,
    output:
        table=at("differences.tsv"),
        figures=figures_of("hic", ["locus"]),
        summary=work("difference_summary.json"),
    log:
        log_of("hic_differences"),
    priority: 1
    group:
        "results"
    conda:
        ENV
    resources:
        **sized(mb=2000, mb_per_mb=1.5, minutes=20, minutes_per_gb=60),
    params:
        job=Job(
            "hic_differences.py",
            "Testing differences",
            "groups",
            "contrast",
            "sample",
            "phasing_track",
            "insulation_window",
            "genes",
            reads=annotation,
        ),
    shell:
        RUN_JOB
