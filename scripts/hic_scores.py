"""Write each cell's compartment scores for scanpy."""

from pathlib import Path

import numpy as np

from tensift.containers.contacts import Contacts
from tensift.hic.features.h5ad import features_table, write_features
from tensift.hic.features.reference import annotated
from tensift.hic.features.scores import compartment_scores
from tensift.zits.model_file import load_fitted


def main(
    contacts: Path,
    model: Path,
    cells: Path,
    scores: Path,
    phasing_track: str | None,
    genes: str | None,
) -> None:
    fitted = load_fitted(model)
    kept = fitted.on_own_bins(Contacts.load(contacts))
    reference = annotated(kept, phasing_track, genes)[0]
    bins, known = reference.bins, reference.bins.mappable
    places = np.array(bins.chroms)[bins.chrom_of_bin[known]], bins.start[known], bins.end[known]
    names = [f"{chrom}:{start}-{end}" for chrom, start, end in zip(*places, strict=True)]
    table = features_table(names, *places, reference=reference.values[known])
    write_features(scores, cells, table, compartment_scores(kept, fitted, reference))
