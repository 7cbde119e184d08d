"""One curve, surface or table of levels, with a penalty chosen by marginal likelihood.

With B the rows' shares of the cells, its values v minimise |z - c - B v|^2_W + penalty v'P v, where
c is a free constant. B'WB and P are both banded, so each trial of a penalty is cheap.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize, sparse

from auction_core._distributed.rowwise import filled
from auction_core._stats.additive import bands, passes
from auction_core._stats.additive.loops import Offsets
from auction_core._stats.additive.prior import Prior, prior

_LARGEST_PEARSON = 3.0


class Side(NamedTuple):
    """An axis of a grid, on the rows at hand."""

    places: np.ndarray
    size: int
    graded: bool
    sign: int = 0
    """1 if the values may never fall along it, and -1 if they may never rise."""


class Solution(NamedTuple):
    evidence: float
    """The log Bayes factor against there being no such term."""
    penalty: float
    order: int
    values: np.ndarray
    constant: np.ndarray
    factor: np.ndarray
    """For each score, the banded factor of B'WB + penalty P."""


def steadied(residuals: np.ndarray, weights: np.ndarray, dispersion: float) -> np.ndarray:
    """Weights raised on rows that the fit finds all but impossible, to spare it wild steps."""
    least = np.square(residuals, dtype=float)
    least /= _LARGEST_PEARSON**2 * dispersion
    return np.maximum(weights, least, out=least)


@lru_cache(maxsize=512)
def _offsets(sizes: tuple[int, ...], graded: tuple[bool, ...]) -> tuple[Offsets, np.ndarray]:
    """From a row's cell to each of its corners, as a tuple and as an array."""
    offsets = [0]
    for size, each in zip(sizes, graded, strict=True):
        offsets = [at * size + step for at in offsets for step in range(1 + each)]
    return tuple(map(np.uint32, offsets)), np.array(offsets, np.int64)


