"""Hi-C-like cells with planted types, batches and false zeros, drawn from outside the model."""

from dataclasses import dataclass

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
    size=np.inf,
    n_bins=(60, 45),
    seed=0,
):
    """One cell for each of `types`. Each type and batch has compartments of its own.

    `depth` (contacts before dropout) and `dropout` are one number, or one for each cell.
    `dropout_effect` is added to or taken from the dropout, in a pattern of each type's own.
    `copies` is (types, chromosomes), relative to the normal number.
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


def _checkerboards(count, n_bins, rng):
    sign = rng.choice([-1, 1], (count, n_bins // 3 + 1)).repeat(3, axis=1)[:, :n_bins]
    return sign[:, :, None] * sign[:, None, :]


def _cell(index, bins, maps):
    parts = [
        np.vstack([np.nonzero(counts) + start, counts[counts > 0]])
        for start, counts in zip(bins.chrom_offsets, maps, strict=False)
    ]
    pixels = Pixels(*np.hstack(parts))
    return Cell(f"cell{index}", pixels, int(pixels.counts.sum()))


def calibration_gap(probability, counts, false_zeros, least=1000):
    """The largest gap between predicted and true shares, over tenths that hold enough zeros."""
    zeros = np.triu(counts == 0, 1)
    predicted, truth = probability[zeros], false_zeros[zeros]
    tenth = np.minimum(predicted * 10, 9).astype(int)
    filled = [tenth == t for t in range(10) if np.sum(tenth == t) >= least]
    return max(abs(predicted[own].mean() - truth[own].mean()) for own in filled)
