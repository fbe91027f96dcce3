"""Hi-C-like cells with planted types, batches and false zeros, drawn from outside the model."""

from dataclasses import dataclass, replace

import numpy as np

from tensift.containers.contacts import Bins, Cell, Contacts, Pixels


@dataclass
class Planted:
    contacts: Contacts
    intensity: np.ndarray  # (cells, bins, bins) of chr1, like the next two
    counts: np.ndarray
    false_zeros: np.ndarray


def plant(
    types,
    depth=3000,
    *,
    batches=0,
    batch_effect=0.0,
    effect=0.5,
    dropout=0.0,
    dropout_effect=0.0,
    copies=None,
    decay=1.0,
    patterns=None,
    size=np.inf,
    n_bins=(60, 45),
    seed=0,
):
    """One cell for each of `types`. Each type and batch has compartments of its own.

    `depth` (contacts before dropout) and `dropout` are one number, or one for each cell.
    `dropout_effect` is added to or taken from the dropout, in a pattern of each type's own.
    `copies` is (types, chromosomes), relative to the normal number. `decay` is the exponent of
    the distance, one or for each cell. `patterns` is (cells, any): weights of further compartments.
    """
    rng = np.random.default_rng(seed)
    types = np.asarray(types)
    batches, depth, dropout = (np.broadcast_to(x, types.shape) for x in (batches, depth, dropout))
    bins = Bins.fixed({f"chr{c + 1}": n * 10**6 for c, n in enumerate(n_bins)}, 10**6)
    drawn = []
    for chrom, n in enumerate(n_bins):
        by_type = effect * _checkerboards(types.max() + 1, n, rng)
        by_batch = batch_effect * _checkerboards(batches.max() + 1, n, rng)
        coverage = rng.lognormal(0, 0.2, n)
        distance = abs(np.subtract.outer(np.arange(n), np.arange(n))).clip(1)
        shape = np.triu(np.outer(coverage, coverage) / distance, 1)
        intensity = shape * np.exp(by_type[types] + by_batch[batches])
        intensity *= distance ** (1 - np.reshape(decay, (-1, 1, 1)))
        if patterns is not None:
            intensity *= np.exp(
                np.tensordot(patterns, _checkerboards(patterns.shape[1], n, rng, 1), 1)
            )
        intensity *= (depth * n / sum(n_bins) / intensity.sum(axis=(1, 2)))[:, None, None]
        if copies is not None:
            intensity *= copies[types, chrom, None, None]
        noise = rng.gamma(size, 1 / size, intensity.shape) if np.isfinite(size) else 1
        latent = rng.poisson(intensity * noise)
        chance = dropout[:, None, None]
        if dropout_effect:
            chance = chance + dropout_effect * _checkerboards(types.max() + 1, n, rng)[types]
        masked = rng.random(latent.shape) < chance
        drawn.append((intensity, latent * ~masked, (latent > 0) & masked))
    cells = (_cell(k, bins, [counts[k] for _, counts, _ in drawn]) for k in range(len(types)))
    return Planted(Contacts.from_cells(bins, cells), *(upper + upper.mT for upper in drawn[0]))


def _checkerboards(count, n_bins, rng, width=3):
    sign = rng.choice([-1, 1], (count, n_bins // width + 1)).repeat(width, axis=1)[:, :n_bins]
    return sign[:, :, None] * sign[:, None, :]


def _cell(index, bins, maps):
    parts = [
        np.vstack([np.nonzero(counts) + start, counts[counts > 0]])
        for start, counts in zip(bins.chrom_offsets, maps, strict=False)
    ]
    pixels = Pixels(*np.hstack(parts))
    return Cell(f"cell{index}", pixels, int(pixels.counts.sum()))


def with_duplicates(contacts, copies=1.0, seed=0):
    """Each contact gets a Poisson number of further copies."""
    extra = np.random.default_rng(seed).poisson(copies * contacts.count)
    return replace(contacts, count=(contacts.count + extra).astype(np.int32))


def with_doublets(contacts, types, count, seed=0):
    """The other cells, then `count` doublets of two types; and the types of those others.

    Each of its two cells gives at least a third of a doublet, which is as deep as a random cell.
    """
    rng, depths, cells = np.random.default_rng(seed), contacts.total_counts(), list(contacts)
    free, doublets = np.ones(len(cells), bool), []
    while len(doublets) < count:
        pair, weight = rng.choice(np.flatnonzero(free), 2, replace=False), rng.uniform(1 / 3, 2 / 3)
        keep = np.array([weight, 1 - weight]) * rng.choice(depths) / depths[pair]
        if types[pair[0]] != types[pair[1]] and keep.max() <= 1:
            free[pair] = False
            parts = [cells[k].pixels for k in pair]
            parts = [
                p._replace(counts=rng.binomial(p.counts, s))
                for p, s in zip(parts, keep, strict=True)
            ]
            pixels = Pixels(*np.hstack(parts))
            pixels = pixels.where(pixels.counts > 0).tidy()
            doublets.append(Cell(f"doublet{len(doublets)}", pixels, pixels.total()))
    singles = [cells[k] for k in np.flatnonzero(free)]
    return Contacts.from_cells(contacts.bins, singles + doublets), types[free]


def calibration_gap(probability, counts, false_zeros, least=1000):
    """The largest gap between predicted and true shares, over tenths that hold enough zeros."""
    zeros = np.triu(counts == 0, 1)
    predicted, truth = probability[zeros], false_zeros[zeros]
    tenth = np.minimum(predicted * 10, 9).astype(int)
    filled = [tenth == t for t in range(10) if np.sum(tenth == t) >= least]
    return max(abs(predicted[own].mean() - truth[own].mean()) for own in filled)
