"""Each cell's contacts by distance and by chromosome."""

from dataclasses import dataclass

import numpy as np

from tensift.containers.bins import Bins
from tensift.containers.contacts import Contacts
from tensift.parallel import thread_map
from tensift.zits.likelihood import Array
from tensift.zits.pixels import Cells, cis_pixels


def distance_edges(n_bins: int) -> Array:
    """Classes of distance from 1 to `n_bins`: one for each short distance, then two an octave."""
    edges = np.round(np.sqrt(2) ** np.arange(2 * int(n_bins).bit_length()))
    return np.unique(np.append(edges[edges < n_bins], n_bins)).astype(np.int64)


def genome_edges(bins: Bins) -> Array:
    spans = [bins.span(chrom) for chrom in bins.modelled_chroms]
    return distance_edges(max(span.stop - span.start for span in spans))


def classes_of(edges: Array) -> Array:
    """The class of each distance, with 0 counted as 1."""
    return np.searchsorted(edges[1:], np.arange(edges[-1]), side="right")


def along_distance(by_class: Array, edges: Array, reach: int) -> Array:
    """Positive values of the classes, interpolated on log scales to the distances 0 to `reach`."""
    middles = np.log(edges[:-1] * (edges[1:] - 1)) / 2
    return np.exp(np.log(by_class) @ interpolation(middles, reach))


def interpolation(log_knots: Array, reach: int) -> Array:
    """(knots, reach + 1): each knot's weight at each distance, linear in log distance."""
    place = np.interp(np.log(np.arange(reach + 1).clip(1)), log_knots, np.arange(len(log_knots)))
    return np.maximum(1 - abs(np.arange(len(log_knots))[:, None] - place), 0)


@dataclass(frozen=True, eq=False)
class Depths:
    by_distance: Array  # (cells, classes)
    by_chromosome: Array  # (cells, modelled chromosomes)

    @classmethod
    def of(cls, contacts: Contacts, cells: Cells | None = None) -> Depths:
        classes = classes_of(genome_edges(contacts.bins))

        def of_block(block: Array) -> tuple[Array, Array]:
            def of_chromosome(chrom: str) -> Array:
                return cis_pixels(contacts, chrom, block).totals(classes)

            totals = list(thread_map(of_chromosome, contacts.bins.modelled_chroms))
            return np.sum(totals, axis=0), np.sum(totals, axis=2).T

        return cls(*map(np.concatenate, zip(*map(of_block, contacts.blocks(cells)), strict=True)))

    def __getitem__(self, cells: Array | slice) -> Depths:
        return Depths(self.by_distance[cells], self.by_chromosome[cells])

    @property
    def total(self) -> Array:
        return self.by_distance.sum(axis=1)

    def average(self) -> Depths:
        """The mean cell."""
        return Depths(self.by_distance.mean(axis=0)[None], self.by_chromosome.mean(axis=0)[None])
