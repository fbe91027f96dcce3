"""Compartments, insulation, boundaries and loops of pooled maps."""

from dataclasses import replace

import cooler
import numpy as np
import pytest
from hic.planted_genome import BINS, SIZE, bedgraph, compartments, planted_cells

from tensift.containers.contacts import Bins, Contacts
from tensift.errors import InputError
from tensift.hic.features.reference import reference_of
from tensift.hic.groups.outputs import write_loops
from tensift.hic.groups.pool import pool_groups, pooled_files
from tensift.hic.groups.tracks import Level, _crossing, compartments_of, insulation_of
from tensift.hic.settings import FeatureSettings, ReadSettings
from tensift.results import read_own_table
from tensift.zits.bands import to_band

FINE = Bins.fixed({"chr1": 600 * 20_000}, 20_000)


def pooled(folder, contacts, groups):
    pool_groups(folder / "pooled", contacts, groups, ReadSettings(), None)
    return pooled_files(folder / "pooled")


@pytest.mark.parametrize("sign", [1, -1])
def test_each_group_gets_its_own_compartments_with_the_sign_of_the_track(tmp_path, sign):
    states = {"first": compartments(0), "unrelated": compartments(1)}
    groups = ["first"] * 30 + ["unrelated"] * 10
    contacts = planted_cells([states[group] for group in groups])
    reference = reference_of(contacts, bedgraph(tmp_path / "gc", sign * states["first"]), None)
    likeness = {
        group: np.corrcoef(
            np.nan_to_num(compartments_of(path, BINS, reference)[1][:90]), states[group][:90]
        )[0, 1]
        for group, path in pooled(tmp_path, contacts, groups).items()
    }
    assert sign * likeness["first"] > 0.9
    assert abs(likeness["unrelated"]) > 0.9


def test_a_locus_with_few_contacts_in_one_group_is_not_masked_there(tmp_path):
    def without_most(cell):
        bin1, bin2, _ = cell.pixels
        return cell._replace(
            pixels=cell.pixels.where((bin1 != 40) & (bin2 != 40) | (bin2 - bin1 < 5))
        )

    cells = list(planted_cells([compartments(0)] * 20))
    contacts = Contacts.from_cells(BINS, [*cells[:10], *map(without_most, cells[10:])])
    for path in pooled(tmp_path, contacts, ["a"] * 10 + ["b"] * 10).values():
        assert np.isfinite(cooler.Cooler(f"{path}::resolutions/{SIZE}").bins()["weight"][40]).all()


def test_crossing_contacts_are_those_of_a_square_where_the_map_is_even():
    distance = abs(np.subtract.outer(np.arange(60), np.arange(60)))
    counts = (distance > 1) / distance.clip(1)
    assert _crossing(to_band(counts, 9), 5)[30] == pytest.approx(counts[25:30, 30:35].sum())


def test_planted_boundaries_are_listed_and_noise_is_not(tmp_path):
    walls = list(range(25, 590, 30))
    flat = [np.zeros(len(FINE))] * 24
    contacts = planted_cells(flat, walls=[walls] * 12 + [[]] * 12, bins=FINE, depth=20_000)
    maps = pooled(tmp_path, contacts, ["walls"] * 12 + ["none"] * 12)
    found = {group: insulation_of(Level.of(path, FINE), 10) for group, path in maps.items()}
    gaps = abs(found["walls"].boundaries[found["walls"].q_values <= 0.1, None] - walls)
    assert np.all(gaps.min(axis=0) <= 1)
    assert np.mean(gaps.min(axis=1) <= 1) > 0.85
    assert found["walls"].scores[walls].max() < -0.4
    assert not np.any(found["none"].q_values <= 0.1)


def test_loops_need_depth_and_more_than_one_cell(tmp_path):
    contacts = planted_cells([np.zeros(len(FINE))] * 22, [20_000] * 20 + [500] * 2, bins=FINE)
    cell = np.repeat(np.arange(22), np.diff(contacts.cell_offsets))
    loop = (contacts.bin1 == 100) & (contacts.bin2 == 112)
    count = contacts.count + 8 * loop
    count[np.flatnonzero((cell == 0) & (contacts.bin2 - contacts.bin1 == 15))[50]] += 300
    maps = pooled(
        tmp_path, replace(contacts, count=count.astype(np.int32)), ["deep"] * 20 + ["thin"] * 2
    )
    summary = write_loops(tmp_path / "loops.tsv", {g: Level.of(p, FINE) for g, p in maps.items()})
    rows = [(r["group"], r["start1"], r["start2"]) for r in read_own_table(tmp_path / "loops.tsv")]
    assert rows == [("deep", "2000000", "2240000")]
    assert "thin are too few for loops" in summary.cautions[0]


def test_a_window_that_is_no_multiple_of_the_bins_is_refused():
    assert FeatureSettings(insulation_window=500_000).window_at(100_000) == 5
    with pytest.raises(InputError, match="550,000 bp"):
        FeatureSettings(insulation_window=550_000).window_at(100_000)
