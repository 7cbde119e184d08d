"""The score test of a candidate against a converged fit. docs/statistics.md gives the rule."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, sparse, special

from auction_core._distributed.rowwise import filled, summed, summed_together
from auction_core._stats import column_sums, wald
from auction_core._stats.basis import coordinates_of, row_chunks
from auction_core._stats.clustering import clustering_of
from auction_core._stats.float32_screen import Float32Screen, Item
from auction_core._stats.likeness import Likeness
from auction_core._stats.methods import Method
from auction_core._stats.novelty import Novelty
from auction_core._stats.regression import Regression, Sample
from auction_core._stats.skew import local_skew

# Of a bundle's (column, class) pairs, only so many get the full test. This can only refuse.
_MAX_PAIRS = 12
_MANY_CLASSES = 5
# The screen's variance is a guess unless one fresh weight serves all rows and classes.
_SCREEN_SLACK = 1.3
# Added to V'WV, which is singular if a column is zero on every drawn row.
_JITTER = 1e-3


class ScoreTest:
    """Tests candidates against the fit as it stood when this object was made.

    With e the residuals and r the candidate less its projection on the model, S = sum r e is
    divided by the larger of its model variance and its leave-out sandwich variance, and then
    pulled towards zero by a guard against skew.
    """

    _joined = True
    """Whether neighbours are judged by the residuals from after the candidate joins."""

    def __init__(
        self, fit: Regression, method: Method = "robust", sample: Sample | None = None
    ) -> None:
        """`sample` is the fit's own, but for which rows it takes to be dependent."""
        self._fit, self._method, self._robust = fit, method, method == "robust"
        self._sample, self._width = sample or fit.sample, fit.basis.width
        self._family, self._scores, self._errors = fit.family, fit.scores, fit.residuals
        self._weighted = self._errors * fit.weights[:, None]
        self.classes: int = fit.sample.width
        freedom = max(len(fit.y) - self._width, 1)
        self._dispersion = fit.family.dispersion(fit.scores, fit.y, fit.weights, freedom)
        self._variance = self._model_variance()
        self._clustering = clustering_of(fit, self._sample, leaving_out=self._robust)
        self._likeness = Likeness(self._sample.entities, self._sample.places)
        self._by_wald = self._robust and wald.applies_to(fit)

    def screen(self, block: Any) -> tuple[np.ndarray, np.ndarray]:
        """A quick, hopeful p-value for each column of a block (n, m), and which are spanned.

        The p-value uses the model variance alone, so it is fit only for refusing.
        """
        return next(self.screen_each([block]))

    def screen_each(self, blocks: Iterable[Any]) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """`screen` for each block. Where the rows lie in parts, one round trip serves them all."""
        shared = self._weighted, self._variance, self._fit.basis.frame
        for sums in summed_together(_screen_sums, ((block, *shared) for block in blocks)):
            yield self._screened(*sums)

    def sift(self, items: Iterable[Item], take: Callable[..., None]) -> Iterable[Item]:
        """Give `take` the positions of the single columns that a quicker screen can settle, with
        what `screen` would say of them. Returns the rest."""
        if self._sieve is None:
            return items
        return self._sieve.sift(items, lambda where, *sums: take(where, *self._screened(*sums)))

    @cached_property
    def _sieve(self) -> Float32Screen | None:
        basis = self._fit.basis
        return (
            Float32Screen(basis, self._weighted, self._variance)
            if Float32Screen.suits(basis)
            else None
        )

    def _screened(
        self, size: np.ndarray, variance: np.ndarray, coordinates: np.ndarray, score: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        spanned = self._fit.basis.is_spanned(coordinates, size)
        left = 1 - np.square(coordinates, dtype=float).sum(axis=0) / np.where(spanned, 1, size)
        score = score - self._model_scores @ coordinates
        variance = variance * np.where(spanned, 1, left)
        each = np.abs(score) / np.sqrt(np.maximum(variance, 1e-300))
        statistic = each.max(axis=0)
        if self._method == "sandwich":
            statistic[:] = np.inf
        elif self._method == "classical" or not self._screen_is_exact:
            statistic *= _SCREEN_SLACK
        if self._by_wald:
            statistic = wald.classical_t(statistic, len(self._errors) - self._width - 1)
        hopes = 2 * special.ndtr(-statistic)
        if self._pools_classes:
            hopes = np.minimum(hopes, special.chdtrc(len(each), np.square(each).sum(axis=0)))
        return np.where(spanned, 1.0, hopes), spanned

    def p_value(self, remainder: np.ndarray, columns: np.ndarray | None = None) -> float:
        """The p-value of a bundle, from its residualised columns of shape (m, n).

        It is the least over columns and classes, times their number. Many classes give half of the
        level to a test of them all together. `columns` holds the same columns before projection,
        so that those of zeros and ones can be counted exactly.
        """
        scores = (remainder @ self._weighted).astype(float)
        if self._robust and self._fit.ridge:
            scores = _nearer_zero(scores, remainder @ self._unshrunk)
        variances = np.maximum((np.square(remainder) @ self._variance).astype(float), 1e-300)
        hopes = np.abs(scores) / np.sqrt(variances)
        best = 1.0
        for pair in np.argsort(-hopes, axis=None, kind="stable")[:_MAX_PAIRS]:
            j, k = divmod(int(pair), self.classes)
            if self._by_wald:
                best = min(best, self._wald_p_value(remainder[j]))
                continue
            if self._robust and _two_sided(hopes[j, k]) >= best:
                break
            best = min(best, self._one_p_value(remainder[j], k, scores[j, k], variances[j, k]))
            if columns is not None and self._counts_exactly:
                best = min(best, self._exact_p_value(columns[j], k))
        best *= self.classes
        if self._pools_classes:
            j = int(np.square(hopes).sum(axis=1).argmax())
            if special.chdtrc(self.classes, hopes[j] @ hopes[j]) < best:
                best = min(best, self._pooled_p_value(remainder[j], scores[j], variances[j]))
            best *= 2
        return min(1.0, best * len(scores))

    def _pooled_p_value(self, r: np.ndarray, scores: np.ndarray, variances: np.ndarray) -> float:
        """The sum over the classes of their squared statistics, each guarded as it is alone, so
        that a rare class cannot carry it."""
        each = [self._one_p_value(r, k, scores[k], variances[k]) for k in range(self.classes)]
        pulls = r[:, None] * self._weighted
        return _sum_of_squares_tail(-special.ndtri(np.divide(each, 2)), pulls.T @ pulls)

    def learned_p_value(self, predictions: np.ndarray, known: np.ndarray) -> float:
        """The one-sided p-value of a learner's predictions (n, K), on the rows that have one."""
        r = self._novelty.of(predictions, known)
        score = np.sum(r * self._weighted, dtype=float)
        if self._robust and self._fit.ridge:
            score = min(score, np.sum(r * self._unshrunk, dtype=float))
        if score <= 0:
            return 1.0
        if self.classes == 1:
            model = max(float(np.square(r[:, 0]) @ self._variance[:, 0]), 1e-300)
            return self._one_p_value(r[:, 0], 0, score, model) / 2
        return self._joint_p_value(r, score) / 2

    def _joint_p_value(self, r: np.ndarray, score: float) -> float:
        """One test for all the classes, along the direction r (n, K)."""
        sample = self._sample
        second, third = self._family.moments_along(self._scores, self._fit.y, r)
        if sample.inflation is not None:
            pulls = np.square((r * self._errors).sum(axis=1))
            second = sample.inflation * (second + (sample.inflation - 1) * pulls)
            third = third * sample.inflation
        weights = filled(r, 1) if sample.weights is None else sample.weights.astype(float)
        model = max(float(second @ weights**2), 1e-200)
        if self._method == "classical":
            return _two_sided(score / math.sqrt(model))
        sandwich = self._clustering.sandwich(r, slice(None))
        if not self._robust:
            return _two_sided(score / math.sqrt(max(sandwich, 1e-300)))
        skew = self._family.skew(weights * weights * weights / model**1.5, third)
        return self._robust_p_value(r, slice(None), score, model, sandwich, skew)

    def _one_p_value(self, r: np.ndarray, k: int, score: float, model: float) -> float:
        if self._method == "classical":
            return self._classical_p_value(abs(score) / math.sqrt(model))
        sandwich = self._clustering.sandwich(r[:, None], slice(k, k + 1))
        if self._method == "sandwich":
            return _two_sided(abs(score) / math.sqrt(max(sandwich, 1e-300)))
        # Scaling by the standard error first keeps the cubes within range.
        r = r * r.dtype.type(math.copysign(min(model**-0.5, 1e30), score))
        skew = max(
            self._row_skew(r, k, abs(score) / math.sqrt(max(model, sandwich))),
            self._clustering.skew(r, k),
        )
        return self._robust_p_value(r[:, None], slice(k, k + 1), score, model, sandwich, skew)

    def _robust_p_value(
        self, r: np.ndarray, scores: slice, score: float, model: float, sandwich: float, skew: float
    ) -> float:
        variance = max(model, sandwich)
        if not self._likeness:
            return _two_sided(_guarded(abs(score) / math.sqrt(variance), skew))
        factor, freedom, lean = self._likeness.inflation(
            r, self._weighted[:, scores], joined=self._joined
        )
        # A sandwich of clusters already holds the neighbours that share one.
        variance += (factor - 1) * (variance if self._sample.clusters is None else model)
        return float(
            2 * special.stdtr(freedom, -_guarded(abs(score) / math.sqrt(variance), max(skew, lean)))
        )

    def _classical_p_value(self, statistic: float) -> float:
        if self._dispersion is None:
            return _two_sided(statistic)
        freedom = len(self._errors) - self._width - 1
        if freedom < 1:
            return 1.0
        return float(2 * special.stdtr(freedom, -wald.classical_t(statistic, freedom)))

    def _wald_p_value(self, r: np.ndarray) -> float:
        statistic, skew, freedom = wald.wald(self._fit, self._width, r)
        return float(2 * special.stdtr(freedom, -_guarded(statistic, skew)))

    def _row_skew(self, r: np.ndarray, k: int, statistic: float) -> float:
        """gamma, for r scaled to unit model variance and signed so that S is positive."""
        local = (
            local_skew(r, self._errors[:, k], self._fit.weights, statistic)
            if self._family.quadratic
            else 0
        )
        if self._sample.weights is not None:
            r = r * self._sample.weights
        return max(self._family.skew(r * r * r, self._third_moments[:, k]), local)

    def _exact_p_value(self, column: np.ndarray, k: int) -> float:
        """The family's exact tail on a 0/1 column's ones, and 1 for other columns."""
        ones = column == 1
        count = int(ones.sum())
        if not count or count != np.count_nonzero(column):
            return 1.0
        if self._sample.clusters is not None and _shared(column, self._sample.clusters):
            return 1.0
        surplus = _nearer_zero(self._errors[ones, k].sum(), self._unshrunk[ones, k].sum())
        return self._family.exact_tail(self._fit.y[ones, k], float(surplus))

    def _model_variance(self) -> np.ndarray:
        """What each row adds to Var(S) for each unit of r^2, shape (n, K)."""
        variance, sample = self._family.information(self._scores, self._fit.y), self._sample
        if self._dispersion is not None:
            variance = variance * self._dispersion
        if sample.inflation is not None:  # Drawing the rows adds a variance of its own.
            inflation = sample.inflation[:, None]
            variance = inflation * (variance + (inflation - 1) * np.square(self._errors))
        if sample.weights is not None:
            variance = variance * np.square(sample.weights)[:, None]
        return variance.astype(self._errors.dtype)

    @property
    def _screen_is_exact(self) -> bool:
        return self._family.quadratic and self._sample.weights is None

    @cached_property
    def _pools_classes(self) -> bool:
        """Dependent rows would correlate the classes' scores in ways that are not measured."""
        plain = self._sample.clusters is None and self._sample.inflation is None
        return self.classes >= _MANY_CLASSES and self._robust and plain and not self._likeness

    @cached_property
    def _novelty(self) -> Novelty:
        return Novelty(self._fit)

    @cached_property
    def _counts_exactly(self) -> bool:
        sample = self._sample
        plain = sample.crossed is None and sample.weights is None and sample.inflation is None
        return plain and not self._likeness and self._dispersion is None and self._robust

    @cached_property
    def _model_scores(self) -> np.ndarray:
        """e'V, which the ridge and the convergence tolerance leave short of zero."""
        return self._weighted.T @ self._fit.basis.vectors[:, : self._width]

    @cached_property
    def _unshrunk(self) -> np.ndarray:
        """The weighted residuals less W X (X'WX)^-1 X'e, with no ridge in the inverse.

        A ridge leaves signal in the model's own columns, and a near copy of them would take the
        credit for it. These residuals are orthogonal to the columns, so it cannot.
        """
        basis, width = self._fit.basis, self._width
        to_columns = basis.to_columns[:width, :width].astype(self._errors.dtype)
        gram = to_columns.T @ to_columns * -basis.ridge  # V'WV = I - ridge T'T
        gram[np.diag_indices(width)] += 1 + _JITTER
        step = linalg.lu_solve(linalg.lu_factor(gram, check_finite=False), self._model_scores.T)
        return self._weighted - ((step.T @ basis.vectors[:, :width].T) * basis.weights).T

    @cached_property
    def _third_moments(self) -> np.ndarray:
        moments = self._family.third_moments(self._scores, self._fit.y)
        inflation = self._sample.inflation
        return moments if inflation is None else moments * inflation[:, None]


@summed
def _shared(ones: np.ndarray, clusters: np.ndarray) -> int:
    """The clusters that hold several of a 0/1 column's ones. With none, those are independent."""
    return int(np.sum(np.bincount(clusters, ones) > 1))


@summed
def _screen_sums(
    block: Any, weighted: np.ndarray, variances: np.ndarray, frame: tuple[Any, Any, int]
) -> tuple[np.ndarray, ...]:
    if column_sums.suits(block) and frame[1].flags.f_contiguous:
        return column_sums.for_screen(block, weighted, variances, frame[0], frame[1][:, : frame[2]])
    squares = _sums_of_squares(block, frame[0], variances)
    return *squares, coordinates_of(block, *frame), weighted.T @ block


def _sums_of_squares(
    block: Any, weights: np.ndarray, variances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each column's, under the weights (n,) and under each column of the variances (n, K)."""
    if sparse.issparse(block):
        squares = block.power(2)
        return (weights @ squares).astype(float), variances.T @ squares
    size, variance = np.zeros(block.shape[1]), np.zeros((variances.shape[1], block.shape[1]))
    for rows in row_chunks(len(block)):
        squares = np.square(block[rows])
        size += weights[rows] @ squares
        variance += variances[rows].T @ squares
    return size, variance


def _nearer_zero(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The smaller in size where the two agree in sign, and zero where they do not."""
    return np.clip(first, np.minimum(second, 0), np.maximum(second, 0))


def _guarded(statistic: float, skew: float) -> float:
    bend = 2 * skew / 3
    return math.log1p(bend * statistic) / bend if bend > 0 else statistic


def _two_sided(statistic: float) -> float:
    return math.erfc(statistic / math.sqrt(2))


def _sum_of_squares_tail(z: np.ndarray, covariance: np.ndarray) -> float:
    """For standard normal z with the correlations of `covariance`, by a chi-square that has the
    first three cumulants of z'z."""
    sizes = np.sqrt(covariance.diagonal().astype(float)) + 1e-150
    correlations = covariance / sizes / sizes[:, None]
    np.fill_diagonal(correlations, 1)
    second, third = (
        np.square(correlations).sum(),
        np.vdot(correlations @ correlations, correlations),
    )
    freedom = second**3 / third**2
    return float(special.chdtrc(freedom, max((z @ z - len(z)) * second / third + freedom, 0)))
