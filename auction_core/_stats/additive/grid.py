"""One curve, surface or table of levels, with a penalty chosen by marginal likelihood.

With B the rows' shares of the cells, its values v minimise |z - c - B v|^2_W + penalty v'P v, where
c is a free constant. B'WB and P are both banded, so each trial of a penalty is cheap.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import linalg, optimize, sparse
from scipy.linalg import lapack

from auction_core._parts.rowwise import filled
from auction_core._stats.additive import passes
from auction_core._stats.additive.prior import Prior, prior

_STEP, _LEAST_PENALTY, _MOST_PENALTY = 2.5, 1e-9, 30.0  # the last two per unit of weight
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
    """The banded Cholesky factor of B'WB + penalty P, one score after another."""


def steadied(residuals: np.ndarray, weights: np.ndarray, dispersion: float) -> np.ndarray:
    """Weights raised on rows that the fit finds all but impossible, to spare it wild steps."""
    least = np.square(residuals, dtype=float)
    least /= _LARGEST_PEARSON**2 * dispersion
    return np.maximum(weights, least, out=least)


def _basis_of(sides: Sequence[Side]) -> passes.Shares:
    """The cells, offsets and shares that make up B."""
    offsets = [0]
    for side in sides:
        offsets = [at * side.size for at in offsets]
        if side.graded:
            offsets = [at + step for at in offsets for step in (0, 1)]
    cells, shares = passes.cut([(side.places, side.size, side.graded) for side in sides])
    return cells, tuple(map(np.uint32, offsets)), shares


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
        self._factor = np.empty(0)
        self._basis = _basis_of(sides)

    def add(self, values: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """Add B values to `scores`, and return them."""
        passes.gather(scores, self._basis, values)
        return scores

    def dot(self, values: np.ndarray) -> np.ndarray:
        return self.add(values, filled(self._basis[0], 0, width=values.shape[1]))

    def transposed_dot(self, rows: np.ndarray) -> np.ndarray:
        return passes.scatter(self._basis, rows, len(self.values))

    def penalised(self, values: np.ndarray) -> np.ndarray:
        return self.penalty * (self._prior(self.order).matrix @ values)

    def preconditioned(self, gradient: np.ndarray) -> np.ndarray:
        solved = lapack.dpbtrs(self._factor, gradient.T.ravel(), lower=1)[0]
        return solved.reshape(gradient.shape[1], -1).T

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
        system = _System(self, target, weights, dispersion)
        graded = any(side.graded for side in self.sides)
        choices = (1, 2) if orders and graded else (self.order,)
        start = self.penalty or system.mass / 100
        best = max((system.climb(start, order) for order in choices), key=lambda s: s.evidence)
        self.evidence, self.penalty, self.order, values, constant, self._factor = best
        return system.monotone(best) if self.constrained else (values, constant)

    def nearest(self, columns: np.ndarray) -> np.ndarray:
        """The values that come closest to reproducing each of some columns."""
        system = _System(self, columns, np.ones_like(columns), 1.0)
        found = system.at(1e-7, 1)
        return found.values + found.constant

    def exactly_monotone(self) -> np.ndarray:
        """The values in their own shape, with what rounding left against the signs removed."""
        values = self.values.reshape(*self.sizes, -1)
        for at, side in enumerate(self.sides):
            if side.sign:
                values = side.sign * np.maximum.accumulate(side.sign * values, axis=at)
        return values

    def _prior(self, order: int) -> Prior:
        return prior(self.sizes, tuple(side.graded for side in self.sides), order)


class _System:
    """The normal equations of one block, for each score apart."""

    def __init__(
        self, block: GridBlock, target: np.ndarray, weights: np.ndarray, dispersion: float
    ) -> None:
        self._block, self._dispersion = block, dispersion
        offsets, width, cells = list(map(int, block._basis[1])), target.shape[1], len(block.values)
        moments = passes.moments(block._basis, target, weights, cells)
        self._gram = np.zeros((width, cells, offsets[-1] + 1))
        """At [k, j, d], (B'WB)[j + d, j]."""
        self._sums, self._sizes = np.zeros((2, width, cells))
        for a, offset in enumerate(offsets):
            own = moments[:, : cells - offset]
            self._sums[:, offset:] += own[:, :, a, -1]
            for b, other in enumerate(offsets):  # A row's shares sum to 1.
                self._sizes[:, offset:] += own[:, :, min(a, b), max(a, b)]
                if b >= a:
                    self._gram[:, offset:, other - offset] += own[:, :, a, b]
        self._sum, self._size = self._sums.sum(axis=1), self._sizes.sum(axis=1)
        self._right = np.stack([self._sums.ravel(), self._sizes.ravel()]).T
        self.mass = float(self._size.mean())

    def at(self, penalty: float, order: int) -> Solution:
        _, bands, log_prior = self._block._prior(order)
        width, cells, reach = self._gram.shape
        matrix = np.zeros((width, cells, max(bands.shape[1], reach)))
        matrix[:, :, : bands.shape[1]] = penalty * bands
        matrix[:, :, :reach] += self._gram
        flat = matrix.reshape(width * cells, -1).T
        factor, solved, _ = lapack.dpbsv(flat, self._right, lower=1, overwrite_ab=1)
        values, ones = solved.T.reshape(2, width, cells)
        # The constant is eliminated last: `left` is its weight once the cells have taken theirs.
        left = np.maximum(self._size - (self._sizes * ones).sum(axis=1), 1e-13 * self._size)
        rest = self._sum - (self._sizes * values).sum(axis=1)
        constant = rest / left
        gain = np.vdot(self._sums, values) + rest @ constant - self._sum @ (self._sum / self._size)
        charge = 2 * np.log(factor[0]).sum() + np.log(left / self._size).sum()
        charge -= width * (log_prior + cells * math.log(penalty))
        evidence = (gain / self._dispersion - self._block._occam * charge) / 2
        return Solution(
            evidence, penalty, order, (values - ones * constant[:, None]).T, constant, factor
        )

    def climb(self, penalty: float, order: int) -> Solution:
        """Multiply or divide the penalty for as long as the evidence rises."""
        best = self.at(penalty, order)
        for step in (_STEP, 1 / _STEP):
            while _LEAST_PENALTY < best.penalty * step / self.mass < _MOST_PENALTY:
                if not (trial := self.at(best.penalty * step, order)).evidence > best.evidence:
                    break
                best = trial
            if best.penalty != penalty:
                break
        return best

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
        bands = free.factor[:cells]
        lower = sparse.dia_array((bands, -np.arange(len(bands))), (cells, cells)).toarray()
        matrix = lower @ lower.T - np.outer(self._sizes, self._sizes) / self._size
        root = linalg.cholesky(matrix + np.eye(cells) * 1e-12 * self.mass)
        pushes, start = linalg.solve_triangular(root, steps.T, trans="T"), root @ free.values[:, 0]
        scale = np.abs(start).max() or 1.0
        forces = scale * optimize.nnls(pushes, -start / scale, maxiter=50 * len(steps))[0]
        values = linalg.solve_triangular(root, start + pushes @ forces)[:, None]
        return values, (self._sum - self._sizes[0] @ values) / self._size
