"""One node's lasso path, compiled: proximal Newton on a working set, checked by scans of bits.

A feature is the node's column times k-1 others, so a row's margin is Σ b·feature and the loss's
slope along a feature is -mean(feature · miss), where miss = 1 / (1 + exp(margin)). Columns are
packed 64 rows to a word, with 1 for -1, so that a product of columns is an exclusive or.

A scan rounds `miss` to a few binary digits, and gets every candidate's slope from counts of bits.
No slope is off by more than the mean rounding error, so a candidate whose rounded slope is further
than that below λ is proven to be zero. The others join the working set, which is solved exactly.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numba.extending import intrinsic

Array = np.ndarray

TOLERANCE = 2e-5  # of optimality, as a share of λ; the objective's error is about (TOLERANCE·λ)²
LANES = 32  # tails are scanned in multiples of this, so that the loop has no scalar remainder
MOST_DIGITS = 33
MOST_NEWTON_STEPS = 200
SOLVED, TOO_DENSE, STALLED = 0, 1, 2

kernel = njit(cache=True, nogil=True, error_model="numpy")
# Sums may be reordered, which lets them use vector instructions.
inner = njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract"})


class Candidates(NamedTuple):
    """Sets of nodes. Set `h * len(tails) + t` joins `heads[h]` and `tails[t]`."""

    columns: Array  # (nodes, words)
    heads: Array
    tails: Array
    first_tail: Array  # of each head: earlier tails do not follow it in sorted order
    tail_words: Array  # (words, tails padded to LANES): the product of each tail's columns


class Rows(NamedTuple):
    """The fit on each row, padded to whole words with rows that are predicted perfectly."""

    n: int
    odds: Array  # exp(margin)
    miss: Array


def _population_count(typing_context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


_count_bits: Any = intrinsic(_population_count)


@kernel
def node_path(
    candidates: Candidates, node: int, n_rows: int, lambdas: Array, capacity: int, patience: float
) -> tuple[int, Array, Array, Array]:
    """Solve at each of the falling `lambdas`, or until BIC is `patience` above its least value.

    Returns a status, the working set, its coefficients at each λ, and the BIC at each λ.
    """
    length = 64 * len(candidates.tail_words)
    rows = Rows(n_rows, np.empty(length), np.empty(length))
    for row in range(length):
        rows.odds[row], rows.miss[row] = (1.0, 0.5) if row < n_rows else (np.inf, 0.0)
    scanned = np.zeros(length)
    chosen, coef = np.empty(capacity + 1, np.int64), np.empty(capacity)
    signs = np.empty((0, length), np.int8)
    path, bic = np.empty((len(lambdas), capacity)), np.empty(len(lambdas))
    sizes = np.empty(len(lambdas), np.int64)
    size, done, status = len(signs), 0, SOLVED
    steepest_outside, least_bic, loss = np.inf, np.inf, np.log(2.0)
    while done < len(lambdas):
        penalty = lambdas[done]
        steps, loss = _solve(signs, coef, size, rows, penalty, loss)
        if steps == MOST_NEWTON_STEPS:
            status = STALLED
            break
        # No slope has moved since the last scan by more than `miss` has, on average.
        if steepest_outside + _distance(rows.miss, scanned) / n_rows > penalty:
            for row in range(length):
                scanned[row] = rows.miss[row]
            upcoming = lambdas[min(done + 1, len(lambdas) - 1)]
            room = min(max(size, 32), capacity - size)
            found, steepest_outside = _scan(
                candidates, node, rows, penalty, upcoming, chosen, size, room
            )
            signs = _with_signs(signs, size, size + found, chosen, candidates, node)
            for member in range(size, size + found):
                coef[member] = 0.0
            size += found
            if found > 0:
                continue
            if steepest_outside > penalty:
                status = TOO_DENSE
                break
        bic[done], sizes[done] = 2 * n_rows * loss, size
        for member in range(size):
            path[done, member] = coef[member]
            bic[done] += np.log(n_rows) * (coef[member] != 0)
        least_bic = min(least_bic, bic[done])
        done += 1
        if bic[done - 1] > least_bic + patience:
            break
    for step in range(done):
        for member in range(sizes[step], size):
            path[step, member] = 0.0
    return status, chosen[:size], path[:done, :size], bic[:done]


@inner
def _head_word(candidates: Candidates, node: int, head: int, word: int) -> np.uint64:
    bits = candidates.columns[node, word]
    for place in range(candidates.heads.shape[1]):
        bits ^= candidates.columns[candidates.heads[head, place], word]
    return bits


@inner
def _distance(one: Array, other: Array) -> float:
    total = 0.0
    for place in range(len(one)):
        total += abs(one[place] - other[place])
    return total


@inner
def _holds(values: Array, value: int) -> bool:
    found = False
    for place in range(len(values)):
        found |= values[place] == value
    return found


@inner
def _with_signs(
    signs: Array, size: int, new_size: int, chosen: Array, candidates: Candidates, node: int
) -> Array:
    """`signs`, grown if need be, with the new members' features unpacked to ±1."""
    grown, tail_words = signs, candidates.tail_words
    if new_size > len(signs):
        grown = np.empty((2 * new_size, signs.shape[1]), np.int8)
        for member in range(size):
            for row in range(signs.shape[1]):
                grown[member, row] = signs[member, row]
    for member in range(size, new_size):
        head, tail = divmod(chosen[member], len(candidates.tails))
        for word in range(len(tail_words)):
            bits = _head_word(candidates, node, head, word) ^ tail_words[word, tail]
            for lane in range(64):
                negative = (bits >> np.uint64(lane)) & np.uint64(1)
                grown[member, np.uint64(64 * word + lane)] = -1 if negative else 1
    return grown


