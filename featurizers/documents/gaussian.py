"""The classifiers that take each class for a Gaussian cloud."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from pydantic import Field

from auction_core import Feature, Transform
from featurizers.documents._scorers import Linear, OfGroups, linear, members_of


class Quadratic(Transform):
    """`constants[k] - |(x @ axes - means[k]) @ whiteners[k]|^2 / 2` for each class k."""

    kind = "quadratic.v1"
    rowwise = takes_sparse = True
    axes: np.ndarray
    means: np.ndarray
    whiteners: np.ndarray
    constants: np.ndarray

    def apply(self, x: Any) -> np.ndarray:
        points = x @ self.axes
        pairs = zip(self.means, self.whiteners, strict=True)
        distances = [np.square((points - mean) @ whitener).sum(axis=1) for mean, whitener in pairs]
        return self.constants - np.column_stack(distances) / 2

    def output_width(self, inputs: Sequence[Feature]) -> int:
        return len(self.constants)

    def is_sound(self, inputs: Sequence[Feature]) -> bool:
        (classes,), (width, rank) = self.constants.shape, self.axes.shape
        shapes = width, self.means.shape, self.whiteners.shape
        return shapes == (inputs[0].width, (classes, rank), (classes, rank, rank))


class _OfClouds(OfGroups):
    rank: int = Field(default=100, ge=1)
    """Wider rows are first projected on so many singular vectors, or on a third as many as there
    are rows, since a covariance of all the words cannot be estimated."""
    shrinkage: float = Field(default=0.1, ge=0, le=1)
    """How far to pull each covariance towards a sphere with the classes' mean variance."""

    def _clouds(
        self, x: Any, y: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The axes (width, r), and along them each class's mean (K, r) and covariance (K, r, r)."""
        members = members_of(y).T
        axes = _leading_axes(x, min(self.rank, max(len(y) // 3, 1)))
        points = (x @ axes).astype(float)
        means = np.array([np.average(points[own], 0, weights[own]) for own in members])
        covariances = np.array(
            [np.cov(points[own].T, aweights=weights[own], bias=True) for own in members]
        ).reshape(len(means), axes.shape[1], -1)
        variance = np.einsum("kii->ki", covariances).mean()
        sphere = max(self.shrinkage * variance, 1e-9 * points.var(), 1e-12) * np.eye(axes.shape[1])
        return axes, means, (1 - self.shrinkage) * covariances + sphere


def _leading_axes(x: Any, rank: int) -> np.ndarray:
    from sklearn.utils.extmath import randomized_svd

    if x.shape[1] <= rank:
        return np.eye(x.shape[1], dtype=np.float32)
    # The power iterations normalise a matrix with a row for each word, which is the slow step.
    vectors = randomized_svd(x, rank, n_iter=2, power_iteration_normalizer="none", random_state=0)
    return np.ascontiguousarray(vectors[2].T, np.float32)


class Fisher(_OfClouds):
    """Fisher's discriminant: the nearest class mean, in the metric of the classes' mean covariance.

    For two classes the direction is `(S1 + S0)^-1 (m1 - m0)`, cut half way between the means.
    """

    kind = "fisher"

    def fit(self, x: Any, y: np.ndarray, weights: np.ndarray) -> Linear:
        axes, means, covariances = self._clouds(x, y, weights)
        directions = np.linalg.solve(covariances.mean(axis=0), means.T)
        return linear(axes @ directions, -np.einsum("kr,rk->k", means, directions) / 2)


class GaussianClassifier(_OfClouds):
    """The generative classifier: log P(class) + the log density of the class's own Gaussian."""

    kind = "gaussian"

    def fit(self, x: Any, y: np.ndarray, weights: np.ndarray) -> Quadratic:
        axes, means, covariances = self._clouds(x, y, weights)
        variances, directions = np.linalg.eigh(covariances)
        priors = np.bincount(y, weights) / weights.sum()
        return Quadratic(
            axes=axes,
            means=means,
            whiteners=directions / np.sqrt(variances)[:, None, :],
            constants=np.log(priors) - np.log(2 * np.pi * variances).sum(axis=1) / 2,
        )


COMPONENTS = (Fisher, GaussianClassifier, Quadratic)
