"""Pooled maps: whether the regions that differ are more than noise, and the time to balance."""

import csv
import tempfile
from pathlib import Path

import numpy as np
from harness import DATA, Row, benchmark, best_cpu_s

SHARES = ([0.5, 0.5], [0.25] * 4, [0.5, 0.3, 0.14, 0.04, 0.02])
REPEATS = 4


def true_types():
    with (DATA / "lee2019" / "cells.tsv").open() as file:
        return {row["cell"]: row["label"] for row in csv.DictReader(file, delimiter="\t")}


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
    types = true_types()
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


@benchmark
def hic_balancing():
    """Balancing pooled maps, beside cooler

    The four types of `lee2019`, at every level of their .mcool files. cooler's routine reads the
    file again in each iteration, which is why Tensift has its own.
    """
    import cooler
    from scipy import sparse

    from tensift import read_contacts
    from tensift.hic.groups.balance import balance
    from tensift.hic.groups.pool import pool_groups, pooled_files
    from tensift.hic.settings import ReadSettings

    source = DATA / "lee2019" / "contacts.scool"
    contacts, types = read_contacts(source), true_types()
    with tempfile.TemporaryDirectory() as folder:
        pooled = Path(folder) / "pooled"
        pool_groups(pooled, contacts, [types[c] for c in contacts.cells], ReadSettings(), None)
        levels = [
            cooler.Cooler(f"{path}::{level}")
            for path in pooled_files(pooled).values()
            for level in cooler.fileops.list_coolers(str(path))
        ]
        maps = [
            sparse.triu(own.matrix(balance=False, sparse=True)[:], format="csr") for own in levels
        ]
        offsets = [[*map(own.offset, own.chromnames), own.shape[0]] for own in levels]
        ours = best_cpu_s(lambda: list(map(balance, map(sparse.csr_array, maps), offsets)))
        theirs = best_cpu_s(lambda: [cooler.balance_cooler(c, cis_only=True) for c in levels], 1)
    result = f"{theirs / ours:.0f} times as fast ({ours:.2g} s, against {theirs:.0f} s)"
    yield Row("CPU time", result, "2 times", theirs > 2 * ours)
