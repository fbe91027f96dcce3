# A study with one data set of each kind. Copy it, edit the paths, and `tensift run` it.
out: results/study
datasets:
  cortex:
    kind: hic
    input: data/cortex/
    cells: data/cortex_cells.csv
    batch: donor
    resolution: 1000000
  mouse_1: &mouse
    kind: spikes
    input: data/mouse_1.nwb
    stimulus: [flashes, natural_scenes]
    areas: [VISp, VISl, LGd]
  mouse_2:
    <<: *mouse
    input: data/mouse_2.nwb
  votes:
    kind: ising
    input: data/votes.tsv
    order: 4
