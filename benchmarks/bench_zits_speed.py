"""The time and memory that ZITS takes, beside SnapATAC2 and scHiCluster."""

import sys
import tempfile
from contextlib import contextmanager
from itertools import product
from pathlib import Path

import numpy as np
from harness import Row, benchmark, run_process
from zits_cases import LEE, peer_command

import tensift

WRITTEN_BY_PEER = 40  # of the 400 cells
READ_AND_FIT = """
import sys, tensift
tensift.ZITS(n_clusters=4).fit(tensift.read_contacts(sys.argv[1]))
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
    """Memory and time of the ZITS fit at 100 kb.

    400 simulated human-sized genomes of four types, with 100,000 non-zeros each; default settings.
    Memory is the peak of the whole process on two threads, and time is the fit's CPU time.
    """

    def fit(n_cells):
        with simulated_file(".h5", n_cells, 10**5, 100_000) as path:
            cost = run_process([sys.executable, "-c", LOAD_AND_FIT, path], threads=2)
        return cost.peak_gib, *map(float, cost.stdout.split())

    (_, tenth, _), (gib, seconds, rand) = fit(40), fit(400)
    result = f"{gib:.1f} GiB, {seconds:.0f} s, adjusted Rand index {rand:.2f}"
    yield Row("400 cells", result, "≤ 4 GiB", gib <= 4)
    yield Row("Against 40", f"{seconds / tenth:.1f}× the time", "≤ 12×", seconds <= 12 * tenth)


@contextmanager
def simulated_file(suffix, *size):
    with tempfile.TemporaryDirectory() as folder:
        # A child's peak memory starts from its parent's, so the cells are made elsewhere.
        run_process([sys.executable, __file__, path := Path(folder, f"cells{suffix}"), *size])
        yield path


@benchmark
def zits_atlas():
    """Reading, fitting and clustering 100,000 cells.

    10,000 simulated cells of four types, at 1 Mb with 10,000 non-zeros each, in a compressed
    `.scool`; the larger study has each under ten names. `tensift hic` runs up to its fit on two
    cores, and memory is that of the largest job. Beside SnapATAC2, both run in Python on one
    thread, and it stops at its embedding.
    """
    import h5py
    from sklearn.metrics import adjusted_rand_score

    def command(path, name):
        words = ["hic", path, "--out", out := path.with_name(name), "--", "--until", "hic_fit"]
        cost = run_process([Path(sys.executable).with_name("tensift"), *words], threads=2)
        model = tensift.load_model(out / "model.npz").model_
        types = [int(cell.removeprefix("cell").partition("_")[0]) % 4 for cell in model.cells]
        rand = adjusted_rand_score(types, model.labels)
        result = f"{cost.peak_gib:.1f} GiB, {cost.wall_s:.0f} s, adjusted Rand index {rand:.2f}"
        return cost.wall_s, Row(f"{len(types):,} cells", result, "≤ 4 GiB", cost.peak_gib <= 4)

    with simulated_file(".scool", 10_000, 10**6, 10_000) as path:
        ours = run_process([sys.executable, "-c", READ_AND_FIT, path])
        theirs = run_process(peer_command("snapatac2", path, path.with_suffix(".npz")))
        for name, unit, own, peer in (
            ("CPU time", "s", ours.cpu_s, theirs.cpu_s),
            ("memory", "GiB", ours.peak_gib, theirs.peak_gib),
        ):
            result = f"{own:.1f} / {peer:.1f} {unit} = {own / peer:.2f}"
            yield Row(f"10,000 cells: {name} / SnapATAC2's", result, "≤ 1/3", 3 * own <= peer)
        small, row = command(path, "small")
        yield row
        with h5py.File(path, "r+") as file:
            for name, copy in product(list(file["cells"]), range(1, 10)):
                file[f"cells/{name}_{copy}"] = file[f"cells/{name}"]
        large, row = command(path, "large")
        yield row
    yield Row("Ten times the cells", f"{large / small:.1f}× the time", "≤ 12×", large <= 12 * small)


if __name__ == "__main__":
    path, contacts = Path(sys.argv[1]), simulated_genome(*map(int, sys.argv[2:]))
    if path.suffix == ".h5":
        contacts.save(path)
    else:
        from tensift.hic.outputs.coolers import PixelTable, scool_writer

        with scool_writer(path, contacts.bins, {}) as add:
            for name, (bin1, bin2, count), _ in contacts:
                add(name, PixelTable(bin1, bin2, {"count": count}))
