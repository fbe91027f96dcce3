# The maps of a large study, which are written in parts and then joined.


ruleorder: hic_merge_maps > hic_maps


use rule hic_maps as hic_map_part with:
    output:
        imputed=temp(work("maps/imputed-{part}.scool")),
        denoised=temp(work("maps/denoised-{part}.scool")),
        tally=temp(work("maps/tally-{part}.json")),
    log:
        log_of("hic_maps-{part}"),
    group:
        lambda wildcards: None
    params:
        job=Job("hic_maps.py", "Imputing and denoising", hic.MapSettings, extra=share),


rule hic_merge_maps:
    input:
        imputed_parts=each_part(work("maps/imputed-{part}.scool")),
        denoised_parts=each_part(work("maps/denoised-{part}.scool")),
        tallies=each_part(work("maps/tally-{part}.json")),
    output:
        summary=work("map_summary.json"),
        imputed=at("imputed.scool"),
        denoised=at("denoised.scool"),
    log:
        log_of("hic_merge_maps"),
    wildcard_constraints:
        dataset="|".join(map(re.escape, IN_PARTS)),
    group:
        "results"
    conda:
        ENV
    resources:
        **sized(minutes_per_gb=3),
    params:
        job=Job("hic_merge_maps.py", "Collecting the maps"),
    shell:
        RUN_JOB
