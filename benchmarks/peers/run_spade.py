"""Run elephant's SPADE on binned spikes, and print its patterns and CPU time as JSON."""

import contextlib
import io
import json
import sys
import time

import neo
import numpy as np
import quantities as pq
from elephant.spade import spade

counts, surrogates = np.load(sys.argv[1]), int(sys.argv[2])
np.random.seed(0)  # noqa: NPY002 - elephant draws from the global generator
# Trials are set apart, so that dithering moves no spike into the next one.
active = np.pad(counts > 0, ((0, 0), (3, 3), (0, 0))).reshape(-1, counts.shape[2])
trains = [
    neo.SpikeTrain((np.flatnonzero(unit) * 10.0 + 5) * pq.ms, t_stop=len(unit) * 10 * pq.ms)
    for unit in active.T
]
started = time.process_time()
with contextlib.redirect_stdout(io.StringIO()):
    result = spade(
        trains,
        bin_size=10 * pq.ms,
        winlen=1,
        min_occ=3,
        n_surr=surrogates,
        dither=15 * pq.ms,
        alpha=0.05,
        psr_param=[0, 1, 0],
        output_format="patterns",
    )
patterns = [sorted(map(int, pattern["neurons"])) for pattern in result["patterns"]]
print(json.dumps({"patterns": patterns, "cpu_s": time.process_time() - started}))
