"""Write each cell's gene scores for scanpy."""

from pathlib import Path

import numpy as np

from tensift.containers.contacts import Contacts
from tensift.hdf5 import open_hdf5
from tensift.hic.features.genes import gene_weights
from tensift.hic.features.h5ad import features_table, write_features
from tensift.hic.features.marks import blocks_of
from tensift.hic.features.reference import annotated
from tensift.zits.model_file import load_fitted


def main(
    contacts: Path,
    model: Path,
    compartments: Path,
    scores: Path,
    phasing_track: str | None,
    genes: str,
) -> None:
    kept = load_fitted(model).on_own_bins(Contacts.load(contacts))
    reference, known = annotated(kept, phasing_track, genes)
    assert known is not None
    known, shares = gene_weights(known, reference.bins)
    table = features_table(
        known.names, np.array(kept.bins.chroms)[known.chrom], known.start, known.end
    )
    with open_hdf5(compartments) as file:
        rows = blocks_of(len(kept), len(table))
        write_features(
            scores,
            compartments,
            table,
            ((own, slice(None), file["X"][own] @ shares) for own in rows),
        )
