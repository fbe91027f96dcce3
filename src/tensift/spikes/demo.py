"""A small simulated session with planted hyperedges, and the score of a result against them.

Every unit answers a stimulus with a volley of waves 10 ms apart, and either joins a wave with a
spike or skips it. The choices of a planted hyperedge's units follow an Ising model with that one
coupling, so the units of a triple are independent two by two. All other choices, and the background
spikes, are independent. In a rest after the stimuli, a few units also drive or inhibit others.
"""

from pathlib import Path

import numpy as np

from tensift.hypergraph.outputs import join_names
from tensift.results import write_table
from tensift.spikes.allen_layout import FIRST_UNIT_ID, write_session

AREAS = {"VISp": 7, "VISl": 5, "CA1": 5, "DG": 3, "LGd": 4, "LP": 3}
N_UNITS = sum(AREAS.values())
POOR_UNITS = [6, 19]  # these fail the quality filters
PLANTED = {
    "drifting_gratings": {
        (0, 20): 0.8,
        (2, 8): 0.8,
        (12, 17): -0.8,
        (1, 7, 21): 1.2,
        (3, 9, 24): 1.2,
    },
    "flashes": {(0, 20): 0.8, (4, 22): -0.8, (13, 15): 0.8, (5, 10, 25): 1.2},
}
# Each stimulus's parameter, its values, its repeats, and a presentation's seconds.
DESIGN = {
    "drifting_gratings": ("orientation", (0.0, 45.0, 90.0, 135.0), 40, 0.5),
    "flashes": ("color", ("-1.0", "1.0"), 160, 0.25),
}
WAVES_S = np.arange(0.055, 0.15, 0.01)  # from the start of each cycle
CYCLE_S, JITTER_S, PAUSE_S = 0.25, 0.0015, 0.25
BACKGROUND_HZ = (1.0, 4.0)
REST_S, REST_HZ, DELAY_S = 240.0, 15.0, 0.002
EXCITED, INHIBITED, JOINT = (23, 11), (14, 16), (18, 26, 2)  # inputs, and then their target


def simulate_session(session: Path, truth: Path, seed: int = 0) -> None:
    rng = np.random.default_rng(seed)
    stimuli, evoked, clock = {}, [], 1.0
    for name, (parameter, values, repeats, duration) in DESIGN.items():
        shown = np.concatenate([rng.permutation(len(values)) for _ in range(repeats)])
        start = clock + (duration + PAUSE_S) * np.arange(len(shown))
        stimuli[name] = {
            "start_time": start,
            "stop_time": start + duration,
            parameter: np.array(values)[shown],
        }
        evoked.append(_evoked_spikes(start, shown, duration, PLANTED[name], rng))
        clock = start[-1] + duration + 1
    evoked.append(_connected_spikes(clock, rng))
    clock += REST_S
    trains = [
        np.sort(np.concatenate([rng.uniform(0, clock, rng.poisson(rate * clock)), *own]))
        for rate, *own in zip(rng.uniform(*BACKGROUND_HZ, N_UNITS), *evoked, strict=True)
    ]
    areas = np.repeat(list(AREAS), list(AREAS.values()))
    units = {
        "location": areas,
        "probe": np.where(np.strings.startswith(areas, "VIS"), "probeA", "probeB"),
        "isi_violations": np.where(np.isin(np.arange(N_UNITS), POOR_UNITS), 0.9, 0.05),
    }
    write_session(session, trains, units, stimuli)
    _write_truth(truth)


def _evoked_spikes(
    start: np.ndarray,
    shown: np.ndarray,
    duration: float,
    planted: dict[tuple[int, ...], float],
    rng: np.random.Generator,
) -> list[np.ndarray]:
    waves = start[:, None] + np.add.outer(np.arange(0, duration, CYCLE_S), WAVES_S).ravel()
    tuning = rng.uniform(0.2, 0.8, (N_UNITS, shown.max() + 1))
    tuning[[unit for edge in planted for unit in edge]] = 0.5
    joins = np.where(rng.random((N_UNITS, *waves.shape)) < tuning[:, shown, None], 1, -1)
    for (*others, last), weight in planted.items():
        product = np.where(rng.random(waves.shape) < 1 / (1 + np.exp(-2 * weight)), 1, -1)
        joins[last] = product * joins[others].prod(axis=0)
    return [rng.normal(waves[joined > 0], JITTER_S) for joined in joins]


def _connected_spikes(start: float, rng: np.random.Generator) -> list[np.ndarray]:
    trains = [
        np.sort(start + rng.uniform(0, REST_S, rng.poisson(REST_HZ * REST_S)))
        for _ in range(N_UNITS)
    ]

    def since(pre: int, post: int) -> np.ndarray:
        return abs(trains[post] - trains[pre][np.searchsorted(trains[pre], trains[post]) - 1])

    def excite(post: int, times: np.ndarray, chance: float) -> None:
        times = times[rng.random(len(times)) < chance]
        trains[post] = np.r_[trains[post], times + DELAY_S + rng.exponential(0.001, len(times))]

    one, other, target = JOINT
    for earlier, later in ((one, other), (other, one)):
        excite(target, trains[later][since(earlier, later) < 0.004], 0.9)
    excite(EXCITED[1], trains[EXCITED[0]], 0.15)
    trains[INHIBITED[1]] = trains[INHIBITED[1]][abs(since(*INHIBITED) - 2 * DELAY_S) > DELAY_S]
    return trains


def _write_truth(path: Path) -> None:
    rows = [(name, *edge) for name, edges in PLANTED.items() for edge in edges.items()]
    columns: dict[str, list[object]] = {
        "stimulus": [name for name, _, _ in rows],
        "order": [len(edge) for _, edge, _ in rows],
        "nodes": [join_names(str(FIRST_UNIT_ID + unit) for unit in edge) for _, edge, _ in rows],
        "sign": [int(np.sign(weight)) for _, _, weight in rows],
    }
    write_table(path, columns)


def score(found: list[dict[str, str]], truth: list[dict[str, str]]) -> dict[str, float]:
    """Compare rows of hyperedges.tsv with the planted ones. A wrong sign counts as false."""

    def signed(rows: list[dict[str, str]], column: str) -> set[tuple[object, ...]]:
        return {
            (row["stimulus"], frozenset(row["nodes"].split(",")), float(row[column]) > 0)
            for row in rows
        }

    reported, planted = signed(found, "weight"), signed(truth, "sign")
    return {
        "planted hyperedges": len(planted),
        "recovered with the right sign": len(reported & planted),
        "false hyperedges": len(reported - planted),
    }