class GridBlock:
    """`sides` put levels before numbers, which keeps the bands narrow.

    `occam` scales the evidence's charge for complexity. The evidence takes the other terms as
    fixed, so it charges in full for directions that they already explain; 1 is then too much.
    """

    def __init__(self, sides: Sequence[Side], width: int, occam: float = 1.0) -> None:
        self.sides, self._occam = tuple(sides), occam
        self.sizes = tuple(side.size for side in sides)
        self.values = np.zeros((math.prod(self.sizes), width))
        self.constrained = any(side.sign for side in sides)
        self.evidence, self.penalty, self.order = 0.0, 0.0, 1
        self.inflation = 1.0
        """How many times noisier its values are than independent rows would make them."""
        self._factor = np.empty(0)
        self._graded = tuple(side.graded for side in sides)
        offsets, self._corners = _offsets(self.sizes, self._graded)
        cells, shares = passes.cut([side[:3] for side in sides])
        self.basis: passes.Shares = cells, offsets, shares

    def add(self, values: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Add B values to `scores`, and return them."""
        passes.gather(scores, [self.basis], [values])
        return scores

    def dot(self, values: np.ndarray) -> np.ndarray:
        return self.add(values, filled(self.basis[0], 0, width=values.shape[1]))

    def wiggle(self) -> np.ndarray:
        """A random shape on the rows (n, 1), like those that the penalty is there to hold back."""
        return self.dot(np.random.default_rng(0).normal(size=(len(self.values), 1)))

    def penalised(self, values: np.ndarray) -> np.ndarray:
        known, out = self._prior(self.order), np.zeros(values.shape[::-1])
        bands.times(known.bands, known.used, self.penalty, np.ascontiguousarray(values.T), out)
        return out.T

    def preconditioned(self, gradient: np.ndarray) -> np.ndarray:
        bands.solve(self._factor, solved := gradient.T.copy())
        return solved.T

    def propose(
        self, residuals: np.ndarray, weights: np.ndarray, dispersion: float, *, orders: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """Choose the penalty, and with `orders` its order. Return the values and the change of
        intercept that Newton's method asks for. The residuals are the whole fit's, weighted."""
        weights = steadied(residuals, weights, dispersion)
        target = residuals + weights * self.dot(self.values) if self.values.any() else residuals
        return self.solve(target, weights, dispersion, orders)

    def solve(
        self, target: np.ndarray, weights: np.ndarray, dispersion: float, orders: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """The same for a weighted target that the block has no part in yet."""
        system = _System(self, target, weights, dispersion * self.inflation)
        start = self.penalty or system.mass / 100
        if orders and any(self._graded):
            best, smooth = system.climb(start, 1), system.climb(start, 2)
            best = smooth if smooth.evidence > best.evidence else best
        else:
            best = system.climb(start, self.order)
        self.evidence, self.penalty, self.order, values, constant, self._factor = best
        return system.monotone(best) if self.constrained else (values, constant)

    def nearest(self, columns: np.ndarray) -> np.ndarray:
        """The values that come closest to reproducing each of some columns."""
        system = _System(self, columns, np.ones_like(columns), 1.0)
        found = system.climb(1e-7, 1, stay=True)
        return found.values + found.constant

    def exactly_monotone(self) -> np.ndarray:
        """The values in their own shape, with what rounding left against the signs removed."""
        values = self.values.reshape(*self.sizes, -1)
        for at, side in enumerate(self.sides):
            if side.sign:
                values = side.sign * np.maximum.accumulate(side.sign * values, axis=at)
        return values

    def _prior(self, order: int) -> Prior:
        return prior(self.sizes, self._graded, order)


class _System:
    """The normal equations of one block, for each score apart."""

    def __init__(
        self, block: GridBlock, target: np.ndarray, weights: np.ndarray, dispersion: float
    ) -> None:
        self._block, self._dispersion = block, dispersion
        width, cells = target.shape[1], len(block.values)
        moments = passes.moments(block.basis, target, weights, cells)
        self._gram = np.zeros((width, cells, block._corners[-1] + 1))
        self._sides = np.zeros((width, 2, cells))
        self.mass: float = bands.assemble(moments, block._corners, self._gram, self._sides)

    def climb(self, penalty: float, order: int, *, stay: bool = False) -> Solution:
        """Multiply or divide the penalty for as long as the evidence rises."""
        known, occam = self._block._prior(order), self._block._occam
        values, mass = np.empty(self._gram.shape[:2]), 0.0 if stay else self.mass
        worth = 0.5 / float(self._dispersion), occam / 2
        found, penalty, constant, factor = bands.climb(
            self._gram, self._sides, known.bands, penalty, mass, worth, values
        )
        evidence = found + occam / 2 * len(values) * known.log_determinant
        return Solution(evidence, penalty, order, values.T, constant, factor)

    def monotone(self, free: Solution) -> tuple[np.ndarray, np.ndarray]:
        """The solution under D v >= 0, for a single score, from the dual: with A = R'R,
        v = free + A^-1 D' m, where m >= 0 minimises |R free + R^-T D' m|."""
        block, cells = self._block, len(free.values)
        identity = np.eye(cells).reshape(*block.sizes, cells)
        steps = np.vstack(
            [
                side.sign * np.diff(identity, axis=at).reshape(-1, cells)
                for at, side in enumerate(block.sides)
                if side.sign
            ]
        )
        factor, (sums, sizes) = free.factor[0].T[:cells], self._sides[0]
        lower = sparse.dia_array((factor, -np.arange(len(factor))), (cells, cells)).toarray()
        np.fill_diagonal(lower, 1)
        matrix = (lower * factor[0]) @ lower.T - np.outer(sizes, sizes) / self.mass
        root = linalg.cholesky(matrix + np.eye(cells) * 1e-12 * self.mass)
        pushes, start = linalg.solve_triangular(root, steps.T, trans="T"), root @ free.values[:, 0]
        scale = np.abs(start).max() or 1.0
        forces = scale * optimize.nnls(pushes, -start / scale, maxiter=50 * len(steps))[0]
        values = linalg.solve_triangular(root, start + pushes @ forces)[:, None]
        return values, (sums.sum() - sizes @ values) / self.mass
