"""The variance and the skew of a score whose rows depend on each other within clusters."""

from functools import cached_property

import numpy as np

from auction_core._distributed.rowwise import summed
from auction_core._stats.leave_out import leave_out
from auction_core._stats.regression import Regression, Sample


class Clustering:
    """One way to group the rows of a fit. With no clusters, each row is a group of its own."""

    def __init__(self, fit: Regression, clusters: np.ndarray | None, *, leaving_out: bool) -> None:
        self._fit, self._clusters, self._leaving_out = fit, clusters, leaving_out
        self._width, self._weighted = fit.basis.width, fit.residuals * fit.weights[:, None]

    def sandwich(self, r: np.ndarray, columns: slice) -> float:
        """The sum over clusters of `(r . residuals)^2`, for r (n, k) along some of the K scores."""
        pulls = (r * self._residuals[:, columns]).sum(axis=1)
        return float(_sum_of_squares(pulls, self._clusters))

    def skew(self, r: np.ndarray, k: int) -> float:
        """gamma, for r scaled to unit model variance and signed so that S is positive."""
        if self._clusters is None:
            return 0.0
        second, third = self._moments[:, k]
        against, squares = _leanings(r * self._fit.weights, self._clusters, third)
        return float(2 * against / max(1.0, second * squares) ** 1.5)

    @cached_property
    def _residuals(self) -> np.ndarray:
        if not self._leaving_out:
            return self._weighted
        basis = self._fit.basis
        vectors = basis.vectors[:, : self._width]
        return leave_out(self._weighted, vectors, basis.weights, self._clusters)

    @cached_property
    def _moments(self) -> np.ndarray:
        """The second and third moments of the clusters' mean residuals, shape (2, K)."""
        powers, count = _powers_of_means(self._weighted, self._fit.weights, self._clusters)
        return powers / count


def _sums(values: np.ndarray, clusters: np.ndarray | None) -> np.ndarray:
    return values if clusters is None else np.bincount(clusters, values)


@summed
def _sum_of_squares(values: np.ndarray, clusters: np.ndarray | None) -> float:
    return np.square(_sums(values, clusters), dtype=float).sum()


@summed
def _leanings(values: np.ndarray, clusters: np.ndarray, third: float) -> tuple[float, float]:
    sums = _sums(values, clusters)
    return np.maximum(-third * sums * sums * sums, 0).sum(), sums @ sums


@summed
def _powers_of_means(
    weighted: np.ndarray, weights: np.ndarray, clusters: np.ndarray | None
) -> tuple[np.ndarray, int]:
    sizes = _sums(weights, clusters)
    sums = np.array([_sums(column, clusters) for column in weighted.T])
    means = sums[:, sizes > 0] / sizes[sizes > 0]
    squares = np.square(means)
    return np.array([squares.sum(axis=1), (squares * means).sum(axis=1)]), means.shape[1]


class TwoWays:
    """Rows that depend on each other if they share either of two clusters, as in a panel."""

    def __init__(
        self, fit: Regression, first: np.ndarray, second: np.ndarray, *, leaving_out: bool
    ) -> None:
        self._ways = [Clustering(fit, ids, leaving_out=leaving_out) for ids in (first, second)]
        self._cells = Clustering(fit, cells_of(first, second), leaving_out=False)

    def sandwich(self, r: np.ndarray, columns: slice) -> float:
        """Both ways, less the cells that both count; and never less than either way alone."""
        each = [way.sandwich(r, columns) for way in self._ways]
        return max(sum(each) - self._cells.sandwich(r, columns), *each)

    def skew(self, r: np.ndarray, k: int) -> float:
        return max(way.skew(r, k) for way in self._ways)


def cells_of(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A number for each pair of clusters that occurs."""
    return np.unique(first * (int(second.max()) + 1) + second, return_inverse=True)[1]


def clustering_of(fit: Regression, sample: Sample, *, leaving_out: bool) -> Clustering | TwoWays:
    first, second = sample.clusters, sample.crossed
    if first is None or second is None:
        return Clustering(fit, first, leaving_out=leaving_out)
    return TwoWays(fit, first, second, leaving_out=leaving_out)
