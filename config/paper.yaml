# Both papers' experiments: uv run snakemake --cores all --configfile config/paper.yaml
# Parts that need real data are skipped until it is named here. See docs/paper.md.
datasets:
  paper:
    kind: paper
    quick: false
    # data: path/to/folder
    # network: user_friends.dat
    # hic: cells.scool
    # labels: cells.tsv
    # session: 791319847
    # download: true
