"""Real cells and their variations, and the peers' answers, for the ZITS benchmarks."""

import csv
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import h5py
import numpy as np
from harness import DATA, HERE, peer_python, run_process

LEE = DATA / "lee2019" / "contacts.scool"


@cache
def real_cells(name="lee2019", chroms=()):
    """The contacts, and each cell's true type and batch."""
    from tensift import read_contacts

    contacts = read_contacts(DATA / name / "contacts.scool", chroms=chroms)
    with (DATA / name / "cells.tsv").open() as file:
        table = {row["cell"]: row for row in csv.DictReader(file, delimiter="\t")}
    columns = (
        np.array([table[cell].get(key, "") for cell in contacts.cells])
        for key in ("label", "batch")
    )
    return contacts, *columns


def thinned(contacts, keep, seed):
    """Keep each contact with this probability: one number, or one for each cell."""
    shares = np.broadcast_to(keep, len(contacts))
    return thinned_by_pair(contacts, lambda cell, bin1, bin2: shares[cell], seed)


def thinned_by_pair(contacts, keep, seed):
    """Keep each contact with the probability `keep(cell's position, bin1, bin2)`."""
    from tensift import Contacts

    rng = np.random.default_rng(seed)

    def thin(index, cell):
        share = keep(index, cell.pixels.bin1, cell.pixels.bin2)
        pixels = cell.pixels._replace(counts=rng.binomial(cell.pixels.counts, share))
        return cell._replace(pixels=pixels.where(pixels.counts > 0))

    return Contacts.from_cells(
        contacts.bins, map(thin, range(len(contacts)), contacts, strict=True)
    )


def fit_as_command(contacts, batches=None, **settings):
    """Each cell's cluster after the command's preprocessing (-1 if set aside), and the fit."""
    from tensift import ZITS
    from tensift.containers.selection import cell_positions
    from tensift.hic.preprocess import preprocess
    from tensift.hic.settings import PreprocessSettings

    kept = preprocess(contacts, PreprocessSettings()).contacts
    positions = cell_positions(contacts.cells, kept.cells)
    zits = ZITS(**settings).fit(kept, batches=None if batches is None else batches[positions])
    labels = np.full(len(contacts), -1)
    labels[positions] = zits.labels_
    return labels, zits


def peer_command(peer, *arguments):
    python = peer_python(peer, no_deps=["schicluster"] if peer == "schicluster" else [])
    return [python, HERE / "peers" / f"{peer}_cells.py", *arguments]


@contextmanager
def peer_run(peer, contacts, *task):
    """The cost of a peer's run on these cells, and its file of results."""
    with tempfile.TemporaryDirectory() as folder:
        cells = Path(folder) / "cells.scool"
        result = Path(folder) / ("result.npy" if "impute" in task else "result.npz")
        with h5py.File(cells, "w") as file:
            file["bins/chrom"] = contacts.bins.chrom_of_bin
            for index, cell in enumerate(contacts):
                for column, values in zip(
                    ("bin1_id", "bin2_id", "count"), cell.pixels, strict=True
                ):
                    file[f"cells/{index:06}/pixels/{column}"] = values
        yield run_process(peer_command(peer, *task, cells, result)), result


def peer_result(peer, contacts, *task):
    """The arrays that a peer makes of these cells."""
    with peer_run(peer, contacts, *task) as (_, result):
        return np.load(result) if "impute" in task else list(np.load(result).values())


def peer_cpu_s(peer, contacts, *task):
    """The time that the peer prints for its own work."""
    with peer_run(peer, contacts, *task) as (cost, _):
        return float(cost.stdout)


def best_cut(embeddings, types):
    """The best adjusted Rand index of k-means over 15 cuts of each embedding, chosen by labels."""
    from sklearn.cluster import KMeans
    from sklearn.metrics import adjusted_rand_score
    from sklearn.preprocessing import normalize

    cuts = [
        cut
        for embedding in embeddings
        for width in (3, 5, 10, 20, 30)
        for cut in (
            embedding[:, :width],
            normalize(embedding[:, :width]),
            embedding[:, 1 : width + 1],
        )
    ]
    k_means = KMeans(len(set(types)), n_init=10, random_state=0)
    return max(adjusted_rand_score(types, k_means.fit_predict(cut)) for cut in cuts)


def chr10_counts(contacts):
    from tensift.zits.bands import to_dense
    from tensift.zits.pixels import cis_pixels

    pixels = cis_pixels(contacts, "chr10", usable=False)
    return to_dense(pixels.band(pixels.n_bins - 1))


def schicluster_maps(contacts):
    """The upper triangles of scHiCluster's imputed maps of chr10."""
    from tensift import Contacts

    own = (cell._replace(pixels=contacts.pixels(k, "chr10")) for k, cell in enumerate(contacts))
    return peer_result("schicluster", Contacts.from_cells(contacts.bins, own), "impute")
