"""A final fit in which each block of class scores has one weight, shared by all classes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import optimize

from auction_core._api.family import Family
from auction_core._stats.designs import Design

_USUAL_RIDGE = 4.0  # where a chosen penalty starts, and what one column's evidence is weighed with
_MOST_TUNINGS = 8
_PER_LOG_CLASS, _RARE_RIDGE = 0.55, 100.0
_SETTLED = 0.1  # the relative change in every penalty at which tuning stops


class BlendWeights(NamedTuple):
    """The scores are `intercept + sum_s shares[s] * opinions[s] + sum_b blocks[b] @ weights[b]`."""

    shares: np.ndarray
    weights: list[np.ndarray]
    intercept: np.ndarray


def fit_blend(
    family: Family,
    y: np.ndarray,
    case_weights: np.ndarray,
    opinions: Sequence[np.ndarray],
    blocks: Sequence[Design],
    *,
    ridge: float | np.ndarray,
    shift: bool = True,
    usual: float | None = None,
    start: BlendWeights | None = None,
) -> BlendWeights:
    """Fit `y` (n, K) on opinions (n, K) and on blocks of columns.

    With m opinions, and a_s the share of opinion s times its spread, this minimises

      loss + sum_s (a_s - c/m)^2 / 2 + ridge |weights|^2 / 2 + |intercept|^2 / 2,   a_s >= 0.1 c/m.

    So a handful of rows can neither overrule nor reverse a classifier, and many rows decide
    freely. A number is standardised first. Without `shift`, the intercept is zero. With the
    `usual` score of a rare event, opinions are centred and the intercept is drawn towards that.

    c is 1, or more among many classes, where a winner must stand out further. The one row of a
    class was scored by a fit that lacked the class, so it does not count, and the intercept of a
    rare class is held near zero.

    In place of a number, `ridge` may give the group of each column. Each group then gets the
    penalty that makes the rows likeliest.
    """
    problem = _Problem(family, y, case_weights, opinions, blocks, shift, usual)
    groups = np.repeat(ridge, y.shape[1]) if isinstance(ridge, np.ndarray) else None
    problem.ridges[:] = _USUAL_RIDGE if groups is not None else ridge
    starts = [problem.prior] if start is None else [problem.prior, problem.packed(start)]
    point = problem.minimum(min(starts, key=lambda start: problem.objective(start)[0]))
    for _ in range(_MOST_TUNINGS):
        if groups is None or not problem.retune(point, groups):
            break
        point = problem.minimum(point)
    return problem.unpacked(point)


class _Problem:
    """A point is the shares, the intercept and the weights, end to end and in standard units."""

    def __init__(
        self,
        family: Family,
        y: np.ndarray,
        case_weights: np.ndarray,
        opinions: Sequence[np.ndarray],
        blocks: Sequence[Design],
        shift: bool,
        usual: float | None,
    ) -> None:
        self._family, self._cases, self._blocks, self._shift = family, case_weights, blocks, shift
        classes, count, numeric = y.shape[1], len(opinions), family.quadratic
        self._centre = float(y.mean()) * (shift and numeric)
        self._unit = (float(y.std()) or 1.0) if numeric else 1.0
        self._y = np.asfortranarray((y - self._centre) / self._unit)
        centred = (shift and numeric) or usual is not None
        self._origins = np.array([scores.mean() * centred for scores in opinions])
        self._spreads = np.array([_spread(scores) for scores in opinions])
        self._opinions = [
            np.asfortranarray((scores - origin) / spread)
            for scores, origin, spread in zip(opinions, self._origins, self._spreads, strict=True)
        ]
        self._edges = np.cumsum([count, classes, *(block.width * classes for block in blocks)])
        self.prior, self._penalty = np.zeros(self._edges[-1]), np.ones(self._edges[-1])
        self.prior[:count] = max(_PER_LOG_CLASS * np.log(classes), 1) / max(count, 1)
        if classes > 1 and count:
            sizes = np.maximum(y.sum(axis=0), 1)
            self._cases = case_weights * (y @ (sizes > 1))
            self._penalty[count : self._edges[1]] += _RARE_RIDGE / np.square(sizes)
        self.prior[count : self._edges[1]] = usual or 0
        self._floor = np.where(np.arange(len(self.prior)) < count, 0.1 * self.prior, -np.inf)
        self.ridges = self._penalty[self._edges[1] :]

    def packed(self, blend: BlendWeights) -> np.ndarray:
        intercept = (blend.intercept - self._centre + blend.shares @ self._origins) * self._shift
        parts = [blend.shares * self._spreads, intercept, *(own.ravel() for own in blend.weights)]
        return np.maximum(np.concatenate(parts) / self._unit, self._floor)

    def unpacked(self, point: np.ndarray) -> BlendWeights:
        shares, weights, intercept = self._split(point * self._unit)
        shares = shares / self._spreads
        return BlendWeights(shares, weights, intercept + self._centre - shares @ self._origins)

    def objective(self, point: np.ndarray) -> tuple[float, np.ndarray]:
        losses, residuals = self._family.evaluate(self._scores(point), self._y)
        errors = -residuals * self._cases[:, None]
        slopes = [np.array([(opinion * errors).sum() for opinion in self._opinions])]
        slopes += [errors.sum(axis=0) * self._shift]
        slopes += [block.sums(errors).ravel() for block in self._blocks]
        pull = self._penalty * (point - self.prior)
        return self._cases @ losses + pull @ (point - self.prior) / 2, np.concatenate(slopes) + pull

    def minimum(self, start: np.ndarray) -> np.ndarray:
        """L-BFGS, with each coordinate measured in about its standard error."""
        errors = (self._curvatures(start) + self._penalty) ** -0.5

        def scaled(point: np.ndarray) -> tuple[float, np.ndarray]:
            value, slopes = self.objective(point * errors)
            return value, slopes * errors

        bounds = optimize.Bounds(self._floor / errors, np.inf)
        options = {"maxiter": 2000, "ftol": 1e-10, "gtol": 1e-4}
        found = optimize.minimize(scaled, start / errors, jac=True, bounds=bounds, options=options)
        return found.x * errors

    def retune(self, point: np.ndarray, groups: np.ndarray) -> bool:
        """One step towards the likeliest penalties, and whether any of them moved.

        A group's is its degrees of freedom over its squared weights, with the columns taken as
        orthogonal.
        """
        curvatures, weights = self._curvatures(point)[self._edges[1] :], point[self._edges[1] :]
        freedom = np.bincount(groups, curvatures / (curvatures + self.ridges))
        noise = self._family.dispersion(self._scores(point), self._y, self._cases, len(self._y))
        size = np.bincount(groups, np.square(weights)) / max(noise or 1.0, 1e-6)
        ridges = ((freedom + 1) / (size + 1 / _USUAL_RIDGE))[groups]
        moved = bool((np.abs(np.log(ridges / self.ridges)) > _SETTLED).any())
        self.ridges[:] = ridges
        return moved

    def _split(self, point: np.ndarray) -> BlendWeights:
        shares, intercept, *weights = np.split(point, self._edges[:-1])
        return BlendWeights(shares, [own.reshape(-1, len(intercept)) for own in weights], intercept)

    def _scores(self, point: np.ndarray) -> np.ndarray:
        shares, weights, intercept = self._split(point)
        scores = np.zeros_like(self._y) + intercept
        for share, opinion in zip(shares, self._opinions, strict=True):
            scores += share * opinion
        for block, own in zip(self._blocks, weights, strict=True):
            scores += block.times(own) if block.width else 0
        return scores

    def _curvatures(self, point: np.ndarray) -> np.ndarray:
        """The diagonal of the loss's Hessian."""
        scores, family = self._scores(point), self._family
        information = family.information(scores, self._y) * self._cases[:, None]
        along = [family.moments_along(scores, self._y, o)[0] @ self._cases for o in self._opinions]
        columns = [block.squares(information).ravel() for block in self._blocks]
        return np.concatenate([along, information.sum(axis=0), *columns])


def _spread(scores: np.ndarray) -> float:
    """What all classes share in a row changes no probability, so it does not count."""
    shared = scores.mean(axis=1, keepdims=True) if scores.shape[1] > 1 else 0
    return float((scores - shared).std()) or 1.0
