"""Compiled loops of the scan over all candidates."""

import numpy as np
from numba import njit


@njit(cache=True, nogil=True, fastmath=True)
def products(
    centred: np.ndarray,
    residuals: np.ndarray,
    sets: np.ndarray,
    start: int,
    plain: np.ndarray,
    mixed: np.ndarray,
) -> None:
    """For rows from `start`: each set's product of centred nodes, and the sum of those products
    in which one node is replaced by its residual. `mixed` may have no columns.
    """
    stop = start + plain.shape[1]
    for index in range(len(sets)):
        product, derivative = plain[index], mixed[index]
        for place in range(sets.shape[1]):
            node = centred[sets[index, place]][start:stop]
            residual = residuals[sets[index, place]][start:stop]
            if place == 0:
                for row in range(len(derivative)):
                    derivative[row] = residual[row]
                for row in range(len(product)):
                    product[row] = node[row]
            else:
                for row in range(len(derivative)):
                    derivative[row] = derivative[row] * node[row] + product[row] * residual[row]
                for row in range(len(product)):
                    product[row] *= node[row]


@njit(cache=True, nogil=True, error_model="numpy")
def standardise(
    scores: np.ndarray,
    heads: np.ndarray,
    tails: np.ndarray,
    head_spread: np.ndarray,
    tail_spread: np.ndarray,
    moments: tuple,
    floor: float,
) -> None:
    """Turn the score of each head joined to each tail into a rough z, or 0 if below `floor`."""
    nodes = np.empty(heads.shape[1] + tails.shape[1], np.int64)
    for head in range(len(heads)):
        # No refinement raises z by more than the root of 2.
        least = np.float32(0.7 * floor * head_spread[head])
        for tail in range(len(tails)):
            score = scores[head, tail]
            scores[head, tail] = 0
            if abs(score) <= least * tail_spread[tail] or heads[head, -1] >= tails[tail, 0]:
                continue
            for place in range(heads.shape[1]):
                nodes[place] = heads[head, place]
            for place in range(tails.shape[1]):
                nodes[heads.shape[1] + place] = tails[tail, place]
            z = _refined(score, (head_spread[head] * tail_spread[tail]) ** 2, nodes, moments)
            if z > floor:
                scores[head, tail] = z


@njit(cache=True, nogil=True, error_model="numpy")
def _refined(score: float, variance: float, nodes: np.ndarray, moments: tuple) -> float:
    """The z of a Poisson count with the score's variance and skewness, from `Moments`."""
    jumps, memories, comodulation, coincidence = moments
    inflation = 1.0
    for lag in range(memories.shape[1]):
        memory = 2.0
        for node in nodes:
            memory *= memories[node, lag]
        inflation += memory
    jump = max(inflation, 1.0)
    variance *= jump
    strongest = 1.0
    for place in range(len(nodes)):
        jump *= jumps[nodes[place]]
        for earlier in range(place):
            variance *= comodulation[nodes[earlier], nodes[place]]
            strongest = max(strongest, coincidence[nodes[earlier], nodes[place]])
    if len(nodes) > 2:
        variance *= strongest
    excess = max(score * jump / variance, -0.999)
    if abs(excess) < 1e-3:
        return abs(score) / np.sqrt(variance)
    deviance = 2 * ((1 + excess) * np.log1p(excess) - excess) / excess**2
    return abs(score) * np.sqrt(deviance / variance)
