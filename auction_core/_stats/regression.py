"""A generalised linear model that grows by columns and is brought back to convergence."""

from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from auction_core._api.family import Family
from auction_core._distributed.rowwise import column_major, filled
from auction_core._stats.basis import Basis
from auction_core._stats.class_curvature import MOST_COEFFICIENTS, newton_steps
from auction_core._stats.opinions import plus, products

_CHEAP_REWEIGHT = 2e9  # n q^2 below which the projection always uses the newest weights
_DRIFT = 0.5  # the relative change in the weights at which it is renewed whatever the cost
_MAX_STEPS = 300
_MEMORY = 12
_STEPS_ON_A_HESSIAN = 15
_ROUGH_STEPS = 3  # before the first Hessian. They move the scores most, and would leave it stale.

_Pair = tuple[np.ndarray, np.ndarray, float]
"""A step, the change in the gradient, and their inner product."""


@dataclass(frozen=True)
class Sample:
    """The rows that a model is fitted on."""

    y: np.ndarray
    """As the family encodes it."""
    weights: np.ndarray | None = None
    """Case weights with mean 1."""
    clusters: np.ndarray | None = None
    """Small non-negative integers."""
    inflation: np.ndarray | None = None
    """One over each row's chance of being drawn, if these rows are a sample of the data."""
    width: int = 1
    """K, the number of scores in a row."""
    crossed: np.ndarray | None = None
    """A second set of clusters, which cuts across the first."""
    entities: np.ndarray | None = None
    """Small non-negative integers, if the rows of an entity are alike."""
    places: np.ndarray | None = None
    """Cells of a Lattice, if neighbours are dependent."""

    def drawn(self, rows: np.ndarray, inflation: np.ndarray) -> "Sample":
        parts: Any = {k: v[rows] for k, v in vars(self).items() if isinstance(v, np.ndarray)}
        return replace(self, **parts | {"inflation": inflation})


