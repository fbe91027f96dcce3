"""Whether the regions that differ between groups of cells are more than noise."""

import csv
import tempfile
from pathlib import Path

import numpy as np
from harness import DATA, Row, benchmark

SHARES = ([0.5, 0.5], [0.25] * 4, [0.5, 0.3, 0.14, 0.04, 0.02])
REPEATS = 4


def regions_listed(contacts, groups):
    """How many regions are listed for compartments, and for insulation."""
    from tensift.hic.groups.differences import largest_differences
    from tensift.hic.groups.features import compartment_scores, insulation_scores
    from tensift.hic.groups.pool import pool_groups, pooled_files
    from tensift.hic.settings import ReadSettings

    with tempfile.TemporaryDirectory() as folder:
        pool_groups(Path(folder) / "pooled", contacts, groups, ReadSettings(), None)
        maps = pooled_files(Path(folder) / "pooled")
        features = compartment_scores(maps, None), insulation_scores(maps, None)
    return [len(largest_differences(scores)) for scores in features]


@benchmark
def hic_group_differences():
    """Regions that differ between groups of cells

    The 400 cells of `lee2019` are pooled at 1 Mb by their true types, and 12 times into random
    groups (two equal, four equal, or five of 2% to 50% of the cells), between which any listed
    region is noise.
    """
    from tensift import read_contacts

    contacts = read_contacts(DATA / "lee2019" / "contacts.scool")
    with (DATA / "lee2019" / "cells.tsv").open() as file:
        types = {row["cell"]: row["label"] for row in csv.DictReader(file, delimiter="\t")}
    real = regions_listed(contacts, [types[cell] for cell in contacts.cells])
    rng = np.random.default_rng(1)
    draws = [rng.choice(len(p), len(contacts), p=p) for p in SHARES * REPEATS]
    noise = np.array([regions_listed(contacts, list(map(str, draw))) for draw in draws])
    for feature, found, false in zip(("Compartment", "Insulation"), real, noise.T, strict=True):
        yield Row(f"{feature} regions between the true types", str(found))
        yield Row(
            f"{feature} regions between random groups",
            f"{false.sum()} in all, from {np.count_nonzero(false)} of {len(false)} groupings",
        )
