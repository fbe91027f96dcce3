"""The default model's offsets: a cell's depth, distance profile and share of each chromosome."""

from dataclasses import dataclass, replace

import numpy as np

from tensift.containers.contacts import Contacts
from tensift.zits.depths import Depths, along_distance, classes_of, genome_edges
from tensift.zits.likelihood import Array
from tensift.zits.pixels import cis_pixels

LEAST_PRIOR = 10  # contacts, by which a cell's shares are drawn towards those of all cells
MOST_PRIOR = 1e5
SAMPLED_CELLS = 200


@dataclass(frozen=True, eq=False)
class Offsets:
    average: Depths
    distance_edges: Array
    profile_prior: Array  # in contacts, for each class of distance

    @classmethod
    def fit(cls, contacts: Contacts, cells: Array, depths: Depths) -> "Offsets":
        edges = genome_edges(contacts.bins)
        sample = slice(None, None, 1 + len(cells) // SAMPLED_CELLS)
        odd = np.zeros_like(depths.by_distance[sample])
        for chrom in contacts.bins.modelled_chroms:
            pixels = cis_pixels(contacts, chrom, cells[sample])
            odd += replace(pixels, count=pixels.count * (pixels.first & 1)).totals(
                classes_of(edges)
            )
        return cls(depths.average(), edges, _profile_prior(odd, depths.by_distance[sample] - odd))

    def depth(self, depths: Depths) -> Array:
        return depths.total / self.average.total

    def rates(self, depths: Depths, chromosome: int, reach: int) -> Array:
        """(cells, reach + 1): contacts at each distance on one chromosome, over the average's."""
        depth, average = self.depth(depths)[:, None], self.average
        profile = _shrunk(depths.by_distance, depth * average.by_distance, self.profile_prior)
        share = _shrunk(depths.by_chromosome, depth * average.by_chromosome, LEAST_PRIOR)
        by_distance = along_distance(profile, self.distance_edges, reach)
        return (depth * share[:, [chromosome]] * by_distance).astype(np.float32)


def _shrunk(observed: Array, expected: Array, prior: Array | float) -> Array:
    return (observed + prior) / (expected + prior)


def _profile_prior(one: Array, other: Array) -> Array:
    """Noise over signal in the cells' profiles, from how two halves of their contacts agree."""
    depth = (one + other).sum(axis=1, keepdims=True)
    expected = [depth * (half.sum(axis=0) + 1e-3) / depth.sum() for half in (one, other)]
    first, second = one / expected[0] - 1, other / expected[1] - 1
    weight = depth / (depth + np.median(depth))
    signal = (weight * first * second).sum(axis=0) / weight.sum()
    noise = np.mean((first - second) ** 2 / (1 / expected[0] + 1 / expected[1]), axis=0)
    return np.clip(noise / np.maximum(signal, 1e-12), LEAST_PRIOR, MOST_PRIOR)
