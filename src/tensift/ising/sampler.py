"""Gibbs sampling from P(x) ∝ exp(Σ_i h_i x_i + Σ_e w_e Π_{i∈e} x_i), on any hypergraph.

Every row is the last state of a chain of its own, so rows are independent. Chains advance side by
side in blocks, which lets the processor update many of them with one instruction.
"""

import warnings

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from tensift.errors import InputError
from tensift.ising.hypergraphs import Couplings, Seed, check_couplings
from tensift.parallel import thread_map
from tensift.progress import track

BLOCK = 256  # chains that advance together
PILOT_CHAINS = 1024
PILOT_LAGS = (4, 8, 16, 32, 64, 128, 256, 512)
SWEEPS_PER_LAG = 8
STRONGEST_FIELD = 300  # beyond it, a node's odds leave the range of a float


def sample_ising(
    couplings: Couplings,
    n_nodes: int,
    n_samples: int,
    fields: ArrayLike | None = None,
    random_state: Seed = None,
    sweeps: int | None = None,
) -> np.ndarray:
    """Draw from P(x) ∝ exp(Σ_i h_i x_i + Σ_e w_e Π_{i∈e} x_i), with a Gibbs chain for each row.

    Args:
        couplings: The weight w of each tuple of nodes.
        n_nodes: The number of columns.
        n_samples: The number of rows.
        fields: h, with one value for each node, or one for each row and node. 0 if not given.
        random_state: A seed or a NumPy generator.
        sweeps: The length of each chain. By default, eight times as long as a pilot run takes to
            forget its state, with a warning if it never does.
    Returns:
        Independent rows of ±1, as int8 of shape (n_samples, n_nodes).
    """
    rng = np.random.default_rng(random_state)
    chains = Chains(couplings, n_nodes, n_samples, fields, rng)
    if sweeps is None:
        pilot = Chains(couplings, n_nodes, PILOT_CHAINS, chains.fields.mean(axis=0), rng)
        sweeps = SWEEPS_PER_LAG * _forgetting_lag(pilot)
    return chains.advance(sweeps)


