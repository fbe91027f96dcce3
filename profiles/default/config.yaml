# Snakemake applies this profile by itself. With it, the same command resumes a killed run.
rerun-incomplete: true
# Tensift locks each result folder in a way that a killed run cannot leave behind.
nolock: true
# The jobs are few, so an integer program would only add start-up time.
scheduler: greedy
