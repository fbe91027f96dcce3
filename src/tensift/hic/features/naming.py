"""Names for clusters, from how active the loci of each cell type's marker genes look in them.

An active locus moves towards compartment A, and trades far contacts for near ones. A type's
support in a cluster compares its markers' loci with all other loci.
"""

from dataclasses import dataclass, field
from pathlib import Path

import msgspec
import numpy as np
from scipy import sparse

from tensift.containers.contacts import Contacts
from tensift.hic.features.marks import compartment_tally, tallies
from tensift.hic.features.reference import Reference
from tensift.hic.read.genes import Genes
from tensift.zits.depths import distance_edges
from tensift.zits.likelihood import Array
from tensift.zits.mixture import one_hot

NEAR_BP = 3_000_000
LEAST_GENES = 3
LEAST_SUPPORT, FALSE_NAMES = 3.0, 0.01  # standard errors; more where many names are tried
LEAST_LEAD = 1.0  # over the next type
NEAR_THE_BEST = 0.6  # of the type's support in the cluster that has the most


@dataclass
class Naming:
    names: list[str]  # for each cluster; "" if it has none
    types: list[str] = field(default_factory=list)
    support: list[list[float]] = field(default_factory=list)  # (clusters, types)
    markers: list[int] = field(default_factory=list)  # for each type, how many have a score

    def save(self, path: Path) -> None:
        path.write_bytes(msgspec.json.encode(self))

    @classmethod
    def load(cls, path: Path) -> Naming:
        return msgspec.json.decode(path.read_bytes(), type=cls)


def activity(contacts: Contacts, labels: Array, n_clusters: int, reference: Reference) -> Array:
    """(clusters, the reference's mappable bins), in standard deviations from the mean cluster."""
    bins, members = reference.bins, one_hot(labels, n_clusters).T.astype(np.float32)
    sums = np.zeros((3, n_clusters, len(bins)))
    for chrom in bins.modelled_chroms:
        span = bins.span(chrom)
        width = np.median((bins.end - bins.start)[span])
        near = max(np.count_nonzero(distance_edges(span.stop - span.start) * width < NEAR_BP), 1)
        for cells, (count, marks, _) in tallies(
            contacts, chrom, compartment_tally(contacts, reference, chrom)
        ):
            parts = marks.sum(axis=2), count[..., :near].sum(axis=2), count[..., near:].sum(axis=2)
            sums[..., span] += members[:, cells] @ np.array(parts)
    marks, short, far = sums[..., bins.mappable][:, present := members.any(axis=1)]
    result = np.zeros((n_clusters, bins.mappable.sum()))
    if present.sum() > 1 and result.shape[1] > LEAST_GENES:
        signs = marks / (short + far).clip(1), np.log((short + 1) / (far + 1))
        # Stronger compartments move all loci of A alike, which says nothing of any gene.
        changes = [_beyond(own - own.mean(axis=0), own.mean(axis=0)) for own in signs]
        result[present] = _beyond(np.sum(changes, axis=0), None)
    return result


def _beyond(values: Array, level: Array | None) -> Array:
    """Each row, standardised, less its trend with `level`."""
    trend = np.ones((values.shape[1], 1)) if level is None else np.vander(level, 3)
    left = values - (trend @ np.linalg.lstsq(trend, values.T)[0]).T
    return left / (left.std(axis=1, keepdims=True) + 1e-12)


def name_clusters(
    active: Array, genes: Genes, shares: sparse.csc_array, markers: dict[str, Array]
) -> Naming:
    """`shares` is (bins, genes), and `markers` has positions among `genes`."""
    from scipy.special import ndtri

    # Any list of genes favours crowded bins, and a long gene says more of its bin than a short one.
    active = _beyond(active, np.sqrt(shares.sum(axis=1)))
    length = (genes.end - genes.start) ** 0.25
    support = np.zeros((len(active), len(markers)))
    for column, own in enumerate(markers.values()):
        if len(own) >= LEAST_GENES:
            weight = shares[:, own] @ length[own]
            support[:, column] = active @ weight / (np.linalg.norm(weight - weight.mean()) + 1e-12)
    ranked = np.sort(np.pad(support, [(0, 0), (0, 1)]), axis=1)
    best, top = support.argmax(axis=1), support.max(axis=1)
    clear = top >= max(LEAST_SUPPORT, -ndtri(FALSE_NAMES / support.size))
    clear &= (top - ranked[:, -2] >= LEAST_LEAD) & (
        top >= NEAR_THE_BEST * support.max(axis=0)[best]
    )
    types = list(markers)
    names = [types[own] if named else "" for own, named in zip(best, clear, strict=True)]
    return Naming(names, types, support.round(2).tolist(), [len(own) for own in markers.values()])
