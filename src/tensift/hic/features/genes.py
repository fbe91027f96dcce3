"""Gene scores: the compartment scores of the bins that a gene lies on."""

import numpy as np
from scipy import sparse

from tensift.containers.bins import Bins
from tensift.errors import InputError
from tensift.hic.read.genes import Genes


def gene_weights(genes: Genes, bins: Bins) -> tuple[Genes, sparse.csc_array]:
    """The genes that have a score, and (mappable bins, those genes) shares of their lengths."""
    first, stop = genes.spans(bins)
    gene = np.repeat(np.arange(len(first)), stop - first)
    own = np.concatenate([np.arange(*span) for span in zip(first, stop, strict=True)])
    overlap = np.minimum(genes.end[gene], bins.end[own]) - np.maximum(
        genes.start[gene], bins.start[own]
    )
    overlap = overlap.clip(1) * bins.mappable[own]
    total = np.bincount(gene, overlap)
    if not total.any():
        raise InputError("None of the genes of --genes lies on a bin that the cells cover.")
    shares = sparse.csr_array(
        (overlap / total.clip(1)[gene], (own, gene)), (len(bins), len(first)), np.float32
    )
    return genes[total > 0], shares[bins.mappable].tocsc()[:, total > 0]
