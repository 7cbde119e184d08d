"""Compiled algebra on banded symmetric matrices, where `bands[j, d]` is the entry at (j + d, j).

A fit solves thousands of systems of a few dozen cells, and LAPACK's overhead would be nearly all of
the cost. A factor is L D L' in the same layout, with D in place of L's diagonal of ones.
"""

import math

import numpy as np

from auction_core._api.jit import jit

_jit = jit(fastmath={"contract", "reassoc", "arcp"})

_STEP, _LEAST_PENALTY, _MOST_PENALTY = 2.5, 1e-9, 30.0  # the last two per unit of weight
_TINY = 1e-150


@_jit
def assemble(
    moments: np.ndarray, offsets: np.ndarray, gram: np.ndarray, sides: np.ndarray
) -> float:
    """From `loops.add_moments`, add B'WB to `gram` (K, cells, reach), and B' target and B'W1 to
    `sides` (K, 2, cells). Returns the mean weight of a score."""
    width, cells, corners, _ = moments.shape
    mass = 0.0
    for k in range(width):
        for a in range(corners):
            for j in range(cells - offsets[a]):
                at = j + offsets[a]
                sides[k, 0, at] += moments[k, j, a, corners]
                for b in range(corners):  # A row's shares sum to 1.
                    weight = moments[k, j, min(a, b), max(a, b)]
                    sides[k, 1, at] += weight
                    mass += weight
                    if b >= a:
                        gram[k, at, offsets[b] - offsets[a]] += weight
    return mass / width


@_jit
def times(
    bands: np.ndarray, used: np.ndarray, scale: float, values: np.ndarray, out: np.ndarray
) -> None:
    """out += scale * matrix @ values[k], for each k. Only the diagonals `used` are not zero."""
    cells = len(bands)
    for d in used:
        for k in range(len(values)):
            for j in range(cells - d):
                out[k, j] += scale * bands[j, d] * values[k, j + d]
            for j in range(cells - d if d else 0):
                out[k, j + d] += scale * bands[j, d] * values[k, j]


@_jit
def _forward(factor: np.ndarray, x: np.ndarray) -> None:
    """x = L^-1 x."""
    cells, reach = factor.shape
    for j in range(cells):
        value, at = x[j], np.uint64(j)
        for d in range(np.uint64(1), np.uint64(min(reach, cells - j))):
            x[at + d] -= factor[at, d] * value


@_jit
def _backward(factor: np.ndarray, x: np.ndarray) -> None:
    """x = (D L')^-1 x."""
    cells, reach = factor.shape
    for j in range(cells - 1, -1, -1):
        total, at = x[j] / factor[j, 0], np.uint64(j)
        for d in range(np.uint64(1), np.uint64(min(reach, cells - j))):
            total -= factor[at, d] * x[at + d]
        x[j] = total


@_jit
def solve(factors: np.ndarray, values: np.ndarray) -> None:
    """Divide each row of `values` by the matrix that has its factor."""
    for k in range(len(values)):
        _forward(factors[k], values[k])
        _backward(factors[k], values[k])


@_jit
def _factorise(matrix: np.ndarray, sides: np.ndarray) -> float:
    """In place, as is the division of both `sides` by L. Returns the log determinant."""
    cells, reach = matrix.shape
    logs, product = 0.0, 1.0
    for j in range(cells):
        at, count = np.uint64(j), np.uint64(min(reach, cells - j))
        matrix[at, 0] = pivot = max(matrix[at, 0], _TINY)
        first, second = sides[0, at], sides[1, at]
        for d in range(np.uint64(1), count):
            share = matrix[at, d] / pivot
            if share != 0:
                sides[0, at + d] -= share * first
                sides[1, at + d] -= share * second
                for e in range(count - d):
                    matrix[at + d, e] -= share * matrix[at, d + e]
            matrix[at, d] = share
        product *= pivot
        if not 1e-100 < product < 1e100:  # One logarithm serves many pivots.
            logs, product = logs + math.log(product), 1.0
    return logs + math.log(product)


@_jit
def _trial(
    gram: np.ndarray,
    sides: np.ndarray,
    prior: np.ndarray,
    penalty: float,
    factors: np.ndarray,
    halves: np.ndarray,
    constants: np.ndarray,
) -> tuple[float, float]:
    """Fill the factors of B'WB + penalty P, `halves` with L^-1 `sides`, and the free constants.
    Returns the fall in the sum of squares, and the log determinant that is charged for it."""
    width, cells, reach = factors.shape
    gain = charge = 0.0
    for k in range(width):
        total = size = 0.0
        for j in range(cells):
            for d in range(reach):
                own = gram[k, j, d] if d < gram.shape[2] else 0.0
                factors[k, j, d] = own + penalty * prior[j, d] if d < prior.shape[1] else own
            halves[k, 0, j], halves[k, 1, j] = sides[k, 0, j], sides[k, 1, j]
            total, size = total + sides[k, 0, j], size + sides[k, 1, j]
        charge += _factorise(factors[k], halves[k])
        # The constant is eliminated last: `left` is its weight once the cells have taken theirs.
        size = max(size, _TINY)
        left, rest = size, total
        for j in range(cells):
            sums, ones, inverse = halves[k, 0, j], halves[k, 1, j], 1 / factors[k, j, 0]
            gain += sums * sums * inverse
            left, rest = left - ones * ones * inverse, rest - ones * sums * inverse
        left = max(left, 1e-13 * size)
        constants[k] = rest / left
        gain += rest * constants[k] - total * (total / size)
        charge += math.log(left / size)
    return gain, charge - width * cells * math.log(penalty)


@_jit
def climb(
    gram: np.ndarray,
    sides: np.ndarray,
    prior: np.ndarray,
    penalty: float,
    mass: float,
    worth: tuple[float, float],
    values: np.ndarray,
) -> tuple[float, float, np.ndarray, np.ndarray]:
    """Multiply or divide the penalty for as long as `worth[0] * gain - worth[1] * charge` rises,
    or with a `mass` of 0 keep it. Fills `values` (K, cells), and returns that difference, the
    penalty, the constants and the factors."""
    width, cells, reach = gram.shape
    factors = np.empty((2, width, cells, max(reach, prior.shape[1])))
    halves, constants = np.empty((2, width, 2, cells)), np.empty((2, width))
    best, start, step, trying, kept = 0.0, penalty, _STEP, penalty, 0
    low, high = _LEAST_PENALTY * mass, _MOST_PENALTY * mass
    while True:
        at = 1 - kept
        gain, charge = _trial(gram, sides, prior, trying, factors[at], halves[at], constants[at])
        found = worth[0] * gain - worth[1] * charge
        rising = trying == start or found > best
        if rising:
            best, penalty, kept = found, trying, at
        if not (rising and low < penalty * step < high):
            if step < 1 or penalty != start or not low < penalty / _STEP < high:
                break
            step = 1 / _STEP
        trying = penalty * step
    for k in range(width):
        for j in range(cells):
            values[k, j] = halves[kept, k, 0, j] - constants[kept, k] * halves[kept, k, 1, j]
        _backward(factors[kept, k], values[k])
    return best, penalty, constants[kept], factors[kept]
