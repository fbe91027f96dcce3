"""The time and memory that ZITS takes, beside SnapATAC2 and scHiCluster."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import Row, benchmark, run_process
from zits_cases import LEE, peer_command

WRITTEN_BY_PEER = 40  # of the 400 cells
READ_AND_FIT = """
import sys, tensift
tensift.ZITS(n_clusters=4).fit(tensift.read_contacts(sys.argv[1]))
"""
JOIN = """
import sys, dataclasses, tensift
from tensift.hic import preprocess, settings
from tensift.hic.read.contacts import merge
parts = [tensift.Contacts.load(sys.argv[1] + "/part.h5") for _ in range(int(sys.argv[2]))]
named = [[f"{n}_{cell}" for cell in part.cells] for n, part in enumerate(parts)]
parts = [dataclasses.replace(part, cells=tuple(own)) for part, own in zip(parts, named)]
chosen = preprocess.preprocess(merge(parts), settings.PreprocessSettings())
chosen.contacts.save(sys.argv[1] + "/all.h5")
"""
LOAD_AND_FIT = """
import sys, time, numpy, tensift
from sklearn.metrics import adjusted_rand_score
contacts, zits = tensift.Contacts.load(sys.argv[1]), tensift.ZITS()
started = time.process_time()
zits.fit(contacts)
seconds, types = time.process_time() - started, numpy.arange(len(contacts)) % 4
print(seconds, adjusted_rand_score(types, zits.labels_))
"""


@benchmark
def zits_speed():
    """Time to cluster real cells, and to run the whole command.

    CPU time of whole processes on `lee2019`, imports included, on one thread, once compiled. Peers
    read the file straight from HDF5 and stop at their embedding. For the second comparison,
    scHiCluster imputes 40 of the cells and writes them with cooler, and its time is scaled to 400,
    its start-up counted once. It writes whole chromosomes; `tensift hic` writes two files of maps
    out to its default distance, and its figures and report.
    """
    ours = min(run_process([sys.executable, "-c", READ_AND_FIT, LEE]).cpu_s for _ in range(2))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for title, peer, task, target in [
            ("scHiCluster", "schicluster", ["embed"], "≥ 2×"),
            ("SnapATAC2", "snapatac2", [], "aim: 2×"),
        ]:
            theirs = run_process(peer_command(peer, *task, LEE, folder / "embedding.npz")).cpu_s
            result = f"{theirs / ours:.1f}× as fast ({ours:.1f} s against {theirs:.1f} s)"
            yield Row(
                f"Reading, fitting and clustering, against {title}",
                result,
                target,
                theirs >= 2 * ours,
            )

        one, some = (
            run_process(peer_command("schicluster", "write", LEE, folder / f"{n}.scool", n)).cpu_s
            for n in (1, WRITTEN_BY_PEER)
        )
        theirs = one + (some - one) * 399 / (WRITTEN_BY_PEER - 1)
        command = [Path(sys.executable).with_name("tensift"), "hic", LEE, "--clusters", 4]
        ours = min(run_process([*command, "--out", folder / out]).cpu_s for out in "ab")
        result = f"{ours:.0f} s against {theirs:.0f} s"
        yield Row("The whole command, against scHiCluster's maps", result, "less", ours < theirs)


def simulated_genome(n_cells, resolution, nonzeros):
    """Four types of cell on 23 chromosomes, which differ in a fifth of their 2 Mb compartments."""
    from tensift.containers.contacts import Bins, Cell, Contacts, Pixels

    rng = np.random.default_rng(0)
    lengths = np.linspace(230e6, 40e6, 23).astype(int).tolist()
    bins = Bins.fixed({f"chr{c + 1}": length for c, length in enumerate(lengths)}, resolution)
    n_bins, block = len(bins), np.arange(len(bins)) * resolution // 2_000_000
    flipped = rng.random((4, block[-1] + 1)) < 0.2
    compartment = (flipped ^ (rng.random(block[-1] + 1) < 0.5))[:, block]

    def cell(index):
        first = rng.integers(n_bins, size=4 * nonzeros)
        second = first + ((200e6 / resolution) ** rng.random(len(first))).astype(int)
        first, second = first[second < n_bins], second[second < n_bins]
        alike = compartment[index % 4, first] == compartment[index % 4, second]
        kept = (bins.chrom_of_bin[first] == bins.chrom_of_bin[second]) & (
            alike | (rng.random(len(first)) < 0.5)
        )
        pairs, counts = np.unique((first * n_bins + second)[kept], return_counts=True)
        chosen = np.sort(rng.choice(len(pairs), nonzeros, replace=False))
        return Cell(f"cell{index}", Pixels(*divmod(pairs[chosen], n_bins), counts[chosen]), 0)

    return Contacts.from_cells(bins, map(cell, range(n_cells)))


@benchmark
def zits_scale():
    """Memory and time of the ZITS fit on large inputs.

    Simulated human-sized genomes with four cell types; default settings, with the number of
    clusters not given. Memory is the peak of the whole process on two threads, contacts included.
    Times are the fit's CPU time.
    """

    def fit(n_cells, resolution, nonzeros):
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "contacts.h5"
            # A child's peak memory starts from its parent's, so the cells are made elsewhere.
            run_process([sys.executable, __file__, path, n_cells, resolution, nonzeros])
            cost = run_process([sys.executable, "-c", LOAD_AND_FIT, path], threads=2)
        return cost.peak_gib, *map(float, cost.stdout.split())

    fit(40, 10**6, 10_000)  # compiles
    for n_cells, resolution, nonzeros in [(10_000, 10**6, 10_000), (400, 10**5, 100_000)]:
        name = f"{n_cells:,} cells at {resolution // 1000:,} kb"
        gib, seconds, rand = fit(n_cells, resolution, nonzeros)
        result = f"{gib:.1f} GiB, {seconds:.0f} s, adjusted Rand index {rand:.2f}"
        yield Row(f"{name}, {nonzeros:,} non-zeros each", result, "≤ 4 GiB", gib <= 4)
        growth = seconds / fit(n_cells // 10, resolution, nonzeros)[1]
        yield Row(
            f"{name}, against a tenth of them", f"{growth:.1f}× the time", "≤ 12×", growth <= 12
        )


@benchmark
def zits_atlas():
    """Memory and time for 100,000 cells.

    Cells as for `zits_scale`, at 1 Mb with 10,000 non-zeros each. 10,000 are simulated, and the
    larger study has ten copies of each. From the ingest's files on, the steps that join, fit and
    cluster them run as one process each, on two threads. Reading the user's files is not timed.
    """
    costs = []
    with tempfile.TemporaryDirectory() as folder:
        run_process([sys.executable, __file__, Path(folder, "part.h5"), 10_000, 10**6, 10_000])
        for copies in (1, 10):
            joined = run_process([sys.executable, "-c", JOIN, folder, copies], threads=2)
            fitted = run_process(
                [sys.executable, "-c", LOAD_AND_FIT, Path(folder, "all.h5")], threads=2
            )
            costs.append(joined.wall_s + fitted.wall_s)
            gib, rand = max(joined.peak_gib, fitted.peak_gib), float(fitted.stdout.split()[1])
            yield Row(
                f"{10_000 * copies:,} cells",
                f"{gib:.1f} GiB, {costs[-1]:.0f} s, adjusted Rand index {rand:.2f}",
                "≤ 4 GiB",
                gib <= 4,
            )
    yield Row(
        "Ten times the cells",
        f"{costs[1] / costs[0]:.1f}× the time",
        "≤ 12×",
        costs[1] <= 12 * costs[0],
    )


if __name__ == "__main__":
    simulated_genome(*map(int, sys.argv[2:])).save(sys.argv[1])
