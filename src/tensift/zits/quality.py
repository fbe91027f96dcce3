"""What each cell's contacts say of its library: their ranges, their repeats, and junk."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from tensift.containers.contacts import Contacts
from tensift.parallel import thread_map
from tensift.zits.likelihood import Array
from tensift.zits.pixels import read_only

SHORT_BP, MITOTIC_BP = 2_000_000, 12_000_000  # the ranges of Nagano et al. 2017
DIAGONAL, SHORT, MITOTIC, LONG, TRANS, LONE_PIXELS, LONE_CONTACTS = range(7)
FAR_BINS, EMPTY_AROUND = 20, 2  # a lone pixel is this far out, with no other this near
MOST_COPIES, LEAST_LONE_PIXELS = 20, 10
DUPLICATED = 0.25  # loci that touch leave several true contacts, which gives rates up to 0.2
JUNK = 0.5  # of the median cell's share of local contacts
BLOCK_CELLS = 64


@dataclass(frozen=True, eq=False)
class Quality:
    counts: Array  # (cells, 7): contacts in each range, then lone pixels and their contacts

    @classmethod
    def of(cls, contacts: Contacts) -> Quality:
        bins, counts = contacts.bins, np.zeros((len(contacts), 7))
        bin1, bin2, count = map(read_only, (contacts.bin1, contacts.bin2, contacts.count))

        def add(first: int) -> None:
            offsets = np.array(contacts.cell_offsets[first : first + BLOCK_CELLS + 1], np.int64)
            contacts.touch(range(first, first + len(offsets) - 1))
            _count(bin1, bin2, count, offsets, bins.chrom_of_bin, bins.start, counts[first:])

        list(thread_map(add, range(0, len(contacts), BLOCK_CELLS)))
        return cls(counts)

    def __getitem__(self, cells: Array) -> Quality:
        return Quality(self.counts[cells])

    def share(self, ranges: list[int], of: list[int]) -> Array:
        whole = self.counts[:, of].sum(axis=1)
        return self.counts[:, ranges].sum(axis=1) / np.where(whole > 0, whole, np.nan)

    @property
    def measures(self) -> dict[str, Array]:
        cis = [DIAGONAL, SHORT, MITOTIC, LONG]
        return {
            "trans_share": self.share([TRANS], [*cis, TRANS]),
            "short_range_share": self.share([DIAGONAL, SHORT], cis),
            "mitotic_share": self.share([MITOTIC], cis),
            "duplicate_rate": self.duplicate_rate,
        }

    @property
    def duplicate_rate(self) -> Array:
        """A lone pixel seldom holds two molecules, so its further contacts are copies."""
        enough = self.counts[:, LONE_PIXELS] >= LEAST_LONE_PIXELS
        return np.where(enough, 1 - self.share([LONE_PIXELS], [LONE_CONTACTS]), np.nan)

    @property
    def pooled_duplicate_rate(self) -> float:
        pixels, contacts = self.counts[:, [LONE_PIXELS, LONE_CONTACTS]].sum(axis=0)
        return 1 - pixels / contacts if pixels >= LEAST_LONE_PIXELS**2 else 0.0

    @property
    def short_share(self) -> Array:
        """Without the main diagonal, which follows the protocol more than the cell."""
        return self.share([SHORT], [SHORT, MITOTIC, LONG])

    @property
    def junk(self) -> Array:
        """Cells of mostly random ligations, which hardly ever join two loci within 12 Mb."""
        local = np.nan_to_num(self.share([SHORT, MITOTIC], [SHORT, MITOTIC, LONG, TRANS]))
        return local < JUNK * np.median(local)


@njit(cache=True, nogil=True)
def _count(
    bin1: Array, bin2: Array, count: Array, offsets: Array, chrom: Array, start: Array, out: Array
) -> None:
    # For each row around a pixel, the first pixel that is not yet behind. They only move on.
    ahead = np.empty(2 * EMPTY_AROUND + 1, np.int64)
    for k in range(len(offsets) - 1):
        ahead[:], stop = offsets[k], offsets[k + 1]
        for t in range(offsets[k], stop):
            i, j = bin1[t], bin2[t]
            span = start[j] - start[i]
            if chrom[i] != chrom[j]:
                kind = TRANS
            elif j - i <= 1 or span < SHORT_BP:
                kind = DIAGONAL if i == j else SHORT
            else:
                kind = MITOTIC if span < MITOTIC_BP else LONG
            out[k, kind] += count[t]
            if j - i < FAR_BINS or not count[t]:
                continue
            if t + 1 < stop and bin1[t + 1] == i and bin2[t + 1] <= j + EMPTY_AROUND:
                continue
            for place in range(len(ahead)):
                row, u = i + place - EMPTY_AROUND, ahead[place]
                while u < stop and (
                    bin1[u] < row or (bin1[u] == row and bin2[u] < j - EMPTY_AROUND)
                ):
                    u += 1
                ahead[place] = u
                if u != t and u < stop and bin1[u] == row and bin2[u] <= j + EMPTY_AROUND:
                    break
            else:
                out[k, LONE_PIXELS] += 1
                out[k, LONE_CONTACTS] += min(count[t], MOST_COPIES)
