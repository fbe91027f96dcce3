"""Trial tables as labs keep them: onsets, behaviour and counters, and uneven periods."""

import numpy as np
import pandas as pd
import pytest

from tensift import InputError, TensorIsing, preprocess_spikes, read_spikes

RNG = np.random.default_rng(0)
START = 2.0 + 1.5 * np.arange(240)
ONSET = (START + RNG.uniform(0.2, 0.5, 240)).round(4)
ANGLE = RNG.integers(6, size=240)


def recorded(folder, trains, trials=None, **settings):
    units = np.repeat(np.arange(len(trains)), [len(train) for train in trains])
    spikes = pd.DataFrame({"unit_id": units, "time": np.concatenate(trains)})
    spikes.to_parquet(folder / "spikes.parquet")
    if trials is not None:
        pd.DataFrame(trials).to_csv(folder / "trials.csv", index=False)
    return read_spikes(folder, **settings)


def session(folder, columns, **settings):
    """Independent units, which answer each angle with a burst of their own size."""
    rng, trains = np.random.default_rng(1), []
    for tuning in rng.gamma(2, 1, (6, 6)):
        evoked = np.repeat(ONSET + 0.02 * ANGLE, rng.poisson(tuning[ANGLE]))
        trains.append(np.r_[rng.uniform(0, 365, 3000), rng.normal(evoked + 0.06, 0.008)])
    trials = {"start_time": START, "stop_time": START + 1.2} | columns
    return recorded(folder, trains, trials, **settings)


def couplings(samples):
    return TensorIsing().fit(samples).couplings_


@pytest.mark.parametrize("name", ["stimOn_times", "visual_stimulus_time", "Target onset"])
@pytest.mark.parametrize("zero", [0, START], ids=["clock", "trial"])
def test_trials_are_aligned_to_the_onset(tmp_path, name, zero):
    others = {"goCue_times": ONSET + 0.1, "stimOff_times": ONSET + 0.5, "laser_on": ANGLE % 2}
    recording = session(tmp_path, others | {name: ONSET - zero})
    np.testing.assert_allclose(recording.presentations.start, ONSET)
    assert f"aligned to the column {name}." in recording.notes[0]


def test_onsets_may_have_decimal_commas_and_a_unit_of_their_own(tmp_path):
    typed = [f"{time:.1f}".replace(".", ",") for time in 1000 * (ONSET - START)]
    recording = session(tmp_path, {"Stim onset (ms)": typed})
    np.testing.assert_allclose(recording.presentations.start, ONSET)


def test_aligned_trials_give_no_hyperedge(tmp_path):
    columns = {"angle": ANGLE, "stimOn_times": ONSET}
    assert not couplings(preprocess_spikes(session(tmp_path, columns))["trials"])
    assert couplings(preprocess_spikes(session(tmp_path, columns, align="start_time"))["trials"])


def test_align_overrules_and_counts_trials_without_the_event(tmp_path):
    columns = {"stimOn_times": ONSET, "lick": np.where(ANGLE, ONSET + 0.1, np.nan), "n": ANGLE + 9}
    recording = session(tmp_path, columns, align="Lick", duration=0.3)
    np.testing.assert_allclose(recording.presentations.stop, ONSET[ANGLE > 0] + 0.4)
    assert recording.dropped_presentations == {"no time in lick": (ANGLE == 0).sum()}
    for name, message in {"licks": "no column 'licks'", "n": "does not hold times"}.items():
        with pytest.raises(InputError, match=message):
            session(tmp_path, columns, align=name)


def test_behaviour_and_counters_do_not_dissolve_the_conditions(tmp_path):
    rng = np.random.default_rng(2)
    columns = {
        "a": rng.poisson(6, 240),
        "b": np.arange(240) // 6,
        "c": ANGLE,
        "d": rng.random(240) < 0.7,
        "stim_onset": ONSET,
    }
    recording = session(tmp_path, columns)
    assert recording.presentations.condition.tolist() == pd.factorize(ANGLE)[0].tolist()
    assert "Conditions: trials, 6 from c." in recording.notes


@pytest.mark.parametrize("block", [None, 2])
def test_long_and_uneven_periods_are_used_whole(tmp_path, block):
    lengths = np.array([100, 2, 30, 1, 30, 60] + [0.25] * 20)
    stop = np.cumsum(lengths + 1)
    trials = {
        "start_time": stop - lengths,
        "stop_time": stop,
        "stimulus": ["rest"] * 6 + ["f"] * 20,
    }
    trains = np.random.default_rng(0).uniform(0, 260, (3, 2600))
    recording = recorded(tmp_path, trains, trials, block=block)
    samples = preprocess_spikes(recording)
    assert (len(samples["rest"].x), len(samples["f"].x)) == (22_200, 500)
    assert recording.dropped_presentations == ({"shorter than a block": 1} if block else {})


def test_delayed_excitation_gives_no_negative_weight(tmp_path):
    rng = np.random.default_rng(0)
    trains = list(rng.uniform(0, 600, (4, 9000)))
    for source, lag in ((0, 0.003), (2, 0.02)):
        trains[source + 1] = np.r_[trains[source + 1], trains[source][:3000] + lag]
    [samples] = preprocess_spikes(recorded(tmp_path, trains)).values()
    with pytest.warns(UserWarning, match="with a delay"):
        found = couplings(samples)
    assert list(found) == [(0, 1)]
    assert found[0, 1] > 0