class Regression:
    """Minimises the weighted loss plus `ridge * |coefficients|^2 / 2`. A quadratic has none."""

    def __init__(
        self,
        family: Family,
        sample: Sample,
        columns: np.ndarray,
        *,
        ridge: float = 0.0,
        start: np.ndarray | None = None,
        opinions: Sequence[tuple[np.ndarray, float]] = (),
    ) -> None:
        """`columns` (n, q) becomes the model's own storage, and its dtype the working precision.

        An opinion is a block of K scores with one weight for them all, here the one to start from.
        """
        self.family, self.sample = family, sample
        self.y = column_major(sample.y, columns.dtype)
        self.weights = filled(self.y, 1, columns.dtype)
        for factor in (sample.weights, sample.inflation):
            if factor is not None:
                self.weights *= factor
        self._total_weight = float(self.weights.sum())
        self.ridge = 0.0 if family.quadratic else ridge
        classes = sample.width
        start = np.zeros((columns.shape[1], classes)) if start is None else start
        self.opinions = [column_major(scores, columns.dtype) for scores, _ in opinions]
        self.shares = np.array([share for _, share in opinions], float)
        self._move_to(self._with_opinions(_times(columns, start), self.shares))
        # The shared weight sums K variances, so the ridge is scaled to match it.
        self.basis = Basis(columns, self._working_weights(), self.ridge * max(classes - 1, 1))
        self._theta = np.linalg.solve(self.basis.to_columns, start)
        self.refit()

    @property
    def coefficients(self) -> np.ndarray:
        """Shape (q, K), for the columns as they were given."""
        return self.basis.to_columns[:, : len(self._theta)] @ self._theta

    @property
    def mean_loss(self) -> float:
        return self._loss / self._total_weight

    def add_opinion(self, scores: np.ndarray) -> None:
        """The fit is stale until `refit`."""
        self.opinions.append(column_major(scores, self.scores.dtype))
        self.shares = np.append(self.shares, 0.0)

    def refit(self) -> None:
        """Converge over all the columns of the basis, and renew its weights if they are stale."""
        basis = self.basis
        self._theta = np.pad(self._theta, [(0, basis.width - len(self._theta)), (0, 0)])
        if self.family.quadratic and not self.opinions:
            step = self._correlations()
            self._theta += step
            self._move_to(self.scores + _times(basis.vectors, step))
            return
        self._minimize()
        weights = self._working_weights()
        drift = np.abs(weights - basis.weights).sum() / weights.sum()
        if len(weights) * basis.width**2 < _CHEAP_REWEIGHT or drift > _DRIFT:
            self._theta = basis.reweight(weights) @ self._theta

    def _with_opinions(self, scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
        return plus(scores, self.opinions, shares.tolist()) if self.opinions else scores

    def _working_weights(self) -> np.ndarray:
        information = self.family.information(self.scores, self.y)
        return self.weights * np.maximum(information.sum(axis=1), 1e-10)

    def _move_to(self, scores: np.ndarray) -> None:
        self.scores = scores
        losses, self.residuals = self.family.evaluate(scores, self.y)
        self._loss = float((losses * self.weights).sum(dtype=float))

    def _correlations(self) -> np.ndarray:
        """V' diag(weights) residuals, shape (q, K)."""
        residuals = self.residuals * self.weights[:, None]
        return (residuals.T @ self.basis.vectors).T.astype(float)

    def _minimize(self) -> None:
        """L-BFGS. In an orthonormal basis its first step is already close to Newton's."""
        to_columns, vectors = self.basis.to_columns, self.basis.vectors
        classes = self.sample.width
        # The decrement is the squared bias, in standard errors, summed over all the coefficients.
        tolerance = 1e-6 if vectors.dtype == np.float64 else max(0.1, 3e-4 * self._theta.size)
        history: deque[_Pair] = deque(maxlen=_MEMORY)
        edge, beta = self._theta.size, self.coefficients

        def slope() -> np.ndarray:
            """Of the coefficients of the basis, flattened, and then of the opinions' weights."""
            weighted = self.residuals * self.weights[:, None]
            own = self.ridge * (beta.T @ to_columns).T - (weighted.T @ vectors).T
            return np.append(own, -products(self.opinions, weighted) if self.opinions else [])

        gradient, exact, guess = slope(), self._affords_hessian(), self._rough_steps()
        for step in range(_MAX_STEPS):
            if exact and step % _STEPS_ON_A_HESSIAN == _ROUGH_STEPS:
                guess = self._newton_steps()
                history.clear()
            direction = -_inverse_hessian_times(gradient, history, guess)
            decrement = -float(gradient @ direction)
            if decrement < tolerance:
                return
            turn = direction[:edge].reshape(-1, classes)
            change, shift = to_columns @ turn, _times(vectors, turn)
            shift = self._with_opinions(shift, direction[edge:])
            if not (length := self._line_search(shift, beta, change, decrement)):
                return
            self._theta += length * turn
            self.shares += length * direction[edge:]
            beta = beta + length * change
            previous, gradient = gradient, slope()
            if (curvature := length * float(direction @ (gradient - previous))) > 0:
                history.append((length * direction, gradient - previous, curvature))

    def _rough_steps(self) -> Callable[[np.ndarray], np.ndarray]:
        """What turns slopes into steps, if all the rows have the same curvature in the classes."""
        classes, edge = self.sample.width, self._theta.size
        curvature = self.family.curvature(self.scores, self.weights)
        mixing = np.linalg.inv(curvature + (classes > 1) * 0.1 / classes * np.eye(classes))
        sizes = [self.family.moments_along(self.scores, self.y, o)[0] for o in self.opinions]
        stiffness = np.array([float(size @ self.weights) + 1e-12 for size in sizes])

        def steps(slopes: np.ndarray) -> np.ndarray:
            return np.append(slopes[:edge].reshape(-1, classes) @ mixing, slopes[edge:] / stiffness)

        return steps

    def _newton_steps(self) -> Callable[[np.ndarray], np.ndarray]:
        basis, chances = self.basis, self.y - self.residuals
        penalty = self.ridge * basis.to_columns.T @ basis.to_columns
        return newton_steps(basis.vectors, self.opinions, chances, self.weights, penalty)

    def _affords_hessian(self) -> bool:
        suits = self.family._softmax and self.y.dtype == np.float64 and self.ridge > 0
        return suits and self._theta.size <= MOST_COEFFICIENTS

    def _line_search(
        self, shift: np.ndarray, beta: np.ndarray, change: np.ndarray, decrement: float
    ) -> float:
        """Move the scores along `shift` and return how far, or 0 if rounding hides any gain."""
        scores, before = self.scores, self._loss + self.ridge / 2 * np.vdot(beta, beta)
        length = 1.0
        while length > 1e-8:
            self._move_to(scores + (shift if length == 1 else length * shift))
            after = self._loss + self.ridge / 2 * np.square(beta + length * change).sum()
            if after <= before - 1e-4 * length * decrement:
                return length
            length *= 0.4
        self._move_to(scores)
        return 0.0


def _times(matrix: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """matrix @ coefficients in column-major order, which makes sums over classes quick."""
    return (coefficients.T.astype(matrix.dtype) @ matrix.T).T


def _inverse_hessian_times(
    gradient: np.ndarray,
    history: Sequence[_Pair],
    guess: Callable[[np.ndarray], np.ndarray],
) -> np.ndarray:
    """The two-loop recursion, starting from the inverse Hessian that `guess` multiplies by."""
    result, shares = gradient.copy(), []
    for step, change, curvature in reversed(history):
        shares.append(share := step.dot(result) / curvature)
        result -= share * change
    result = guess(result)
    if history:
        _, change, curvature = history[-1]
        result *= curvature / change.dot(guess(change))
    for (step, change, curvature), share in zip(history, reversed(shares), strict=True):
        result += (share - change.dot(result) / curvature) * step
    return result
