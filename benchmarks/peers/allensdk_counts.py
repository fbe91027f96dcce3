"""Count a session's spikes with allensdk: allensdk_counts.py SESSION STIMULUS..."""

import sys

import numpy as np
from allensdk.brain_observatory.ecephys.ecephys_session import EcephysSession

session = EcephysSession.from_nwb_path(sys.argv[1])
for name in sys.argv[2:]:
    shown = session.get_stimulus_table(name).index.values
    edges = np.linspace(0, 0.25, 26)
    counts = session.presentationwise_spike_counts(edges, shown, session.units.index.values)
    print(counts.shape, counts.values.sum())
