import numpy as np
import pytest
from networks import as_recording, hyperedges_of, poisson, unconnected

from tensift import preprocess_spikes
from tensift.containers.samples import load_samples, save_samples
from tensift.spikes.sorter_losses import lost_coincidences


def after(train, source, start, stop):
    since = train - source[np.searchsorted(source, train) - 1]
    return (since >= start) & (since < stop)


@pytest.mark.parametrize("fault", ["dead time", "split neurons", "contaminated splits"])
def test_a_fault_of_sorting_gives_a_caution_and_no_hyperedge(fault):
    ising = hyperedges_of(unconnected(fault, 0))
    assert ising.couplings_ == {}
    assert "spike sorting explains" in " ".join(ising.cautions_)


def test_the_loss_is_the_share_of_coincidences_that_went_missing():
    rng = np.random.default_rng(0)
    one, other, apart = (np.sort(poisson(rng, 30, 600)) for _ in range(3))
    kept = one[~after(one, other, 0, 0.0007)], other[~after(other, one, 0, 0.0007)]

    def coincidences(first, second):
        counts = [np.histogram(own, 60_000, (0, 600))[0] for own in (first, second)]
        return counts[0] @ counts[1] / len(first) / len(second)

    lost = lost_coincidences(as_recording([*kept, apart]), np.arange(3), 0.01)
    assert lost[0, 1] == pytest.approx(1 - coincidences(*kept) / coincidences(one, other), rel=0.15)
    assert lost[0, 1] == lost[1, 0]
    assert lost[0, 2] < 0.02


def test_inhibition_is_found_beside_a_dead_time():
    recording = unconnected("dead time", 0, n_units=6)
    trains = [recording.spikes_of(unit) for unit in range(6)]
    trains[1] = trains[1][~after(trains[1], trains[0], 0.001, 0.006)]
    assert {e: w < 0 for e, w in hyperedges_of(as_recording(trains)).couplings_.items()} == {
        (0, 1): True
    }


def test_units_that_avoid_each_other_are_not_taken_for_one_neuron():
    rng = np.random.default_rng(0)
    active = rng.random((4, 60_000)) < 0.15
    active[1] &= ~active[0] | (rng.random(60_000) < 0.35)
    trains = [0.01 * (np.flatnonzero(own) + rng.random(own.sum())) for own in active]
    assert list(hyperedges_of(as_recording(trains)).couplings_) == [(0, 1)]


def test_a_trough_that_is_shallower_than_the_units_own_is_a_coupling():
    rng = np.random.default_rng(0)
    trains = [np.cumsum(0.002 + rng.gamma(2, 0.025, 11_000)) for _ in range(4)]
    is_near = after(trains[1], trains[0] - 0.005, 0, 0.01)
    trains[1] = trains[1][~is_near | (rng.random(len(is_near)) < 0.6)]
    assert list(hyperedges_of(as_recording(trains), 560).couplings_) == [(0, 1)]


def test_losses_are_saved_with_the_samples_and_need_fine_times(tmp_path):
    recording = unconnected("dead time", 0, n_units=4, seconds=100)
    trains = [recording.spikes_of(unit) for unit in range(4)]
    fine, coarse = (
        preprocess_spikes(as_recording(own, np.arange(100), 1))["flash"]
        for own in (trains, [train.round(2) for train in trains])
    )
    save_samples([fine, coarse], tmp_path / "samples.npz")
    loaded = load_samples(tmp_path / "samples.npz")
    assert loaded[0].losses.any()
    assert np.array_equal(loaded[0].losses, fine.losses)
    assert loaded[1].losses is None
