# The user's table of cells and requests for outputs, checked against the cells before the fit.

from tensift.hic.output_settings import PoolSettings

cell_table = lambda dataset: dataset.files(["cells"])
phasing_track = lambda dataset: dataset.files(["phasing_track"])

step = Job("hic_metadata", "Checking the table of cells", hic.MetadataSettings, reads=cell_table)


rule hic_metadata:
    input:
        triggers=step.triggers,
        contacts=work("contacts.h5"),
    output:
        metadata=work("metadata.json"),
    log:
        log_of("hic_metadata"),
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        **sized(),
    params:
        **step.params,
    shell:
        JOB


step = Job(
    "hic_metadata", "Reading the batches", "cells", "batch", reads=cell_table, name="hic_batches"
)


rule hic_batches:
    input:
        triggers=step.triggers,
        contacts=work("contacts.h5"),
    output:
        metadata=work("batches.json"),
    log:
        log_of("hic_batches"),
    localrule: True
    conda:
        ENV
    threads: 1
    resources:
        **sized(),
    params:
        **step.params,
    shell:
        JOB


step = Job(
    "hic_check",
    "Checking what is asked for",
    MapSettings,
    PoolSettings,
    hic.ReadSettings,
    reads=phasing_track,
)


rule hic_check:
    input:
        triggers=step.triggers,
        contacts=work("contacts.h5"),
    output:
        checked=work("checked"),
    log:
        log_of("hic_check"),
    conda:
        ENV
    threads: 1
    resources:
        **sized(mb=2000),
    params:
        **step.params,
    shell:
        JOB
