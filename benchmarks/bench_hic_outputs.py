"""Pooled maps: their boundaries and loops, and the time to balance."""

import csv
import io
import tempfile
from pathlib import Path

import numpy as np
from harness import DATA, HERE, Row, benchmark, best_cpu_s, peer_python, run_process


def true_types():
    with (DATA / "lee2019" / "cells.tsv").open() as file:
        return {row["cell"]: row["label"] for row in csv.DictReader(file, delimiter="\t")}


@benchmark
def hic_balancing():
    """Balancing pooled maps, beside cooler

    The four types of `lee2019`, at every level of their .mcool files. cooler's routine reads the
    file again in each iteration, which is why Tensift has its own.
    """
    import cooler
    from scipy import sparse

    from tensift import read_contacts
    from tensift.hic.groups.balance import balance, well_covered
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
        jobs = [(sparse.csr_array(m), np.array(own)) for m, own in zip(maps, offsets, strict=True)]
        ours = best_cpu_s(lambda: [balance(*job, well_covered(*job)) for job in jobs])
        theirs = best_cpu_s(lambda: [cooler.balance_cooler(c, cis_only=True) for c in levels], 1)
    result = f"{theirs / ours:.0f} times as fast ({ours:.2g} s, against {theirs:.0f} s)"
    yield Row("CPU time", result, "2 times", theirs > 2 * ours)


@benchmark
def hic_boundaries():
    """Boundaries and loops of 37 pooled cells, against bulk Hi-C.

    `nagano2017_10kb` is pooled whole. A boundary at 50 kb is right if it lies within 75 kb of the
    middle of a bulk boundary; cooltools has the same window of 500 kb. Loops are at 20 kb.
    """
    import pandas as pd

    from tensift import read_contacts
    from tensift.hic.groups import loops
    from tensift.hic.groups.pool import pool_groups, pooled_files
    from tensift.hic.groups.tracks import Level, insulation_of
    from tensift.hic.settings import ReadSettings

    data = DATA / "nagano2017_10kb"
    contacts = read_contacts(data / "contacts.scool", resolution=10_000)
    genome = contacts.bins

    def along_genome(chroms, positions):
        return genome.genome_offsets[[genome.index(chrom) for chrom in chroms]] + np.array(
            positions
        )

    bulk = pd.read_csv(data / "boundaries_bonev.bed", sep="\t", header=None)
    known = pd.read_csv(data / "loops_smc1_hichip.bedpe", sep="\t", header=None)
    bulk, known = (own[own[0].isin(genome.chroms)] for own in (bulk, known))
    known = np.array([along_genome(known[0], known[n] + 5000) for n in (1, 4)])

    def share_right(places, strengths):
        strongest = places[np.argsort(-strengths)[:1000], None]
        return np.mean(
            abs(strongest - along_genome(bulk[0], (bulk[1] + bulk[2]) / 2)).min(axis=1) <= 75_000
        )

    with tempfile.TemporaryDirectory() as folder:
        pool_groups(
            Path(folder) / "pooled", contacts, ["all"] * len(contacts), ReadSettings(), None
        )
        path = pooled_files(Path(folder) / "pooled")["all"]
        level, fine = Level.of(path, genome, 50_000), Level.of(path, genome, at_most=loops.COARSEST)
        found = insulation_of(level, 10)
        script = [peer_python("cooltools"), HERE / "peers" / "cooltools_insulation.py"]
        table = run_process([*script, f"{path}::resolutions/50000", 500_000]).stdout
        theirs = pd.read_csv(io.StringIO(table)).dropna()
        typical, forced = loops.typical_contacts(fine), loops.find_loops(fine)
    starts, fine_starts = (
        own.start + genome.genome_offsets[own.chrom_of_bin] for own in (level.bins, fine.bins)
    )
    ours = share_right(starts[found.boundaries], found.strengths)
    peer = share_right(
        along_genome(theirs["chrom"], theirs["start"] + 25_000),
        theirs["boundary_strength_500000"].to_numpy(),
    )
    result = f"{ours:.0%} (cooltools {peer:.0%}), of {len(found.boundaries):,} listed"
    yield Row(
        "The 1,000 strongest boundaries: right",
        result,
        "≥ 70%",
        ours >= 0.7 and len(found.boundaries) >= 1000,
    )
    listed = "none: too few contacts" if typical < loops.LEAST_CONTACTS else str(len(forced.first))
    yield Row("Loops listed", f"{listed} ({typical:.2f} in a pixel at 200 kb)")
    ends = np.array([fine_starts[forced.first], fine_starts[forced.second]]) + 10_000
    right = np.sum(abs(ends[:, :, None] - known[:, None]).max(axis=0).min(axis=1) <= 40_000)
    yield Row(
        "Loops if sought anyway",
        f"{ends.shape[1]}, of which {right} are among the {known.shape[1]:,} of bulk",
    )