class Chains:
    """Independent Gibbs chains, each from a uniformly random start."""

    def __init__(
        self,
        couplings: Couplings,
        n_nodes: int,
        n_chains: int,
        fields: ArrayLike | None = None,
        random_state: Seed = None,
    ) -> None:
        if n_nodes < 1 or n_chains < 1:
            raise InputError("Sampling needs at least one node and one sample.")
        check_couplings(couplings, n_nodes)
        self.fields = _checked_fields(fields, n_chains, n_nodes)
        _check_strength(couplings, self.fields)
        self._terms = _terms_by_node(couplings, n_nodes)
        rng = np.random.default_rng(random_state)
        n_blocks = -(-n_chains // BLOCK)
        self._down = rng.integers(2, size=(n_blocks, n_nodes, BLOCK), dtype=np.uint8)
        self._streams = rng.integers(2**64, size=(n_blocks, BLOCK), dtype=np.uint64)

    def advance(self, sweeps: int) -> np.ndarray:
        """Update every node `sweeps` times, and return the states as rows of ±1."""
        n_chains, n_nodes = self.fields.shape

        def advance_block(block: int) -> None:
            fields = self.fields[block * BLOCK : (block + 1) * BLOCK]
            field_odds = np.ones((n_nodes, BLOCK))
            field_odds[:, : len(fields)] = np.exp(-2 * fields.T)
            _sweep(self._down[block], self._streams[block], field_odds, *self._terms, sweeps)

        blocks = range(len(self._down))
        for _ in track(thread_map(advance_block, blocks), "Sampling", len(blocks)):
            pass
        down = self._down.transpose(0, 2, 1).reshape(-1, n_nodes)[:n_chains]
        return np.ascontiguousarray(1 - 2 * down.view(np.int8))


def memory(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Each node's correlation, across chains, between its states at two times."""
    mean_before, mean_after = before.mean(axis=0), after.mean(axis=0)
    covariance = (before * after).mean(axis=0) - mean_before * mean_after
    variance = 1 - (mean_before**2 + mean_after**2) / 2
    # The floor keeps a node that is rare in the sample from looking slow by chance.
    return covariance / np.maximum(variance, 0.05)


def _forgetting_lag(pilot: Chains) -> int:
    n_chains, n_nodes = pilot.fields.shape
    noise = (np.sqrt(2 * np.log(n_nodes)) + 2) / np.sqrt(n_chains)
    before = pilot.advance(PILOT_LAGS[0])
    for lag in PILOT_LAGS:
        after = pilot.advance(lag)
        if memory(before, after).max() < noise:
            return lag
        before = after
    warnings.warn(
        f"The chains still remember their state after {lag} sweeps, so the rows may not follow the "
        "model. Weaken the couplings, or set `sweeps` yourself.",
        stacklevel=3,
    )
    return lag


def _checked_fields(fields: ArrayLike | None, n_rows: int, n_nodes: int) -> np.ndarray:
    values = np.asarray(0.0 if fields is None else fields, dtype=np.float64)
    if values.shape not in {(), (n_nodes,), (n_rows, n_nodes)} or not np.isfinite(values).all():
        raise InputError(
            f"`fields` must be finite, of shape ({n_nodes},) or ({n_rows}, {n_nodes}); "
            f"its shape is {values.shape}."
        )
    return np.broadcast_to(values, (n_rows, n_nodes))


def _check_strength(couplings: Couplings, fields: np.ndarray) -> None:
    strength = np.maximum(fields.max(axis=0), -fields.min(axis=0))
    for edge, weight in couplings.items():
        strength[list(edge)] += abs(weight)
    if strength.max() > STRONGEST_FIELD:
        raise InputError(
            f"The field and couplings of node {strength.argmax()} add up to {strength.max():.0f} "
            f"in size, and the limit is {STRONGEST_FIELD}. Scale them down."
        )


def _terms_by_node(
    couplings: Couplings, n_nodes: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each node's hyperedges, as nested ranges: node to terms, and term to its other nodes."""
    terms = sorted(
        (node, [other for other in edge if other != node], weight)
        for edge, weight in couplings.items()
        for node in edge
    )
    first_term = np.searchsorted([node for node, _, _ in terms], np.arange(n_nodes + 1))
    first_other = np.cumsum([0] + [len(others) for _, others, _ in terms])
    others = np.array([other for _, others, _ in terms for other in others], dtype=np.int64)
    return first_term, first_other, others, np.exp([-2.0 * weight for _, _, weight in terms])


@njit(cache=True, nogil=True)
def _sweep(
    down: np.ndarray,
    streams: np.ndarray,
    field_odds: np.ndarray,
    first_term: np.ndarray,
    first_other: np.ndarray,
    others: np.ndarray,
    term_odds: np.ndarray,
    sweeps: int,
) -> None:
    # The odds of -1 against +1 are a product of one factor for each term, so no exp is needed.
    odds = np.empty(BLOCK)
    negative = np.empty(BLOCK, np.uint8)
    for _ in range(sweeps):
        for node in range(len(down)):
            for chain in range(BLOCK):
                odds[chain] = field_odds[node, chain]
            for term in range(first_term[node], first_term[node + 1]):
                for chain in range(BLOCK):
                    negative[chain] = 0
                for place in range(first_other[term], first_other[term + 1]):
                    other = np.uint64(others[place])
                    for chain in range(BLOCK):
                        negative[chain] ^= down[other, chain]
                factor, inverse = term_odds[term], 1 / term_odds[term]
                for chain in range(BLOCK):
                    odds[chain] *= inverse if negative[chain] else factor
            for chain in range(BLOCK):
                streams[chain] += np.uint64(0x9E3779B97F4A7C15)
                down[node, chain] = _uniform(streams[chain]) * (1 + odds[chain]) >= 1


@njit(cache=True, nogil=True, inline="always")
def _uniform(counter: np.uint64) -> float:
    """The output function of the SplitMix64 generator, as a number in [0, 1)."""
    bits = (counter ^ (counter >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return float(np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(11))) * 2.0**-53
