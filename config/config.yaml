# The demo. Both inputs are simulated, in the real formats, with planted structure.
# README.md in this folder says how to write a config for your own data.
out: results
datasets:
  demo_hic:
    kind: hic
    simulate: true
  demo_spikes:
    kind: spikes
    simulate: true
