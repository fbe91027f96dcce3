# Copy this folder to add your cluster's account and partition; see docs/clusters.md.
executor: slurm
jobs: 100
# Memory and run time follow each job's input, and double with each attempt.
retries: 2
keep-going: true
latency-wait: 60
slurm-init-seconds-before-status-checks: 5
seconds-between-status-checks: 5
