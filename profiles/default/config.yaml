# Snakemake applies this profile by itself. With it, the same command resumes a killed run.
rerun-incomplete: true
# Snakemake keeps its lock and its notes on params and checksums in the working folder, so they know
# nothing of runs from elsewhere. Each result folder has its own: see workflow/rules/jobs.smk.
nolock: true
rerun-triggers: mtime
max-checksum-file-size: 0B
# The jobs are few, so an integer program would only add start-up time.
scheduler: greedy
