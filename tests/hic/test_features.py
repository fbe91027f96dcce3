import cooler
import numpy as np
import pytest

from tensift.containers.contacts import Bins, Cell, Contacts, Pixels
from tensift.errors import InputError
from tensift.hic.groups import outputs
from tensift.hic.groups.differences import Scores, largest_differences
from tensift.hic.groups.pool import pool_groups, pooled_files
from tensift.hic.read.track import read_track
from tensift.hic.settings import ReadSettings
from tensift.tables import read_own_table

SIZE = 100_000
BINS = Bins.fixed({"chr1": 120 * SIZE, "chr2": 90 * SIZE, "chrM": 16_000}, SIZE)
COMPARTMENT = np.where(np.sin(np.arange(len(BINS)) ** 1.2 / 9) > 0, 1.0, -1.0)
SWITCHED, BOUNDARY = slice(40, 45), 160


def simulated_cell(name, rng, changed):
    state = COMPARTMENT.copy()
    state[SWITCHED] *= -1 if changed else 1
    i, j = np.triu_indices(len(BINS))
    mean = 30 / (1 + j - i) * np.exp(0.4 * state[i] * state[j])
    mean *= np.where(changed & (i < BOUNDARY) & (j >= BOUNDARY) & (j - i < 20), 0.4, 1)
    counts = rng.poisson(mean * (BINS.chrom_of_bin[i] == BINS.chrom_of_bin[j]))
    return Cell(name, Pixels(i, j, counts).where(counts > 0), counts.sum())


@pytest.fixture(scope="module")
def maps(tmp_path_factory):
    """Two groups alike, one with a switched compartment and a boundary, and a lone cell."""
    rng = np.random.default_rng(0)
    groups = ["same"] * 8 + ["alike"] * 7 + ["changed"] * 6 + ["lone"]
    cells = [simulated_cell(str(k), rng, group == "changed") for k, group in enumerate(groups)]
    folder = tmp_path_factory.mktemp("features") / "pooled"
    pool_groups(folder, Contacts.from_cells(BINS, cells), groups, ReadSettings(), None)
    return pooled_files(folder)


@pytest.fixture(scope="module")
def features():
    pytest.importorskip("cooltools")
    return pytest.importorskip("tensift.hic.groups.features")


def bedgraph(path, values):
    rows = zip(np.array(BINS.chroms)[BINS.chrom_of_bin], BINS.start, BINS.end, values, strict=True)
    path.write_text("".join("\t".join(map(str, row)) + "\n" for row in rows))
    return path


def test_scores_equal_those_of_cooltools_on_the_written_map(maps, features):
    import cooltools

    pooled = cooler.Cooler(f"{maps['same']}::resolutions/{SIZE}")
    first = cooltools.eigs_cis(pooled)[1]["E1"].to_numpy()[:120]
    ours = features.compartment_scores({"same": maps["same"]}, None).values[0, :120]
    np.testing.assert_allclose(abs(ours), abs(first) / np.sqrt(np.nanmean(first**2)), atol=1e-5)

    theirs = cooltools.insulation(pooled, [5 * SIZE])[f"log2_insulation_score_{5 * SIZE}"]
    ours = features.insulation_scores(maps, 5 * SIZE).values[0]
    assert np.isfinite(ours).mean() > 0.8
    np.testing.assert_allclose(ours[np.isfinite(ours)], theirs[np.isfinite(ours)], atol=1e-9)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_track_orients_every_group(maps, features, tmp_path, sign):
    track = bedgraph(tmp_path / "gc.bedGraph", 0.4 + 0.05 * sign * COMPARTMENT)
    scores = features.compartment_scores(maps, track)
    assert (np.nanmean(scores.values * sign * COMPARTMENT, axis=1) > 0.8).all()
    assert scores.unoriented == ()


def test_planted_differences_come_first_and_are_written(maps, features, tmp_path):
    compartments = features.compartment_scores(maps, None)
    insulation = features.insulation_scores(maps, None)
    assert (np.nanmean(compartments.values * compartments.values[0], axis=1) > 0.8).all()
    assert compartments.unoriented == ("chr1", "chr2")
    found = {scores: largest_differences(scores) for scores in (compartments, insulation)}
    outputs.write_differences(tmp_path / "differences.tsv", found)
    rows = read_own_table(tmp_path / "differences.tsv")

    assert all("changed" in (row["higher_group"], row["lower_group"]) for row in rows)
    assert not any("lone" in row.values() for row in rows)
    assert (rows[0]["feature"], rows[0]["chrom"]) == ("compartment", "chr1")
    assert SWITCHED.start * SIZE <= int(rows[0]["start"]) < SWITCHED.stop * SIZE
    deepest = found[insulation][0]
    assert deepest.first_bin <= BOUNDARY <= deepest.last_bin + 1
    assert insulation.groups[deepest.lower] == "changed"
    cautions = " ".join(outputs.summarise_features(found, None).cautions)
    assert all(words in cautions for words in ("not a test", "score of lone", "may mean A or B"))
    assert len(outputs.scores_figure(compartments, found[compartments]).axes) == 4


def test_a_window_that_is_no_multiple_of_the_bins_is_refused(maps, features):
    with pytest.raises(InputError, match="550,000 bp"):
        features.insulation_scores(maps, 550_000)


def test_noise_alone_lists_almost_nothing_even_with_unequal_groups():
    bins = Bins.fixed({"chr1": 1500, "chr2": 1500}, 1)
    noise = np.array([0.05, 0.1, 0.1, 2.0])[:, None, None]
    listed = []
    for seed in range(30):
        halves = noise * np.random.default_rng(seed).normal(size=(4, 2, len(bins)))
        scores = Scores("x", tuple("abcd"), bins, halves.mean(axis=1), halves)
        listed.append(len(largest_differences(scores)))
    assert np.count_nonzero(listed) <= 5


def test_a_group_whose_halves_disagree_is_named():
    pytest.importorskip("cooltools")
    rng = np.random.default_rng(0)
    halves = COMPARTMENT + np.array([0.3, 5])[:, None, None] * rng.normal(size=(2, 2, len(BINS)))
    found = {Scores(name, ("deep", "thin"), BINS, halves.mean(axis=1), halves): [] for name in "xy"}
    assert "x score of thin is mostly noise" in outputs.summarise_features(found, None).cautions[0]


def test_a_track_is_averaged_by_overlap(tmp_path):
    path = tmp_path / "track.bedGraph"
    path.write_text(
        "track type=bedGraph name=GC\n1\t75\t250\t5\n1\t0\t75\t1\n1\t300\t400\tnan\n"
        "2\t10\t20\t0.25\nchrUn\t0\t9\t9\n"
    )
    means = read_track(path, Bins.fixed({"chr1": 400, "chr2": 50, "chr3": 5}, 100))
    np.testing.assert_allclose(means, [2, 5, 5, np.nan, 0.25, np.nan])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("chr9\t0\t5\t1\n", "no value on"),
        ("chr1\t0\t5\n", "no bedGraph"),
        ("1\t0\t5\tA\n", "row 1"),
    ],
)
def test_a_wrong_track_is_refused(tmp_path, text, cause):
    (tmp_path / "track.bed").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_track(tmp_path / "track.bed", BINS)
