"""The compiled kernels and band helpers, against dense arrays."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import convolve2d

from tensift.containers.contacts import Bins, Cell, Contacts, Pixels
from tensift.zits.bands import spread, to_band, to_dense
from tensift.zits.default.tiles import OFFSETS, level_widths, tile_counts
from tensift.zits.pixels import cis_pixels

seeds = st.integers(0, 1000)


def random_genome(seed, n_bins):
    """Three cells with cis and trans pixels, and the usable upper triangles of chromosome b."""
    rng = np.random.default_rng(seed)
    bins = Bins.fixed({"a": 3, "b": n_bins, "c": 2}, 1)
    bins.mappable[rng.integers(len(bins))] = False
    maps = np.triu(rng.poisson(0.7, (3, len(bins), len(bins))))
    cells = [Cell(str(k), Pixels(*np.nonzero(m), m[m > 0]), 0) for k, m in enumerate(maps)]
    usable = np.triu(maps * np.outer(bins.mappable, bins.mappable), 1)
    return Contacts.from_cells(bins, cells), usable[:, 3:-2, 3:-2]


@given(seeds, st.integers(2, 40))
def test_pixels_give_the_dense_maps_and_their_sums(seed, n_bins):
    contacts, usable = random_genome(seed, n_bins)
    pixels, usable = cis_pixels(contacts, "b", [2, 0]), usable[[2, 0]]
    np.testing.assert_array_equal(to_dense(pixels.band(n_bins + 2)), usable + usable.mT)
    by_distance = [np.trace(usable, d, 1, 2) for d in range(n_bins)]
    np.testing.assert_array_equal(pixels.totals(np.arange(n_bins)).T, by_distance)
    weights = np.array([[1, 2], [3, -1]])
    expected = to_band(np.tensordot(weights.T, usable, 1), 1)
    np.testing.assert_array_equal(pixels.weighted_bands(pixels.count, weights, 1), expected)


@given(seeds, st.integers(2, 60))
def test_tiles_are_sums_over_squares(seed, n_bins):
    contacts, usable = random_genome(seed, n_bins)
    widths = level_widths(n_bins, smoothing=True)
    levels = np.split(tile_counts(cis_pixels(contacts, "b"), widths), np.cumsum(widths), axis=2)
    for level, tiles in enumerate(levels[: len(widths) - 1]):
        edges = np.arange(0, n_bins, 2**level)
        squares = np.add.reduceat(np.add.reduceat(usable, edges, 1), edges, 2)
        np.testing.assert_array_equal(tiles.mT, to_band(squares, OFFSETS)[..., 1:])


@given(seeds, st.integers(1, 20), st.sampled_from([1, 2, 4, 8]))
def test_spreading_is_a_convolution(seed, n_bins, step):
    # Far enough from the diagonal that nothing crosses it, where a band has no mirror image.
    upper = np.triu(np.random.default_rng(seed).random((n_bins + step,) * 2), step)
    taps = np.zeros(2 * step + 1)
    taps[::step] = 0.5, 1, 0.5
    expected = np.triu(convolve2d(upper, np.outer(taps, taps), "same"))
    found = to_dense(spread(to_band(upper[None], len(upper) + step), step))[0]
    np.testing.assert_allclose(np.triu(found), expected, atol=1e-5)
