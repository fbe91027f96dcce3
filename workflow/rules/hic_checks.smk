# The user's table of cells and requests for outputs, checked against the cells before the fit.
# The fit does not depend on them, so it is their priority that puts them first.

cell_table = lambda dataset: dataset.files(["cells"])


rule hic_metadata:
    input:
        contacts=work("contacts.h5"),
    output:
        metadata=work("metadata.json"),
    log:
        log_of("hic_metadata"),
    priority: 1
    group:
        "prepare"
    conda:
        ENV
    resources:
        **sized(mb_per_mb=4),
    params:
        job=Job(
            "hic_metadata.py",
            "Checking the table of cells",
            hic.MetadataSettings,
            reads=cell_table,
        ),
    shell:
        RUN_JOB


# Apart from the other columns, so that only the batches can make the fit rerun.
use rule hic_metadata as hic_batches with:
    output:
        metadata=work("batches.json"),
    log:
        log_of("hic_batches"),
    params:
        job=Job("hic_metadata.py", "Reading the batches", "cells", "batch", reads=cell_table),


rule hic_check:
    input:
        contacts=work("contacts.h5"),
    output:
        checked=work("checked"),
    log:
        log_of("hic_check"),
    priority: 1
    group:
        "prepare"
    conda:
        ENV
    resources:
        **sized(mb=2000),
    params:
        job=Job(
            "hic_check.py",
            "Checking what is asked for",
            hic.MapSettings,
            hic.PoolSettings,
            hic.ReadSettings,
            hic.GeneSettings,
            reads=with_markers,
        ),
    shell:
        RUN_JOB
