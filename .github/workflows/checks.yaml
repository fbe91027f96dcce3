name: checks

on:
  push:
    branches: [main]
  pull_request:

jobs:
  checks:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      # The throw-away Slurm cluster needs root, and git must let root read the runner's checkout.
      - run: sudo git config --system --add safe.directory '*'
      - run: sudo env "PATH=$PATH" bash .ci/run
