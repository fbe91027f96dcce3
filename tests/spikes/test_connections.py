from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from networks import (
    CONFOUNDERS,
    as_recording,
    evoked,
    hollow_gaussian,
    known_network,
    matthews,
    network,
    poisson,
    signs_of,
    two_inputs,
    unconnected,
)
from scipy.optimize import minimize

from tensift import InputError, find_connections
from tensift.significance import passing
from tensift.spikes import correlograms
from tensift.spikes.correlograms import Grid, both_ways, forward_counts
from tensift.spikes.directed.kernels import fit_shapes
from tensift.spikes.directed.shapes import shapes_of

GRID = Grid(0.0005)


@given(st.integers(0, 1000))
def test_counts_are_those_of_all_pairs_of_spikes(seed):
    rng = np.random.default_rng(seed)
    recording = as_recording([poisson(rng, rate, 3) for rate in (0.5, 100, 300)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(correlograms, "CHUNK_SPIKES", 256)
        counts = forward_counts(recording, np.arange(3), GRID)
    for pre, post in ((0, 1), (1, 2), (2, 2)):
        first, second = (GRID.ticks(recording.spikes_of(unit)) for unit in (pre, post))
        plain = np.histogram(second - first[:, None], np.arange(-50.5, 51))[0]
        assert both_ways(counts, pre, post).tolist() == plain.tolist()
        assert GRID.correlogram(first, second).tolist() == plain.tolist()


def test_the_fit_is_a_poisson_regression_on_the_best_shape():
    shapes, rng = shapes_of(GRID), np.random.default_rng(0)
    counts = 1.0 * rng.poisson(200 + 100 * shapes.background[2] + 400 * shapes.synapses[8])
    parts = (shapes.synapses.astype(np.float32), *[shapes.central[:0].astype(np.float32)] * 2)
    deviance, shape, height = fit_shapes(counts, shapes.background, np.zeros(3), parts)
    design = np.vstack([shapes.synapses[8], shapes.background])
    plain = minimize(
        lambda b: 2 * np.sum(counts * np.log(counts / (b @ design)) - counts + b @ design),
        [400, 200, 0, 0],
    )
    assert (shape, deviance, height) == pytest.approx((8, plain.fun, plain.x[0]), rel=1e-3)


def test_sign_delay_and_strength_are_recovered_for_quiet_units_too():
    rng = np.random.default_rng(0)
    trains = [np.sort(poisson(rng, rate, 900)) for rate in (0.4, 1, 15, 20, 5)]
    trains[1] = np.r_[trains[1], evoked(rng, trains[0], 0.25, 0.003, 0.0007)]
    since = trains[3] - trains[2][np.searchsorted(trains[2], trains[3]) - 1]
    trains[3] = trains[3][(since < 0.0015) | (since > 0.005)]
    found = find_connections(as_recording(trains)).set_index(["pre", "post"]).sort_index()
    assert list(found.index) == [("0", "1"), ("2", "3")]
    assert found["weight"].tolist() == pytest.approx([0.25, -20 * 0.0035], rel=0.35)
    assert found["lag_ms"].tolist() == pytest.approx([3.5, 2.5], abs=1)


@pytest.mark.parametrize("confounder", CONFOUNDERS)
def test_a_confounder_makes_no_connection(confounder):
    assert find_connections(unconnected(confounder, 0, n_units=8)).empty


@pytest.mark.parametrize(
    ("separate", "joint", "sign"), [(0, 0.5, [1]), (0.1, 0, []), (0.2, -1, [-1])]
)
def test_only_inputs_that_do_not_add_are_a_hyperedge(separate, joint, sign):
    found = find_connections(two_inputs(0, separate, joint))
    assert set(found["post"]) == {"2"}
    assert np.sign(found["weight"][found["pre"] == "0,1"]).tolist() == sign


def test_times_on_a_coarse_clock_show_no_direction():
    recording = unconnected("none", 0, n_units=3)
    assert Grid.of(replace(recording, spike_times=recording.spike_times.round(3))) == Grid(0.001)
    with pytest.raises(InputError, match="finer than 2 ms"):
        find_connections(replace(recording, spike_times=recording.spike_times.round(2)))


def test_the_synapses_of_a_published_network(shared_data):
    recording, truth = known_network(shared_data / "synapses", "hour")
    assert matthews(signs_of(find_connections(recording), 20), truth) >= 0.85


@given(st.lists(st.floats(0, 0.2), min_size=1, max_size=12))
def test_the_false_discovery_rate_is_benjamini_and_hochbergs(p_values):
    from scipy.stats import false_discovery_control

    peer = false_discovery_control(p_values) <= 0.0513
    assert passing(p_values, len(p_values), 0.0513, "fdr").tolist() == peer.tolist()
    assert not (passing(p_values, len(p_values), 0.0513, "fwer") & ~peer).any()


def test_slow_synapses_of_bursting_units_are_told_from_chains():
    recording, truth = network(1, seconds=1800)
    signs = signs_of(find_connections(recording), len(truth))
    assert not np.any((signs != 0) & (signs != truth))
    assert np.sum(signs != truth) <= np.sum(hollow_gaussian(recording) != truth) / 2
