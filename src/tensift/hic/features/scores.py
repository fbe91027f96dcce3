"""Each cell's compartment scores: for each bin, the mean reference value of the bins it touches.

A shallow cell has a contact or two at a bin, so the mean is taken over its denoised map. Those
maps are cautious about what sets types apart, and what the factors explain of the rest is added.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numba import njit

from tensift.containers.contacts import Contacts
from tensift.hic.features.marks import blocks_of, partner_sums
from tensift.hic.features.reference import Reference
from tensift.parallel import thread_map
from tensift.zits.bands import modelled_pairs
from tensift.zits.likelihood import Array
from tensift.zits.maps import denoised_blocks
from tensift.zits.model import FittedModel
from tensift.zits.pixels import CisPixels, cis_pixels

MOST_FACTORS = 12
# A map shrinks each pair alone, but a bin's contacts also speak for one another.
OWN_WEIGHT, OWN_PRIOR = 0.3, 5
HELD_SCORES = 2**24  # of one chromosome at a time; more cells are taken in parts


def compartment_scores(
    contacts: Contacts, model: FittedModel, reference: Reference
) -> Iterator[tuple[slice, slice, Array]]:
    """Blocks of scores, as the cells, the reference's mappable bins, and (cells, bins) values."""
    factors = _factors(model)

    def of_part(part: tuple[str, slice]) -> tuple[slice, slice, Array]:
        chrom, cells = part
        span = reference.bins.span(chrom)
        known = np.flatnonzero(reference.bins.mappable[span])
        sums = _sums(contacts, model, reference, chrom, np.arange(len(contacts))[cells])[..., known]
        first = np.count_nonzero(reference.bins.mappable[: span.start])
        return (
            cells,
            slice(first, first + len(known)),
            _scores(sums, factors[cells]).astype(np.float32),
        )

    n_parts = 1 + len(contacts) * np.diff(reference.bins.chrom_offsets).max() // HELD_SCORES
    chroms = reference.bins.modelled_chroms
    return thread_map(
        of_part, [(c, slice(n, None, n_parts)) for c in chroms for n in range(n_parts)]
    )


def _factors(model: FittedModel) -> Array:
    """Uncorrelated, of unit variance, and led by the clusters."""
    raw = np.hstack([model.probabilities[:, 1:], model.embedding[:, :MOST_FACTORS]])
    raw = raw - raw.mean(axis=0)
    basis, triangle = np.linalg.qr(raw)
    new = abs(triangle.diagonal()) > 1e-3 * np.linalg.norm(raw, axis=0)[: len(triangle)] + 1e-9
    return basis[:, new] * np.sqrt(len(raw))


def _sums(
    contacts: Contacts, model: FittedModel, reference: Reference, chrom: str, cells: Array
) -> Array:
    """(4, cells, bins): denoised contacts and the sum of their marks, then the observed ones."""
    local, values = (
        reference.local(contacts.bins, chrom),
        reference.values[reference.bins.span(chrom)],
    )
    local = np.where(
        contacts.bins.mappable[contacts.bins.span(chrom)] & np.isfinite(values[local]), local, -1
    )
    sums = np.zeros((4, len(cells), len(values)))
    first, distance = np.nonzero(
        modelled_pairs(local >= 0, min(model.max_distance, len(local) - 1))
    )
    apart = local[first] != local[first + distance]
    pairs = first[apart], distance[apart]
    ends = local[pairs[0]], local[pairs[0] + pairs[1]]
    for rows in blocks_of(len(cells), len(local) * min(len(local), model.max_distance) // 4):
        pixels = cis_pixels(contacts, chrom, cells[rows])
        if apart.any():
            for block, maps in denoised_blocks(model, contacts, chrom, cells[rows], pixels, pairs):
                _add_pairs(maps, *ends, values, sums[:2, rows][:, block])
        sums[2:, rows] = _observed(pixels, local, values)
        if model.max_distance < len(local) - 1:
            far = pixels.count * (pixels.distance > model.max_distance)
            sums[:2, rows] += _observed(replace(pixels, count=far), local, values)
    return sums


def _observed(pixels: CisPixels, local: Array, values: Array) -> Array:
    values = np.append(values, np.nan)  # for the bins that `local` calls -1
    return partner_sums(pixels, local, values, np.zeros(len(values) + 1, np.int64))[:2, :, :-1, 0]


@njit(cache=True, nogil=True)
def _add_pairs(maps: Array, first: Array, second: Array, values: Array, sums: Array) -> None:
    for k in range(len(maps)):
        contacts = marks = 0.0  # of the first bin, while it stays the same
        for pair in range(len(first)):
            i, j, count = np.uint32(first[pair]), np.uint32(second[pair]), maps[k, pair]
            contacts += count
            marks += count * values[j]
            sums[0, k, j] += count
            sums[1, k, j] += count * values[i]
            if pair + 1 == len(first) or first[pair + 1] != i:
                sums[0, k, i] += contacts
                sums[1, k, i] += marks
                contacts = marks = 0.0


def _scores(sums: Array, factors: Array) -> Array:
    expected, marks, contacts, observed = sums
    typical = marks.sum(axis=0) / (expected.sum(axis=0) + 1e-12)
    scores = (marks + 1e-6 * typical) / (expected + 1e-6)
    # For each bin, a ridge regression of what the maps miss. Its prior is fitted across the bins.
    weight = 1 / (contacts.mean(axis=1, keepdims=True) + contacts.mean() + 1e-12)
    missed = weight * (observed - contacts * scores)
    missed -= weight * contacts * missed.sum(axis=0) / ((weight * contacts).sum(axis=0) + 1e-12)
    score, noise = factors.T @ missed, (factors**2).T @ missed**2
    information = (factors**2).T @ (weight * contacts)
    prior = np.sum(score**2 - noise, axis=1) / (np.sum(information**2, axis=1) + 1e-12)
    signal = prior.clip(0)[:, None] * information
    own = OWN_WEIGHT * (observed - contacts * scores) / (expected + contacts + OWN_PRIOR)
    return scores + own + factors @ (score * signal / (signal * information + noise + 1e-12))
