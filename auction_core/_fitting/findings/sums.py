"""Scores along directions that are orthogonal to the controls: their tests, and their slopes."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from auction_core._api.response import Response
from auction_core._fitting.findings.working import Working
from auction_core._stats.dependence import effective_rows, score_covariance


@dataclass(frozen=True)
class Estimate:
    coefficients: np.ndarray
    covariance: np.ndarray
    freedom: float
    inflation: np.ndarray
    """The covariance under equal noise, over that of a column that is unlike all the others."""

    def bends(self, level: float) -> bool:
        """Whether the terms after the first add to it."""
        if not len(others := self.coefficients[1:]):
            return False
        statistic = others @ np.linalg.lstsq(self.covariance[1:, 1:], others, rcond=1e-14)[0]
        return bool(special.chdtrc(len(others), statistic) < level)


@dataclass(frozen=True)
class Noise:
    """What the controls leave of the response."""

    working: Working
    response: Response
    """Says which rows depend on each other. Its clusters are numbered."""
    residuals: np.ndarray
    """Weighted, shape (n,)."""
    unshrunk: np.ndarray
    """The residuals for a sandwich, with what the controls fitted of the noise given back."""
    dispersion: float


class Sums:
    """In every direction the variance is the larger of the model's and the sandwich's, and a
    statistic is guarded against skew, as in the auction's own test."""

    def __init__(self, new: np.ndarray, noise: Noise) -> None:
        """`new` has shape (t, n)."""
        self._new, self._noise = new, noise
        self._working = working = noise.working
        weighted, total = new * working.weights, working.weights.sum()
        floor = 1e-12 * total * np.eye(len(new))
        self.scores, self.gram = new @ noise.residuals, weighted @ new.T + floor
        self._stretch, family = 1.0, working.family
        if family.joint and (
            own := family._derivatives(new[:1].T, working.scores, working.y, working.shares)
        ):
            # Fitting a baseline or thresholds takes information that the weights do not show.
            self._stretch = max(self.gram[0, 0] / (own[0][0, 0] + floor[0, 0]), 1.0)
        weighs = noise.response.weights is not None
        model = (weighted * working.shares) @ new.T + floor if weighs else self.gram
        self._model = model * noise.dispersion * self._stretch
        self._estimates: dict[tuple[int, int], Estimate] = {}

    def least_p_value(self, axes: np.ndarray) -> float:
        """What `p_value` cannot be below, from the model's variance alone."""
        scores = self.scores @ axes
        statistic = scores @ np.linalg.solve(axes.T @ self._model @ axes, scores)
        return float(special.chdtrc(len(scores), statistic))

    def p_value(self, axes: np.ndarray) -> float:
        """The chi-square score test along the combinations `axes` (t, d)."""
        sandwich = self._sandwich(self._new, self._noise.unshrunk)
        statistics = self._guarded(
            axes @ _units(axes.T @ sandwich @ axes, axes.T @ self._model @ axes)
        )
        return float(special.chdtrc(len(statistics), statistics @ statistics))

    def wald_p_value(self, at: int) -> float:
        """Student's t for one direction. A score test would fail a column of few large values."""
        estimate = self.estimate(at, at + 1)
        axis = np.eye(len(self.scores))[:, [at]] / np.sqrt(estimate.covariance) / self.gram[at, at]
        return float(2 * special.stdtr(estimate.freedom, -self._guarded(axis)[0]))

    def estimate(self, start: int, stop: int) -> Estimate:
        """The coefficients of a run of the directions, with the residuals from after they join."""
        if (start, stop) not in self._estimates:
            terms = slice(start, stop)
            new, inverse = self._new[terms], np.linalg.inv(self.gram[terms, terms])
            coefficients = inverse @ self.scores[terms]
            residuals, weights = self._noise.unshrunk, self._working.weights
            if self._noise.response.places is None:  # Neighbours are judged by both fits.
                residuals = residuals - weights * (inverse @ (new @ residuals) @ new)
            units = _units(self._sandwich(new, residuals), self._model[terms, terms])
            root = np.linalg.solve(units, inverse)
            freedom = self._freedom(new[0], residuals)
            found = Estimate(coefficients, root.T @ root, freedom, inverse * weights.sum())
            self._estimates[start, stop] = found
        return self._estimates[start, stop]

    def _sandwich(self, new: np.ndarray, residuals: np.ndarray) -> np.ndarray:
        return score_covariance(self._noise.response, new.T, residuals) * self._stretch

    def _guarded(self, axes: np.ndarray) -> np.ndarray:
        """The sizes of the scores along axes of unit variance, pulled in for their skew."""
        scores, working = self.scores @ axes, self._working
        units = (axes * np.sign(scores)).T @ self._new * working.shares
        skews = [working.family.skew(u * u * u, working.third_moments) for u in units]
        bends = np.maximum(2 * np.array(skews) / 3, 1e-9)
        return np.asarray(np.log1p(bends * np.abs(scores)) / bends)

    def _freedom(self, new: np.ndarray, residuals: np.ndarray) -> float:
        """Satterthwaite's, since a sandwich that rests on a few rows or clusters is itself noisy.
        It gains two, as the model's variance keeps it from falling low."""
        response, working = self._noise.response, self._working
        parts = working.weights * working.shares * np.square(new) + 1e-100
        parts = parts if response.clusters is None else np.bincount(response.clusters, parts)
        most = max(effective_rows(response, new, residuals) - 1, 1)
        return float(min(parts.sum() ** 2 / (parts @ parts) + 2, most))


def _units(sandwich: np.ndarray, model: np.ndarray) -> np.ndarray:
    """Axes along which both variances are diagonal, and the larger is 1."""
    if len(model) == 1:
        return np.asarray(np.maximum(sandwich, model) ** -0.5)
    whitening = np.linalg.inv(np.linalg.cholesky(model))
    ratios, axes = np.linalg.eigh(whitening @ sandwich @ whitening.T)
    return np.asarray(whitening.T @ axes / np.sqrt(np.maximum(ratios, 1)))