@inner
def _rounded(miss: Array, n_rows: int, digits: int) -> tuple[Array, float, int, float]:
    """`miss` as binary digits packed by row, their unit, their total, and the mean error."""
    levels = np.empty(len(miss), np.int64)
    largest = 1
    for row in range(len(miss)):
        largest = max(largest, int(miss[row] * 2.0**40) + 1)
    unit = largest * 2.0**-40 / ((1 << digits) - 1)
    total, error, scale = 0, 0.0, 1 / unit
    for row in range(len(miss)):
        levels[row] = np.int64(miss[row] * scale + 0.5)
        total += levels[row]
        error += abs(miss[row] - unit * levels[row])
    planes = np.empty((digits, len(miss) // 64), np.uint64)
    for digit in range(digits):
        for word in range(np.uint64(planes.shape[1])):
            bits = 0
            for lane in range(np.uint64(64)):
                bits |= ((levels[np.uint64(64) * word + lane] >> digit) & 1) << np.int64(lane)
            planes[digit, word] = bits
    return planes, unit / n_rows, total, error / n_rows


@inner
def _scan(
    candidates: Candidates,
    node: int,
    rows: Rows,
    penalty: float,
    upcoming: float,
    chosen: Array,
    size: int,
    room: int,
) -> tuple[int, float]:
    """Append to `chosen` the steepest candidates that may enter at this λ or the upcoming one.

    Returns their number, at most `room`, and a bound on the slope of every candidate left outside.
    """
    # Enough digits that rounding lets in few candidates whose slope is mere noise.
    noise = 0.5 / np.sqrt(rows.n)
    affordable = max(penalty - 3.5 * noise, 0.3 * min(noise, penalty))
    for digits in range(3, MOST_DIGITS + 1, 3):
        planes, unit, total, error = _rounded(rows.miss, rows.n, digits)
        if error <= affordable:
            break
    # Slopes are compared in whole units. Those above `bar` are wanted.
    bar = int(np.floor((min(penalty - error, upcoming) - 1e-12) / unit))
    _, heads, tails, first_tail, tail_words = candidates
    counts, slopes = np.empty(tail_words.shape[1], np.uint64), np.empty(room + 1, np.int64)
    found, steepest = 0, 0
    for head in range(len(heads)):
        if _holds(heads[head], node):
            continue
        start, stop = np.uint64(first_tail[head] // LANES * LANES), np.uint64(len(counts))
        for tail in range(start, stop):
            counts[tail] = 0
        for word in range(len(tail_words)):
            bits = _head_word(candidates, node, head, word)
            for digit in range(0, digits, 3):
                ones, twos = planes[digit, word], planes[digit + 1, word]
                fours = planes[digit + 2, word]
                for tail in range(start, stop):
                    negative = bits ^ tail_words[word, tail]
                    count = _count_bits(negative & ones)
                    count += _count_bits(negative & twos) << np.uint64(1)
                    count += _count_bits(negative & fours) << np.uint64(2)
                    counts[tail] += count << np.uint64(digit)
        for tail in range(np.uint64(first_tail[head]), np.uint64(len(tails))):
            slope = abs(total - 2 * int(np.int64(counts[tail])))
            if slope <= bar:
                steepest = max(steepest, slope)
                continue
            candidate = head * len(tails) + int(np.int64(tail))
            if _holds(tails[tail], node) or _holds(chosen[:size], candidate):
                continue
            place = found
            while place > 0 and slopes[place - 1] < slope:
                slopes[place], chosen[size + place] = slopes[place - 1], chosen[size + place - 1]
                place -= 1
            slopes[place], chosen[size + place] = slope, candidate
            if found < room:
                found += 1
            else:
                bar = steepest = slopes[room]
    return found, steepest * unit + error


@inner
def _solve(
    signs: Array, coef: Array, size: int, rows: Rows, penalty: float, loss: float
) -> tuple[int, float]:
    """Proximal Newton on the working set, in place. Returns the number of steps and the loss."""
    n_rows, _, miss = rows
    slope, free = np.empty(size), np.empty(size, np.int64)
    hessian = np.empty((0, 0))
    n_free, last_violation = len(hessian), np.inf
    is_free = np.zeros(size, np.uint64)
    for steps in range(MOST_NEWTON_STEPS):
        violation = 0.0
        for member in range(size):
            pull = 0.0
            for row in range(len(miss)):
                pull += signs[member, row] * miss[row]
            slope[member] = -pull / n_rows
            off = abs(slope[member]) - penalty
            if coef[member] != 0:
                off = abs(slope[member] + np.copysign(penalty, coef[member]))
            violation = max(violation, off)
            if not is_free[member] and (coef[member] != 0 or off > TOLERANCE * penalty):
                is_free[member], free[n_free] = 1, member
                n_free += 1
        if violation <= TOLERANCE * penalty:
            return steps, loss
        # An old Hessian is kept for as long as it makes the violation fall quickly.
        if n_free > len(hessian) or violation > 0.1 * last_violation:
            hessian = _hessian(signs, free, n_free, miss, n_rows)
        change = _newton_step(hessian, slope, coef, free, penalty, violation)
        loss = _take_step(signs, coef, free, change, rows, penalty, loss)
        last_violation = violation
    return MOST_NEWTON_STEPS, loss


@inner
def _hessian(signs: Array, free: Array, n_free: int, miss: Array, n_rows: int) -> Array:
    """In single precision: its error slows convergence a little, but does not move the optimum."""
    hessian = np.empty((n_free, n_free))
    weighted = np.empty(len(miss), np.float32)
    for a in range(n_free):
        one = np.uint64(free[a])
        for row in range(len(miss)):
            weighted[row] = signs[one, row] * miss[row] * (1 - miss[row])
        for b in range(a + 1):
            other, total = np.uint64(free[b]), np.float32(0)
            for row in range(len(miss)):
                total += np.float32(signs[other, row]) * weighted[row]
            hessian[a, b] = hessian[b, a] = total / n_rows
        hessian[a, a] = hessian[a, a] * (1 + 1e-5) + 1e-12
    return hessian


@inner
def _newton_step(
    hessian: Array, slope: Array, coef: Array, free: Array, penalty: float, violation: float
) -> Array:
    """Minimise the quadratic model plus the penalty, by coordinate descent."""
    n_free = len(hessian)
    moved, model_slope = np.empty(n_free), np.empty(n_free)
    for a in range(n_free):
        moved[a], model_slope[a] = coef[free[a]], slope[free[a]]
    for _ in range(1000):
        largest = 0.0
        for a in range(n_free):
            pull = hessian[a, a] * moved[a] - model_slope[a]
            value = np.copysign(max(abs(pull) - penalty, 0.0), pull) / hessian[a, a]
            change, moved[a] = value - moved[a], value
            if change != 0:
                largest = max(largest, abs(change) * hessian[a, a])
                for b in range(n_free):
                    model_slope[b] += change * hessian[a, b]
        if largest < 1e-3 * violation:
            break
    for a in range(n_free):
        moved[a] -= coef[free[a]]
    return moved


@inner
def _take_step(
    signs: Array, coef: Array, free: Array, change: Array, rows: Rows, penalty: float, loss: float
) -> float:
    """Move by `change`, halved until the objective does not rise, and return the new loss."""
    n_rows, odds, miss = rows
    trial = np.empty(len(odds))
    for _ in range(100):  # by then nothing is left of the step
        added_penalty = 0.0
        for row in range(len(odds)):
            trial[row] = odds[row]
        for a in range(len(change)):
            member = np.uint64(free[a])
            added_penalty += penalty * (abs(coef[member] + change[a]) - abs(coef[member]))
            # Features are ±1, so exp(margin) changes by one of two factors: rows need no exp.
            up, down = np.exp(change[a]), np.exp(-change[a])
            for row in range(len(odds)):
                trial[row] *= up if signs[member, row] > 0 else down
        for row in range(len(odds)):
            miss[row] = 1 / (1 + trial[row])
        new_loss = 0.0
        for word in range(np.uint64(len(odds) // 64)):
            likelihood = 1.0
            for lane in range(np.uint64(64)):
                likelihood *= 1 - miss[np.uint64(64) * word + lane]
            new_loss -= np.log(likelihood) / n_rows
        if new_loss + added_penalty <= loss + 1e-12:
            break
        for a in range(len(change)):
            change[a] /= 2
    for a in range(len(change)):
        coef[free[a]] += change[a]
    for row in range(len(odds)):
        odds[row] = trial[row]
    return new_loss
