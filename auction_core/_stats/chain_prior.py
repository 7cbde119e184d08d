"""A ridge penalty for each group of columns, chosen by the evidence in the training data."""

import numpy as np

from auction_core._stats.batches import Batches

_WIDEST = 16.0  # The most variance that a weight starts with, in units of an indicator's.
_REACH = 30.0  # How far the data may move a group's variance, either way.
_START = 0.1  # in prior standard deviations
_INERTIA = 2.0  # The present variance counts as so many determined weights.


class Prior:
    """The weights of group g have the penalty `ridge / variance_g`.

    At first every group adds the same variance to a row's score, so a narrow group may have large
    weights and a wide one small ones. `revise` then makes MacKay's update,

        variance_g = |w_g|^2 / sum_j h_j / (h_j + penalty_g)

    with h the diagonal of the Hessian. The diagonal ignores that groups overlap, which shrinks
    them all alike, so only their ratios are kept and `ridge` sets their geometric mean.
    """

    def __init__(
        self, batches: Batches, groups: np.ndarray, ridge: float, trust: np.ndarray | float = 1.0
    ) -> None:
        """`groups` numbers each column's group, and `trust` scales each group's first variance."""
        self._groups, self._ridge, self._squares = groups, ridge, batches.mean_squares()
        self._width = batches.width
        thin = batches.indicators
        self._thin = type(thin)((np.square(thin.data), thin.indices, thin.indptr), thin.shape).T
        sizes = np.bincount(groups, np.append(self._squares, self._thin.mean(axis=1)))
        least = np.full(len(sizes), 1 / _WIDEST)
        least[groups[self._width :]] = 1
        self._first = trust / np.maximum(sizes, least)
        self.ratios = np.ones(len(sizes))
        """Each group's variance over its first."""

    @property
    def variances(self) -> np.ndarray:
        """For each column, the dense ones first."""
        return (self._first * self.ratios).astype(np.float32)[self._groups]

    @property
    def penalties(self) -> np.ndarray:
        return np.float32(self._ridge) / self.variances

    def tamed(self, weights: np.ndarray) -> np.ndarray:
        """Weights to start from, with each group scaled down if it is large for its prior.

        They come from a fit with no such penalty, whose noise would pass for evidence.
        """
        excess = np.square(weights).mean(axis=1) / (_START**2 * self.variances)
        means = np.bincount(self._groups, excess) / np.bincount(self._groups)
        return weights / np.sqrt(np.maximum(means, 1))[self._groups, None]

    def revise(self, weights: np.ndarray, curvature: np.ndarray) -> None:
        """`weights` is (columns, K), and `curvature` (n, K) the loss's in each row's scores."""
        if not (self._ridge and len(weights)):
            return
        dense = self._squares[:, None] * curvature.sum(axis=0)
        hessian = np.vstack([dense, self._thin @ curvature])
        shares = hessian / (hessian + self.penalties[:, None])
        determined = np.bincount(self._groups, shares.sum(axis=1)) + _INERTIA
        sizes = np.bincount(self._groups, np.einsum("jk,jk->j", weights, weights)) / self._first
        usual = sizes.sum() / determined.sum()
        logs = np.log((sizes + _INERTIA * usual * self.ratios + 1e-12) / determined)
        self.ratios = np.exp(logs - np.average(logs, weights=determined)).clip(1 / _REACH, _REACH)
