"""The track that cells' compartment scores refer to: a value for each bin, higher in A."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from tensift.containers.contacts import Bins, Contacts
from tensift.hic.eigenvector import compartment_vector
from tensift.hic.groups.balance import MIN_PIXELS, balance
from tensift.hic.read.genes import Genes, read_genes
from tensift.hic.read.track import read_track
from tensift.zits.pixels import cis_pixels

Floats = NDArray[np.float64]

COMPARTMENT_RESOLUTION = 100_000  # or coarser: they span megabases, and need a dense matrix
POOLED_CELLS = 500


@dataclass(frozen=True, eq=False)
class Reference:
    bins: Bins  # the scores'; those with a value are mappable
    of_bin: NDArray[np.int64]  # for each of the cells' bins, the one of `bins` that holds it
    values: Floats  # standardised; NaN where unknown
    source: str
    unoriented: tuple[str, ...] = ()  # chromosomes on which higher may mean B

    def local(self, cell_bins: Bins, chrom: str) -> NDArray[np.int64]:
        """`of_bin` within one chromosome."""
        return self.of_bin[cell_bins.span(chrom)] - self.bins.span(chrom).start


def reference_of(contacts: Contacts, track: str | None, genes: Genes | None) -> Reference:
    """The user's track, or else the eigenvector of the pooled cells, oriented by gene density."""
    own = contacts.bins
    bins = own
    if 0 < own.resolution < COMPARTMENT_RESOLUTION:
        coarser = Bins.fixed(
            own.lengths, own.resolution * -(-COMPARTMENT_RESOLUTION // own.resolution)
        )
        bins = replace(coarser, estimated=own.estimated)
    of_bin = bins.locate(own.chrom_of_bin, own.start)
    reference = Reference(bins, of_bin, np.full(len(bins), np.nan), "the pooled map's eigenvector")
    if track:
        reference = replace(
            reference, values=read_track(Path(track), bins), source=Path(track).name
        )
    else:
        reference = _from_pooled_map(
            contacts, reference, gene_density(genes, bins) if genes else None
        )
    known = np.isfinite(reference.values) & (np.bincount(of_bin, own.mappable, len(bins)) > 0)
    known &= (np.bincount(bins.chrom_of_bin, known) > 1)[bins.chrom_of_bin]
    values = np.where(known, reference.values, np.nan)
    if known.any():
        values = (values - values[known].mean()) / (values[known].std() + 1e-12)
    return replace(reference, bins=replace(bins, mappable=known), values=values)


def gene_density(genes: Genes, bins: Bins) -> Floats:
    return np.sqrt(np.bincount(genes.spans(bins)[0], minlength=len(bins)))


def _from_pooled_map(contacts: Contacts, empty: Reference, guide: Floats | None) -> Reference:
    values, unoriented = empty.values.copy(), []
    sample = np.arange(0, len(contacts), 1 + len(contacts) // POOLED_CELLS)
    for chrom in contacts.bins.modelled_chroms:
        span, local = empty.bins.span(chrom), empty.local(contacts.bins, chrom)
        pixels, size = cis_pixels(contacts, chrom, sample), span.stop - span.start
        pairs = (local * size).take(pixels.first, mode="wrap")
        pairs += local.take(pixels.first + pixels.distance, mode="wrap")
        counts = np.bincount(pairs, pixels.count, size**2).reshape(size, size).astype(float)
        upper, offsets = sparse.csr_array(counts), np.array([0, size])
        weight = balance(
            upper, offsets, (counts + counts.T > 0).sum(axis=0) >= min(MIN_PIXELS, size / 2)
        )[0]
        values[span], oriented = compartment_vector(
            counts, weight, None if guide is None else guide[span]
        )
        unoriented += [chrom] * (not oriented)
    return replace(empty, values=values, unoriented=tuple(unoriented))


def annotated(
    contacts: Contacts, track: str | None, genes: str | None
) -> tuple[Reference, Genes | None]:
    """The reference and the genes, from the user's files."""
    found = read_genes(genes, contacts.bins) if genes else None
    return reference_of(contacts, track, found), found
