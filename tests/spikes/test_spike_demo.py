from networks import fit_samples

from tensift import read_spikes
from tensift.hypergraph.outputs import write_hyperedges
from tensift.ising.settings import IsingSettings
from tensift.results import read_own_table
from tensift.spikes import demo
from tensift.spikes.preprocess import preprocess
from tensift.spikes.settings import PreprocessSettings


def test_the_defaults_recover_what_was_planted(tmp_path):
    demo.simulate_session(tmp_path / "session.nwb", tmp_path / "truth.tsv")
    samples = preprocess(read_spikes(tmp_path / "session.nwb"), PreprocessSettings())
    results = list(zip(samples, fit_samples(samples, IsingSettings()), strict=True))
    write_hyperedges(tmp_path / "found.tsv", results)
    found, truth = (read_own_table(tmp_path / name) for name in ("found.tsv", "truth.tsv"))
    assert list(demo.score(found, truth).values()) == [9, 9, 0]
    found[0]["weight"] = str(-float(found[0]["weight"]))
    assert list(demo.score(found, truth).values()) == [9, 8, 1]
