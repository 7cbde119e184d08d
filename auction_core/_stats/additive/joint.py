"""Fits formulas and grids together: sweeps choose penalties, and L-BFGS converges."""

import math
from collections.abc import Hashable, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Generic, TypeAlias, TypeVar

import numpy as np

from auction_core._stats.additive import passes
from auction_core._stats.additive.formulas import FormulaBlock
from auction_core._stats.additive.grid import GridBlock, steadied
from auction_core._stats.additive.lbfgs import LBFGS
from auction_core._stats.additive.loss import Loss, Point

Block: TypeAlias = FormulaBlock | GridBlock
Key = TypeVar("Key", bound=Hashable)

_HALVINGS = 12
# A gain in log-likelihood that is not worth another step: in all, or for each row.
_SETTLED, _SETTLED_EACH = 2e-3, 1e-6
_LEAST_EVIDENCE = 0.5


class Additive(Generic[Key]):
    """Minimises loss + sum over blocks of v' penalty P v / 2."""

    def __init__(self, loss: Loss, formulas: FormulaBlock, grids: Mapping[Key, GridBlock]) -> None:
        self.loss, self.formulas, self.grids = loss, formulas, dict(grids)
        scores = formulas.dot(formulas.values)
        for grid in self.grids.values():
            grid.add(grid.values, scores)
        self.point = loss.at(scores)

    @property
    def dispersion(self) -> float:
        penalty = sum(_size(grid, grid.values) for grid in self.grids.values())
        return self.loss.dispersion(self.point.scores, penalty, len(self.formulas.owners))

    @property
    def objective(self) -> float:
        blocks: list[Block] = [self.formulas, *self.grids.values()]
        return self.point.loss + sum(_size(block, block.values) for block in blocks) / 2

    def shift(self, intercept: np.ndarray) -> None:
        self.formulas.values[0] += intercept
        self.point = self.loss.at(self.point.scores + intercept)

    def bound(self, bounds: tuple[float, float]) -> None:
        self.loss = replace(self.loss, bounds=bounds)
        self.point = self.loss.at(self.point.scores)

    def sweep(self, *, tune: bool = True, orders: bool = False) -> None:
        """Choose each block's penalty and take its Newton step, with the others held."""
        weights = self.loss.weights(self.point.scores)
        values = self.formulas.propose(self.point.residuals, weights, self.dispersion, tune=tune)
        self._step(self.formulas, values)
        dispersion = self.dispersion
        for grid in self.grids.values():
            weights = self.loss.weights(self.point.scores)
            self._step(
                grid, *grid.propose(self.point.residuals, weights, dispersion, orders=orders)
            )

    def descend(self, steps: int) -> None:
        """Quasi-Newton steps at the present penalties, on the blocks with no constraint."""
        grids = [grid for grid in self.grids.values() if not grid.constrained]
        blocks: list[Block] = [self.formulas, *grids]
        bases, cells = [grid.basis for grid in grids], [len(grid.values) for grid in grids]
        edges = np.cumsum([0, len(self.formulas.values), *cells]).tolist()
        spans = list(map(slice, edges, edges[1:]))
        settled = max(_SETTLED, _SETTLED_EACH * len(self.point.scores)) * self.dispersion

        def each(method: str, stacked: np.ndarray) -> np.ndarray:
            pairs = zip(blocks, spans, strict=True)
            return np.concatenate([getattr(block, method)(stacked[span]) for block, span in pairs])

        values, lbfgs = np.concatenate([block.values for block in blocks]), LBFGS()
        pull = each("penalised", values)
        for _ in range(steps):
            residuals = self.point.residuals
            sums = passes.scatter(bases, residuals, cells) if grids else ()
            slope = np.concatenate([self.formulas.transposed_dot(residuals), *sums]) - pull
            solved = each("preconditioned", slope)
            if not _inner(slope, solved) > settled:
                break
            direction = lbfgs.direction(slope, solved, values)
            bent = each("penalised", direction)
            moves = self.formulas.dot(direction[spans[0]])
            passes.gather(moves, bases, [direction[span] for span in spans[1:]])
            length = self._search(
                moves, _inner(pull, direction), _inner(slope, direction), _inner(bent, direction)
            )
            values, pull = values + length * direction, pull + length * bent
        for block, span in zip(blocks, spans, strict=True):
            block.values = values[span].copy()

    def swap(self, key: Key, other: Key, block: GridBlock, gain: float) -> bool:
        """Put another grid in the place of one, if that adds at least `gain` to the evidence."""
        old, dispersion = self.grids[key], self.dispersion
        weights, own = self.loss.weights(self.point.scores), old.dot(old.values)
        weights = steadied(self.point.residuals, weights, dispersion)
        block.penalty, block.order, block.inflation = old.penalty, old.order, old.inflation
        old.propose(self.point.residuals, weights, dispersion)
        solution = block.solve(self.point.residuals + weights * own, weights, dispersion, True)
        if block.evidence < old.evidence + gain:
            return False
        block.values = block.nearest(own)
        self.point = self.loss.at(self.point.scores - own + block.dot(block.values))
        self.grids[other] = block
        del self.grids[key]
        self._step(block, *solution)
        return True

    def prune_grids(self, candidates: Sequence[Key]) -> bool:
        """Drop the grids that have next to no evidence, given the other terms."""
        grids = self.grids
        weak = [key for key in candidates if key in grids and grids[key].evidence < _LEAST_EVIDENCE]
        for grid in map(grids.pop, weak):
            self.point = self.loss.at(self.point.scores - grid.dot(grid.values))
        return bool(weak)

    def prune_formulas(self, candidates: Sequence[int]) -> bool:
        """Drop terms, the weakest first, while twice the log-likelihood that one adds is within
        about two standard deviations of its degrees of freedom. The true loss has to agree with the
        quadratic, which thinks nothing of a term that separates the classes."""
        block, dispersion = self.formulas, self.dispersion
        waiting, count = set(candidates) & set(block.terms), len(block.owners)
        scores = max(block.values.shape[1] - 1, 1)
        while waiting:
            terms = sorted(waiting)
            freedom = scores * block.widths(terms)
            allowed = (freedom + 3 * np.sqrt(freedom)) * dispersion
            ratios = block.rises(terms) / allowed
            if ratios[at := int(ratios.argmin())] >= 1:
                break
            waiting.remove(terms[at])
            self.drop_formula(terms[at], allowed[at] / 2)
        return len(block.owners) < count

    def drop_formula(self, term: int, allowed: float = math.inf) -> None:
        """Drop a term, unless the loss would rise by more than is allowed."""
        block = self.formulas
        values = block.without(term)[1]
        point = self.loss.at(self.point.scores + block.dot(values - block.values))
        if point.loss - self.point.loss <= allowed:
            block.values, self.point = values, point
            block.remove(term)

    def held_out(self, rows: np.ndarray, steps: int) -> np.ndarray:
        """The scores of the rows that a mask marks, by a fit to the rest at the same penalties."""
        shares = self.loss.shares.copy()
        shares[rows] = 0
        grids = {key: copy(grid) for key, grid in self.grids.items()}
        twin = Additive(replace(self.loss, shares=shares), copy(self.formulas), grids)
        twin.descend(steps)
        return twin.point.scores[rows]

    def _step(self, block: Block, values: np.ndarray, shift: np.ndarray | float = 0.0) -> None:
        """Go towards new values, as far as lowers the penalised loss."""
        change = values - block.values
        moves, before = block.dot(change) + shift, self.point.loss + _size(block, block.values) / 2
        for length in (0.5**count for count in range(_HALVINGS)):
            point, trial = self._along(moves, length), block.values + length * change
            if point.loss + _size(block, trial) / 2 <= before:
                block.values, self.point = trial, point
                self.formulas.values[0] += length * shift
                return

    def _search(self, moves: np.ndarray, pull: float, slope: float, bend: float) -> float:
        """A Newton step along a line, corrected by a secant, and shortened until the loss falls.
        `pull` and `bend` are the penalty's slope and curvature. Returns the length taken."""
        length = slope / (_inner(self.loss.weights(self.point.scores) * moves, moves) + bend)
        if not self.loss.quadratic:
            later = _inner(self._along(moves, length).residuals, moves) - pull - length * bend
            if (slope - later) * slope > 0:
                length *= min(slope / (slope - later), 4.0)
        for _ in range(_HALVINGS):
            point = self._along(moves, length)
            if point.loss + length * pull + length**2 * bend / 2 <= self.point.loss:
                self.point = point
                return length
            length /= 2
        return 0.0

    def _along(self, moves: np.ndarray, length: float) -> Point:
        return self.loss.at(self.point.scores + length * moves)


def _size(block: Block, values: np.ndarray) -> float:
    return _inner(values, block.penalised(values))


def _inner(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.einsum("ij,ij->", first, second))
